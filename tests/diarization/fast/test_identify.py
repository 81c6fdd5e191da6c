import numpy as np
import pytest
from synthetic_voices import VOICES, embeddings

from transcriber.diarization.fast import identify
from transcriber.diarization.fast.embeddings import Embeddings
from transcriber.diarization.fast.identify import Voice


def test_a_name_needs_a_clear_match():
    def voice(who, count):
        return Voice(embeddings([who] * count).grouped(np.zeros(count, int)))

    clusters = [voice(who, 9) for who in range(3)]
    people = {"Anna": 1, "Away": 4, "Twin": 2, "Other twin": 2}
    assert identify.match(clusters, {n: [voice(who, 5)] for n, who in people.items()}) == {
        1: "Anna"
    }


def at(cosine, narrowband):
    """A minute of a voice with this cosine to the first of VOICES."""
    other = VOICES[1] - VOICES[1] @ VOICES[0] * VOICES[0]
    vector = cosine * VOICES[0] + np.sqrt(1 - cosine**2) * other / np.linalg.norm(other)
    return Embeddings(vector[None], np.array([60.0]), np.array([float(narrowband)]))


@pytest.mark.parametrize(
    ("narrowband", "cluster", "named"),
    [
        (False, Voice(at(0.75, False)), True),
        (True, Voice(at(0.75, True)), False),  # two callers are often this alike
        (True, Voice(at(0.45, False)), False),
        (True, Voice(at(0.5, False), filtered=at(0.8, True)), True),
        (True, Voice(at(0.62, 0.48), filtered=at(0.62, True)), False),  # a noisy call is no wider
    ],
)
def test_the_bar_depends_on_the_bandwidths(narrowband, cluster, named):
    assert bool(identify.match([cluster], {"Anna": [Voice(at(1, narrowband))]})) == named
