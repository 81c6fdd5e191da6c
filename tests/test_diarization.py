"""The fast diarizer's arithmetic, on made-up voices."""

import kaldi_native_fbank as knf
import numpy as np
import pytest

from transcriber.diarization.fast import assign, identify
from transcriber.diarization.fast.cluster import Clustering
from transcriber.diarization.fast.filterbank import filterbank
from transcriber.diarization.fast.hints import Hints
from transcriber.diarization.fast.prints import Prints, unit
from transcriber.diarization.fast.segment import FRAME_SECONDS, Piece
from transcriber.errors import OptionError

VOICES = unit(np.random.default_rng(1).normal(size=(6, 192)))


def test_the_filterbank_matches_kaldis():
    samples = np.random.default_rng(0).normal(0.05, 0.1, 8000).astype(np.float32)
    options = knf.FbankOptions()
    options.frame_opts.dither, options.mel_opts.num_bins, options.mel_opts.high_freq = 0, 80, 0
    kaldi = knf.OnlineFbank(options)
    kaldi.accept_waveform(16_000, samples.tolist())
    expected = np.array([kaldi.get_frame(index) for index in range(kaldi.num_frames_ready)])
    assert filterbank(samples) == pytest.approx(expected, abs=2e-3)


def prints(who, voices=VOICES):
    noise = unit(np.random.default_rng(len(who)).normal(size=(len(who), 192)))
    return Prints(unit(voices[who] + 0.63 * noise), np.full(len(who), 2.0), np.zeros(len(who)))


def labels(who, speakers=None, voices=VOICES):
    """Clusters for two-second pieces that the segmenter could say nothing about."""
    hints = Hints.between(
        [Piece(0, 999 * i, 999 * i + 120, np.ones(120, bool)) for i in range(len(who))]
    )
    found = prints(who, voices)
    return assign.assign(found, hints, Clustering().voices(found, hints, speakers)).tolist()


@pytest.mark.parametrize(
    "who",
    [[0], [0] * 50, [0, 1, 2, 3, 4] * 9, [0, 1] * 900 + [2] * 3 + [0, 1] * 100],
    ids=["a piece", "one voice", "five", "a brief voice in an hour"],
)
def test_each_voice_gets_one_cluster(who):
    found = labels(who)
    assert len(set(found)) == len(set(who)) == len(set(zip(who, found, strict=True)))


def test_a_known_count_joins_or_parts_voices_but_invents_none():
    twins = unit(np.array([VOICES[0], VOICES[0] + 0.8 * VOICES[1]]))
    assert len(set(labels([0, 1, 2] * 20, speakers=2))) == 2
    assert len(set(labels([0, 1] * 30, voices=twins))) == 1
    assert len(set(labels([0, 1] * 30, speakers=2, voices=twins))) == 2
    assert len(set(labels([0] * 60, speakers=2))) == 1


def test_intervals_overlap_but_the_dominant_timeline_does_not():
    pieces = [Piece(0, 0, 600, np.ones(600, bool)), Piece(1, 200, 230, np.zeros(30, bool))]
    activity = np.zeros((700, 3))
    activity[:600, 0] = activity[200:230, 1] = 1
    assert [i.cluster for i in assign.intervals(pieces, np.array([0, 1]), 99)] == [0, 1]
    (only,) = assign.dominant(pieces, np.array([0, 1]), activity, 99)
    assert (only.cluster, only.end) == (0, pytest.approx(600 * FRAME_SECONDS, abs=0.4))


def test_a_name_needs_a_clear_match():
    def person(voice):
        return [prints([voice] * 5).grouped(np.zeros(5, int))]

    clusters = prints([0, 1, 2] * 9).grouped(np.array([0, 1, 2] * 9))
    people = {"Anna": person(1), "Away": person(4), "Twin": person(2), "Other twin": person(2)}
    assert identify.match(clusters, people) == {1: "Anna"}


def test_samples_are_files_or_folders(tmp_path):
    with pytest.raises(OptionError, match="no recordings"):
        identify.find_samples(tmp_path)
    (tmp_path / "Dr. Lee").mkdir()
    for name in ("Anna.m4a", "Dr. Lee/1.wav", "Dr. Lee/2.wav", "notes.txt"):
        (tmp_path / name).touch()
    assert {k: len(v) for k, v in identify.find_samples(tmp_path).items()} == {
        "Anna": 1,
        "Dr. Lee": 2,
    }
