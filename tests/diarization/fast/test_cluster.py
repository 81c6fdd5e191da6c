import numpy as np
import pytest
from synthetic_voices import VOICES, embeddings, piece

from transcriber.diarization.arrays import unit
from transcriber.diarization.fast import assign
from transcriber.diarization.fast.adjacency import Adjacency
from transcriber.diarization.fast.cluster import Clustering
from transcriber.diarization.fast.segment import Piece


def labels(who, speakers=None, voices=VOICES):
    """Clusters for two-second pieces that the segmenter could say nothing about."""
    adjacency = Adjacency.between(
        [Piece(0, 999 * i, 999 * i + 120, np.ones(120, bool)) for i in range(len(who))]
    )
    found = embeddings(who, voices)
    return assign.assign(found, adjacency, Clustering().voices(found, adjacency, speakers)).tolist()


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


@pytest.mark.parametrize(
    ("cosine", "seconds", "local_speakers", "apart", "adjacent"),
    [(0.1, 0.7, [0, 0], 2, 1), (0.38, 2, [0, 1], 1, 2)],
    ids=["one local speaker joins", "two local speakers separate"],
)
def test_adjacency_decides_a_close_case(cosine, seconds, local_speakers, apart, adjacent):
    first, second = np.eye(2, 192)
    voices = np.array([first, cosine * first + np.sqrt(1 - cosine**2) * second])
    found = embeddings([0, 1], voices, seconds, noise=0)

    def count(gap):
        pieces = [piece(i * (seconds + gap), seconds, who) for i, who in enumerate(local_speakers)]
        return len(Clustering().voices(found, Adjacency.between(pieces), None))

    assert (count(gap=30), count(gap=0)) == (apart, adjacent)
