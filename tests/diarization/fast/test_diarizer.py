import numpy as np
import pytest
import soundfile
from synthetic_voices import FakeEmbedder, FakeSegmenter, hum
from tones import RATE

from transcriber import load_diarizer
from transcriber.audio.stereo import stereo_cues
from transcriber.diarization.fast import diarizer as fast
from transcriber.errors import OptionError

MEETING = hum(*[("anna", 3), ("boris", 3), ("clara", 3)] * 3)


@pytest.fixture
def diarizer(monkeypatch):
    monkeypatch.setattr(fast, "model_files", lambda settings: (None, None))
    monkeypatch.setattr(fast, "int8_segmenter", lambda path: path)
    monkeypatch.setattr(fast, "int8_embedder", lambda path: path)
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
