"""The log-odds that two clusters are one voice: a logistic regression on six features."""

import numpy as np

from transcriber.diarization.arrays import Floats
from transcriber.diarization.fast.embeddings import Embeddings

# Fitted by `python -m benchmarks fit`, on the tuning half of the generated conversations. With
# its own weights, any EVIDENCE_SECONDS from 2 to 8 does as well.
EVIDENCE_SECONDS = 4.0  # of the smaller cluster, at which its embedding gets half its full weight
WEIGHTS = {  # log-odds for each unit of the feature
    "similarity": 44.8,
    "long": -26.5,
    "short": 3.7,
    "narrowband": -8.7,
    "same_speaker": 3.0,
    "other_speaker": -1.5,
}
# Similarity that two clusters lose by coming from different places. It is the most, on the tuning
# half, that split nobody who moved; more tells more alike voices apart.
SEPARATION_COST = 0.075


def features(
    clusters: Embeddings,
    same: Floats,
    other: Floats,
    evidence_seconds: float,
    separation_cost: float,
) -> Floats:
    """The features of every pair, along the last axis in the order of `WEIGHTS`.

    The embeddings count in proportion to `evidence`. With little speech, the decision rests on
    the prior and on the segmenter instead: `same` and `other` are the pair's summed adjacency.
    """
    smaller = np.minimum.outer(clusters.seconds, clusters.seconds)
    evidence, adjacent = smaller / (smaller + evidence_seconds), same + other + 1
    similarity = clusters.similarity(clusters) - separation_cost * clusters.separation(clusters)
    values = {
        "similarity": evidence * similarity,
        "long": evidence,
        "short": 1 - evidence,
        "narrowband": evidence * np.minimum.outer(clusters.narrowband, clusters.narrowband),
        "same_speaker": (1 - evidence) * same / adjacent,
        "other_speaker": other / adjacent,
    }
    return np.stack([values[name] for name in WEIGHTS], axis=-1, dtype=np.float32)


def weights_for(threshold: float | None) -> dict[str, float]:
    """The weights, moved so that two long clusters separate at the cosine distance `threshold`."""
    if threshold is None:
        return WEIGHTS
    return WEIGHTS | {"long": -WEIGHTS["similarity"] * (1 - threshold)}
