"""The log-odds that two clusters are one voice: a logistic regression for each kind of evidence."""

from collections.abc import Iterable

import numpy as np

from transcriber.diarization.arrays import Floats
from transcriber.diarization.fast.embeddings import Embeddings

# Fitted by `doit bench fit`, on the tuning half. With its own weights, any _EVIDENCE_SECONDS from
# 2 to 8 does as well.
_EVIDENCE_SECONDS = 4.0  # of the smaller cluster, at which its embedding has half its full weight
WEIGHTS: dict[tuple[str, ...], dict[str, float]] = {  # log-odds for each unit of the feature
    ("embedding",): {
        "embedding": 37.6,
        "long": -21.4,
        "short": 2.8,
        "narrowband": -7.5,
        "same_speaker": 2.6,
        "other_speaker": -1.6,
    },
    ("features",): {
        "features": 24.2,
        "long": -15.3,
        "short": 3.2,
        "narrowband": 0.4,
        "same_speaker": -0.1,
        "other_speaker": -3.8,
    },
    ("embedding", "features"): {
        "embedding": 31.5,
        "features": 4.2,
        "close_features": 9.2,
        "long": -20.8,
        "short": 2.8,
        "narrowband": -6.3,
        "same_speaker": 1.2,
        "other_speaker": -0.9,
    },
}
# Voice features this alike are seldom of two people, even where the embeddings differ.
_CLOSE = 0.7
_SLIP_SECONDS = 10.0  # of speech; a long cluster meets a slip or two of the segmenter by chance
# Similarity that two clusters lose by coming from different places. It is the most, on the tuning
# half, that split nobody who moved; more tells more alike voices apart.
SEPARATION_COST = 0.075


def features(
    clusters: Embeddings,
    same: Floats,
    other: Floats,
    separation_cost: float,
) -> dict[str, Floats]:
    """The features of every pair.

    The embeddings count in proportion to `evidence`. With little speech, the decision rests on
    the prior and on the segmenter instead: `same` and `other` are the pair's summed adjacency.
    """
    smaller = np.minimum.outer(clusters.seconds, clusters.seconds)
    evidence = smaller / (smaller + _EVIDENCE_SECONDS)
    adjacent = same + other + 1 + smaller / _SLIP_SECONDS
    apart = separation_cost * clusters.separation(clusters)
    alike = {name: (own := clusters.of(name)).similarity(own) - apart for name in clusters.sources}
    return {
        **{name: evidence * similarity for name, similarity in alike.items()},
        "close_features": evidence * np.maximum(0, alike.get("features", 0) - _CLOSE),
        "long": evidence,
        "short": 1 - evidence,
        "narrowband": evidence * np.minimum.outer(clusters.narrowband, clusters.narrowband),
        "same_speaker": (1 - evidence) * same / adjacent,
        "other_speaker": other / adjacent,
    }


def weights_for(sources: Iterable[str], threshold: float | None = None) -> dict[str, float]:
    """With `threshold`, two long clusters separate at that cosine distance of the first source."""
    first, *others = sources
    if threshold is None:
        return WEIGHTS[first, *others]
    return WEIGHTS[first,] | {"long": -WEIGHTS[first,][first] * (1 - threshold)}
