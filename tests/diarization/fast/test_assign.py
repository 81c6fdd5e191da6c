import numpy as np
import pytest
from synthetic_voices import embeddings, piece

from transcriber.diarization.fast import assign
from transcriber.diarization.fast.adjacency import Adjacency
from transcriber.diarization.fast.segment import FRAME_SECONDS, Piece


def test_intervals_overlap_but_the_dominant_timeline_does_not():
    pieces = [Piece(0, 0, 600, np.ones(600, bool)), Piece(1, 200, 230, np.zeros(30, bool))]
    activity = np.zeros((700, 3))
    activity[:600, 0] = activity[200:230, 1] = 1
    assert [i.cluster for i in assign.intervals(pieces, np.array([0, 1]), 99)] == [0, 1]
    (only,) = assign.dominant(pieces, np.array([0, 1]), activity, 99)
    assert (only.cluster, only.end) == (0, pytest.approx(600 * FRAME_SECONDS, abs=0.4))


def test_a_piece_without_an_embedding_follows_its_local_speaker():
    pieces = [piece(0, 2, 0), piece(2, 2, 1), piece(4.1, 0.1, 1), piece(4.3, 0.1, 0)]
    found = embeddings([0, 1, 0, 0])
    found.vectors[2:], found.seconds[2:] = 0, 0
    assert assign.assign(found, Adjacency.between(pieces), found[:2]).tolist() == [0, 1, 1, 0]


def test_pieces_spoken_at_once_go_to_different_voices():
    pieces = [piece(0, 2, 0), piece(1, 0.1, 1, alone=False), piece(20, 2, 0)]
    found = embeddings([0, 0, 1])
    found.vectors[1], found.seconds[1] = 0, 0
    voices = found[np.array([0, 2])]
    assert assign.assign(found, Adjacency.between(pieces), voices).tolist() == [0, 1, 1]
