import numpy as np
import pytest
import soundfile
from helpers import say
from synthetic_voices import FakeEmbedder, FakeSegmenter, hum, voice_features
from tones import RATE

from transcriber import asr, load_diarizer
from transcriber.audio.stereo import stereo_cues
from transcriber.diarization.fast import diarizer as fast
from transcriber.errors import OptionError
from transcriber.merge.speakers import speaker_turns
from transcriber.models.store import DownloadError

MEETING = hum(*[("anna", 3), ("boris", 3), ("clara", 3)] * 3)


@pytest.fixture
def diarizer(monkeypatch):
    monkeypatch.setattr(fast, "segmentation_file", lambda settings: "segmenter")
    monkeypatch.setattr(fast, "embedding_file", lambda settings: "embedder")
    monkeypatch.setattr(fast, "int8_segmenter", lambda path, notes: path)
    monkeypatch.setattr(fast, "int8_embedder", lambda path, notes: path)
    monkeypatch.setattr(fast, "Network", FakeSegmenter)
    monkeypatch.setattr(fast, "Embedder", FakeEmbedder)
    return load_diarizer(device="cpu", threads=1)


def test_each_turn_gets_its_voice_and_its_times(diarizer):
    found = diarizer.diarize(MEETING)
    assert [one.cluster for one in found] == [one.cluster for one in found[:3]] * 3
    assert len({one.cluster for one in found}) == 3
    assert [one.start for one in found] == pytest.approx([3.25 * i for i in range(9)], abs=0.1)


@pytest.mark.parametrize("speakers", [1, 2])
def test_a_known_count_is_obeyed(diarizer, speakers):
    assert len({one.cluster for one in diarizer.diarize(MEETING, speakers)}) == speakers


def test_a_range_is_obeyed_and_checked(diarizer):
    assert len({one.cluster for one in diarizer.diarize(MEETING, range(1, 3))}) == 2
    for bad in (range(3), range(4, 2), range(1, 9, 2)):
        with pytest.raises(OptionError, match="speakers"):
            diarizer.diarize(MEETING, bad)


def test_stereo_cues_reach_the_clustering(diarizer, monkeypatch):
    seen = []
    monkeypatch.setattr(diarizer, "group", lambda speech, *others: seen.append(speech.embeddings))
    diarizer.analyse(MEETING, None, stereo_cues(MEETING, MEETING / 2))
    assert seen[0].positions.means[:, 0] == pytest.approx(np.full(len(seen[0]), 6), abs=0.1)


@pytest.mark.usefixtures("diarizer")
def test_people_named_in_a_transcript_are_named_in_another_recording(tmp_path):
    soundfile.write(tmp_path / "a.wav", hum(("clara", 6), ("boris", 6), ("anna", 1)), RATE)
    turns = f"[00:00] Clara: {'word ' * 12}\n\n[00:06] Speaker 2: word\n\n[00:12] Anna: word\n"
    (tmp_path / "a-transcript.md").write_text(f"# Transcript: a.wav\n\n{turns}")
    found = load_diarizer(device="cpu", voices=tmp_path / "a-transcript.md").analyse(MEETING, None)
    assert found.names == {found.intervals[2].cluster: "Clara"}  # Anna said too little


@pytest.fixture
def extracted(diarizer, monkeypatch):
    """CAM++ is refused. The list has an entry for each time that the features were computed."""
    calls = []

    def refuse(settings):
        raise DownloadError("CAM++ is out of reach", is_passing=settings.threads == 2)

    def extract(samples):
        calls.append(samples)
        return voice_features(samples)

    monkeypatch.setattr(fast, "embedding_file", refuse)
    monkeypatch.setattr(asr, "VoiceExtractor", lambda settings: extract)
    return calls


def clusters(intervals):
    numbers = {}
    return [numbers.setdefault(one.cluster, len(numbers)) for one in intervals]


@pytest.mark.parametrize("handed_on", [False, True])
def test_without_campplus_the_recognisers_features_tell_voices_apart(extracted, handed_on):
    diarizer = load_diarizer(device="cpu")
    found = diarizer.analyse(MEETING, None, None, voice_features(MEETING) if handed_on else None)
    assert clusters(found.intervals) == [0, 1, 2] * 3
    assert len(extracted) == (not handed_on)
    assert ["CAM++ is out of reach" in note for note in diarizer.notes] == [True]


@pytest.mark.parametrize("option", [{"embedding": "campplus"}, {"voices": "."}, {"threads": 2}])
def test_campplus_is_not_replaced_if_an_option_needs_it_or_the_fault_may_pass(extracted, option):
    with pytest.raises(DownloadError):
        load_diarizer(device="cpu", **option)


@pytest.mark.parametrize("threshold", [None, 0.4])
def test_both_kinds_of_evidence_are_used_together(diarizer, threshold):
    diarizer = load_diarizer(device="cpu", threshold=threshold)
    found = diarizer.analyse(MEETING, None, None, voice_features(MEETING))
    assert clusters(found.intervals) == [0, 1, 2] * 3
    likeness = found.likeness(3.5, 3.9)
    assert max(likeness, key=likeness.get) == found.intervals[1].cluster


def test_its_changes_of_speaker_move_to_a_sentences_end(diarizer):
    words = say("one two three four five six. Well then we go on", 0.1, 0.42)
    turns, _ = speaker_turns([words], [diarizer.analyse(MEETING, None)], 30, None)
    assert [turn.text for turn in turns] == ["one two three four five six.", "Well then we go on"]
