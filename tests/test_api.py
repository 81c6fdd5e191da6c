import io

import numpy as np
import pytest
from helpers import DIALOGUE
from tones import speech

from transcriber import Options, Transcriber, TranscriberError, load_diarizer, transcribe
from transcriber.settings import OPTIONS

COMMAND_ONLY = {
    *("force", "update", "verbose", "quiet", "formats", "output_dir", "scheduler"),
    *("exclude", "tracks", "config", "clean", "minutes", "llm", "llm_model"),
}


def test_every_option_of_the_api_is_typed_and_documented():
    expected = set(OPTIONS) - COMMAND_ONLY
    assert set(Options.__annotations__) == expected
    assert {name for name in expected if f" {name}: " in Options.__doc__} == expected


def test_paths_open_files_and_arrays_give_the_same_text(folder):
    parts = ("anna", 2), 3, ("boris", 1)
    path = folder.record("talk.wav", *parts)
    stereo = np.int16(np.outer(speech(*parts, rate=44_100), [30_000, 20_000]))
    with path.open("rb") as file:
        found = list(map(transcribe, (path, file, io.BytesIO(path.read_bytes()), speech(*parts))))
    found.append(transcribe(stereo, sample_rate=44_100))
    assert {transcript.text for transcript in found} == {"anna anna\nboris"}
    assert [transcript.source.name for transcript in found] == ["talk.wav"] * 2 + ["audio"] * 3


@pytest.mark.parametrize("recording", [np.zeros((2, 999)), np.zeros(9, int), io.StringIO(), [0.0]])
def test_other_inputs_are_refused(folder, recording):
    with pytest.raises(TranscriberError, match=r"shaped|binary mode"):
        transcribe(recording)


def test_language_and_speakers_may_change_for_one_call_without_reloading(folder):
    loaded, samples = Transcriber(), speech(*DIALOGUE)
    for _ in range(2):
        special = loaded.transcribe(samples, language="ru", speakers="2-3")
        usual = loaded.transcribe(samples)
        assert (special.languages, special.speakers) == (["ru"], ["Speaker 1", "Speaker 2"])
        assert (usual.languages, usual.speakers) == (["en"], [])
    assert len(folder.events("load engine")) == len(folder.events("load diarizer")) == 1
    with pytest.raises(TranscriberError, match="language=de"):
        loaded.transcribe(samples, language="de")


@pytest.mark.parametrize(
    ("load", "option"),
    [
        *((Transcriber, {"formats": "srt"}), (Transcriber, {"output_dir": "out"})),
        *((Transcriber, {"force": True}), (Transcriber, {"threshold": 0.3})),
        *((load_diarizer, {"model": "tiny"}), (load_diarizer, {"speakers": 2})),
    ],
)
def test_an_option_that_would_be_ignored_is_an_error(load, option):
    with pytest.raises(TranscriberError, match=f"{next(iter(option))} has no effect"):
        load(**option)


def test_progress_goes_through_the_whole_recording_and_never_back(folder):
    reports = []
    samples = speech(*[("anna", 9), 1, ("boris", 9), 1] * 50)
    transcribe(samples, diarize=True, progress=lambda *report: reports.append(report))
    stages, fractions = zip(*reports, strict=True)
    assert list(fractions) == sorted(fractions)
    assert (fractions[0], fractions[-1], "recognising" in stages) == (0, 1, True)
    assert any(0.2 < fraction < 0.8 for fraction in fractions)
