import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic_voices import VOICES, embeddings, piece, two_voices

from transcriber.diarization.fast.adjacency import Adjacency
from transcriber.diarization.fast.cluster import Clustering
from transcriber.diarization.fast.pair_model import weights_for


def labels(who, speakers=None, voices=VOICES, **options):
    """Clusters for two-second pieces that the segmenter could say nothing about."""
    adjacency = Adjacency.between([piece(20 * index, 2) for index in range(len(who))])
    return Clustering(**options).labels(embeddings(who, voices), adjacency, speakers).tolist()


@pytest.mark.parametrize(
    "who",
    [[0], [0] * 50, [0, 1, 2, 3, 4] * 9, [0, 1] * 900 + [2] * 2 + [0, 1] * 100],
    ids=["a piece", "one voice", "five", "a brief voice in an hour"],
)
def test_each_voice_gets_one_cluster(who):
    found = labels(who)
    assert len(set(found)) == len(set(who)) == len(set(zip(who, found, strict=True)))


@given(st.lists(st.integers(0, 7), min_size=1, max_size=30), st.integers(1, 8))
def test_a_known_count_is_met_if_that_many_speak(who, count):
    found = labels(who * 2, range(count, count + 1))
    assert min(count, len(set(who))) <= len(set(found)) <= count


def test_a_known_count_separates_alike_voices_but_invents_none():
    twins = two_voices(0.72)
    assert len(set(labels([0, 1] * 30, voices=twins))) == 1
    assert labels([0, 1] * 30, range(2, 3), twins) == [0, 1] * 30
    assert len(set(labels([0] * 60, range(2, 3)))) == 1


@pytest.mark.parametrize(("speakers", "count"), [(range(1, 3), 2), (range(2, 6), 3)])
def test_a_range_only_bounds_the_count(speakers, count):
    assert len(set(labels([0, 1, 2] * 9, speakers))) == count


@pytest.mark.parametrize(("threshold", "count"), [(0.4, 2), (0.6, 1)])
def test_the_threshold_is_a_cosine_distance(threshold, count):
    found = labels(
        [0, 1] * 30, voices=two_voices(0.5), weights=weights_for(["embedding"], threshold)
    )
    assert len(set(found)) == count


@pytest.mark.parametrize(("local_speaker", "sign"), [(0, 1), (1, -1)])
def test_adjacency_is_evidence(local_speaker, sign):
    def log_odds(start):
        adjacency = Adjacency.between([piece(0, 2), piece(start, 2, local_speaker)])
        return Clustering().log_odds(embeddings([0, 1]), adjacency, np.arange(2))[0, 1]

    assert sign * (log_odds(2) - log_odds(30)) > 0.3


def test_two_voices_that_were_merged_are_divided_again(monkeypatch):
    who = [0, 1, 1] * 20
    monkeypatch.setattr(Clustering, "_cluster", lambda *arguments, margin: np.zeros(60, int))
    found = labels(who, voices=two_voices(0.5))
    assert len(set(found)) == len(set(zip(who, found, strict=True))) == 2
