"""Step 3: decide how many voices there are, and what each sounds like."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from transcriber.diarization.arrays import Floats, Indices
from transcriber.diarization.fast.adjacency import Adjacency
from transcriber.diarization.fast.embeddings import Embeddings

# Tuned on the corpus's conversations. Weights are added to the similarity.
_SEED_SECONDS = 0.6  # shorter pieces are too noisy to start a cluster
_BLOCK = 500  # pieces compared pair by pair; blocks keep long recordings linear
_LINKED = 0.85  # mean similarity of pieces that are surely one voice
_HALF_THRESHOLD_SECONDS = 1.5  # a cluster this short is merged at half the full similarity
_FRAGMENT_SECONDS, _FRAGMENT_SHARE = 6.0, 0.05  # under both, a cluster is small in any recording
_SMALL_SIMILARITY, _SMALL_HALF_SECONDS = 0.7, 3.0  # the threshold for dropping a small cluster
_SAME_SPEAKER_WEIGHT, _OTHER_SPEAKER_WEIGHT = 0.9, 0.3  # of adjacency, for the shortest clusters
_OTHER_SPEAKER_SECONDS = 25  # the cluster length that halves the second weight
_INSIDE_TURN_WEIGHT = 0.3  # for a small cluster that lies inside another's turns
_STRICTER = (0.03, 0.06, 0.09, 0.12, 0.16)  # added to thresholds until `speakers` are found


@dataclass(frozen=True)
class Clustering:
    """Agglomerative clustering of the pieces' embeddings."""

    threshold: float = 0.28  # cosine distance at which two well-heard voices are two people
    min_cluster_size: float = 0.01  # a share of the speech, or from 1 up a count of pieces

    def voices(self, pieces: Embeddings, adjacency: Adjacency, speakers: int | None) -> Embeddings:
        """Given `speakers`, at most that many; fewer only if no more can be told apart."""
        rows = np.flatnonzero(pieces.seconds >= min(_SEED_SECONDS, pieces.seconds.max()))
        seeds, adjacency = pieces[rows], adjacency[rows]
        voices = self._find(seeds, adjacency, 0)
        if speakers is None:
            return voices
        for strictness in _STRICTER:
            if len(voices) < speakers:
                voices = max(voices, self._find(seeds, adjacency, strictness), key=len)
        return _reduce(voices, speakers)

    def _find(self, seeds: Embeddings, adjacency: Adjacency, strictness: float) -> Embeddings:
        full = 1 - self.threshold + strictness
        labels = np.zeros(len(seeds), np.intp)
        for first in range(0, len(seeds), _BLOCK):
            block = slice(first, first + _BLOCK)
            linked = _link(seeds[block], _LINKED + strictness)
            labels[block] = first + _merge(seeds[block], adjacency[block], linked, full)
        labels = _merge(seeds, adjacency, labels, full)
        return self._without_fragments(seeds, adjacency, labels, strictness)

    def _without_fragments(
        self, seeds: Embeddings, adjacency: Adjacency, labels: Indices, strictness: float
    ) -> Embeddings:
        """Drop each small cluster that is similar to a larger one."""
        clusters = seeds.grouped(labels)
        if self.min_cluster_size >= 1:
            large = np.unique(labels, return_counts=True)[1] >= self.min_cluster_size
        else:
            speech = clusters.seconds.sum()
            floor = min(_FRAGMENT_SECONDS, _FRAGMENT_SHARE * speech)
            large = clusters.seconds >= max(self.min_cluster_size * speech, floor)
        needed = _needed(clusters.seconds, _SMALL_SIMILARITY + strictness, _SMALL_HALF_SECONDS)
        # Outliers lie inside other clusters' turns; a real brief voice has turns of its own.
        same, other = adjacency.grouped(labels)
        inside = same / ((same + other).sum(axis=1, keepdims=True) + 1)
        similarity, kept = clusters.similarity(clusters) + _INSIDE_TURN_WEIGHT * inside, list[int]()
        for index in np.argsort(-clusters.seconds).tolist():
            if large[index] or all(similarity[index, kept] < needed[index]):
                kept.append(index)
        return clusters[np.array(kept)]


def _needed(seconds: Floats, full: float, half_seconds: float) -> Floats:
    """The similarity that joins a cluster to a larger one. It is lower for little speech."""
    return full * seconds / (seconds + half_seconds)


def _link(pieces: Embeddings, similarity: float) -> Indices:
    if len(pieces) == 1:
        return np.zeros(1, np.intp)
    distances = squareform(np.maximum(2 - pieces.similarity(pieces), 0), checks=False)
    return np.asarray(fcluster(linkage(distances, "average"), 2 - similarity, "distance") - 1)


def _merge(pieces: Embeddings, adjacency: Adjacency, labels: Indices, full: float) -> Indices:
    """Join the most alike of the clusters that are alike enough, until none are."""
    labels = np.unique(labels, return_inverse=True)[1]
    clusters = pieces.grouped(labels)
    while True:
        similarity = clusters.similarity(clusters)
        smaller = np.minimum.outer(clusters.seconds, clusters.seconds)
        same, other = adjacency.grouped(labels)
        # The segmenter often misses a change of voice, and seldom invents one.
        similarity += _SAME_SPEAKER_WEIGHT * same / (same + other + 1) / (1 + smaller)
        similarity -= (
            _OTHER_SPEAKER_WEIGHT
            * other
            / (other + same / 4 + 0.5)
            / (1 + smaller / _OTHER_SPEAKER_SECONDS)
        )
        needed = _needed(smaller, full, _HALF_THRESHOLD_SECONDS)
        similarity[(similarity < needed) | np.eye(len(clusters), dtype=bool)] = -np.inf
        rows, partners = np.arange(len(clusters)), similarity.argmax(axis=1)
        # Every pair that prefers each other is joined in the same round.
        mutual = (partners[partners] == rows) & np.isfinite(similarity.max(axis=1))
        if not mutual.any():
            return labels
        joined = np.unique(np.where(mutual, np.minimum(rows, partners), rows), return_inverse=True)[
            1
        ]
        labels, clusters = joined[labels], clusters.grouped(joined)


def _reduce(voices: Embeddings, count: int) -> Embeddings:
    """Make the cheapest merges: of voices that are alike, or of which little was heard."""
    while len(voices) > count:
        smaller = np.minimum.outer(voices.seconds, voices.seconds)
        costs = np.sqrt(smaller) * (1 - voices.similarity(voices)) ** 2
        np.fill_diagonal(costs, np.inf)
        first, second = divmod(int(costs.argmin()), len(voices))
        rows = np.arange(len(voices))
        voices = voices.grouped(np.where(rows == second, first, rows))
    return voices
