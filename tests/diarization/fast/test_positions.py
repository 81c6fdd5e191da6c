from dataclasses import replace

import numpy as np
import pytest
import soundfile
from synthetic_voices import embeddings, piece, two_voices
from tones import RATE

from transcriber.audio import decode
from transcriber.diarization.fast.adjacency import Adjacency
from transcriber.diarization.fast.assign import assign
from transcriber.diarization.fast.cluster import Clustering
from transcriber.diarization.fast.positions import Positions, locate

SEATS = np.array([[4.0, -5], [-4, 5]])


def seated(found, seats):
    return replace(found, positions=Positions(SEATS[seats], np.zeros((len(seats), 2))))


def apart(count):
    return Adjacency.between([piece(20 * index, 2) for index in range(count)])


def test_level_and_delay_survive_the_mix(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, 2 * RATE)
    near, far = noise, np.roll(noise, 7) / 2
    soundfile.write(tmp_path / "a.wav", np.c_[np.r_[near, far], np.r_[far, near]], RATE)
    (cues,) = decode(tmp_path / "a.wav").cues
    pieces = [piece(0, 1.8), piece(2.1, 2), piece(1, 0.5, alone=False)]
    expected = np.array([[6, -7], [-6, 7], [np.nan, np.nan]])
    assert locate(cues, pieces).means == pytest.approx(expected, abs=0.3, nan_ok=True)


@pytest.mark.parametrize(("seats", "count"), [([0, 1], 2), ([0, 0], 1)])
def test_alike_voices_are_told_apart_by_their_seats(seats, count):
    found = seated(embeddings([0, 1] * 30, two_voices(0.63)), seats * 30)
    assert len(set(Clustering().labels(found, apart(60), None))) == count


def test_someone_who_moves_stays_one_person():
    found = seated(embeddings([0] * 60), [0] * 30 + [1] * 30)
    assert len(set(Clustering().labels(found, apart(60), None))) == 1


def test_a_piece_without_an_embedding_goes_to_the_voice_at_its_place():
    found = seated(embeddings([0, 1, 0, 0]), [0, 1, 1, 0])
    found.vectors[2:], found.seconds[2:] = 0, 0
    voices = found.grouped(np.array([0, 1, 0, 1]))
    assert assign(found, apart(4), voices).tolist() == [0, 1, 1, 0]
