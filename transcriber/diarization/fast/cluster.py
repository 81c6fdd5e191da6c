"""Step 3: group the pieces into voices.

Clusters are merged while the pair model takes them for one voice. Then every piece is assigned
anew, which cleans the centroids, and merging resumes. Last, each cluster is halved on trial: early
merges of short pieces can join two voices that the model tells apart when it sees them whole.
"""

from dataclasses import dataclass, field

import numpy as np

from transcriber.diarization.arrays import Floats, Indices, renumber
from transcriber.diarization.fast import pair_model
from transcriber.diarization.fast.adjacency import Adjacency
from transcriber.diarization.fast.assign import assign
from transcriber.diarization.fast.embeddings import Embeddings

_SEED_SECONDS = 0.5  # shorter pieces are too noisy to shape a centroid, and are only assigned
_BLOCK = 300  # pieces merged among themselves first, which keeps long recordings linear
_PASSES = 2  # of merging and assigning
_FRAGMENT_SECONDS = 2.0  # a cluster with less is small, whatever `min_cluster_size` says
_SMALL_PRIOR = 1.0  # log-odds added for a small cluster: most are outliers of a larger one
_HALF_SECONDS = 3.0  # the least in each half of a cluster that is divided
_MAX_MARGIN = 6  # log-odds; `speakers` does not split what is this surely one voice


def surest_pairs(log_odds: Floats) -> tuple[Indices, Indices]:
    """The pairs to merge now. Doubtful ones wait, to be judged on better centroids."""
    rows, partners, best = np.arange(len(log_odds)), log_odds.argmax(axis=1), log_odds.max(axis=1)
    chosen = (
        (partners[partners] == rows) & (rows < partners) & (best > max(0, float(best.max()) / 2))
    )
    return rows[chosen], partners[chosen]


@dataclass(frozen=True)
class Clustering:
    """Agglomerative clustering under the pair model."""

    weights: dict[str, float] = field(default_factory=pair_model.WEIGHTS["embedding",].copy)
    min_cluster_size: float = 0.01  # a share of the speech, or from 1 up a count of pieces
    separation_cost: float = pair_model.SEPARATION_COST

    def labels(self, pieces: Embeddings, adjacency: Adjacency, speakers: range | None) -> Indices:
        """Each piece's voice, numbered from 0. Fewer than `speakers` only if no more exist."""
        labels = self._bisect(pieces, adjacency, self._cluster(pieces, adjacency, margin=0))
        if speakers is None:
            return labels
        if labels.max() + 1 < speakers.start:
            labels = self._split(pieces, adjacency, labels, speakers.start)
            speakers = speakers[:1]
        if labels.max() + 1 > speakers[-1]:
            labels = self._reduce(pieces, adjacency, labels, speakers[-1])
        return labels

    def log_odds(self, pieces: Embeddings, adjacency: Adjacency, labels: Indices) -> Floats:
        """For each pair of clusters, that they are one voice. The diagonal is -inf."""
        clusters = pieces.grouped(labels)
        pairs = self.features(clusters, adjacency, labels)
        log_odds = pairs @ np.array([*self.weights.values()], np.float32)
        if self.min_cluster_size >= 1:
            small = np.bincount(labels) < self.min_cluster_size
        else:
            small = clusters.seconds < self.min_cluster_size * clusters.seconds.sum()
        small |= clusters.seconds < _FRAGMENT_SECONDS
        log_odds += _SMALL_PRIOR * np.logical_or.outer(small, small)
        np.fill_diagonal(log_odds, -np.inf)
        return np.asarray(np.maximum(log_odds, log_odds.T))  # rounding can break the symmetry

    def features(self, clusters: Embeddings, adjacency: Adjacency, labels: Indices) -> Floats:
        """The pair model's features, along the last axis in the order of the weights."""
        same, other = adjacency.grouped(labels)
        values = pair_model.features(clusters, same, other, self.separation_cost)
        return np.stack([values[name] for name in self.weights], axis=-1, dtype=np.float32)

    def _cluster(self, pieces: Embeddings, adjacency: Adjacency, margin: float) -> Indices:
        """Merge only at log-odds above `margin`."""
        rows = np.flatnonzero(pieces.seconds >= min(_SEED_SECONDS, float(pieces.seconds.max())))
        seeds, between = pieces[rows], adjacency[rows]
        groups = np.arange(len(seeds))
        for first in range(0, len(seeds), _BLOCK):
            block = slice(first, first + _BLOCK)
            groups[block] = first + self._merge(seeds[block], between[block], groups[block], margin)
        for _ in range(_PASSES):
            voices = seeds.grouped(self._merge(seeds, between, groups, margin))
            labels = assign(pieces, adjacency, voices)
            groups = labels[rows]
        return renumber(labels)

    def _merge(
        self, pieces: Embeddings, adjacency: Adjacency, labels: Indices, margin: float
    ) -> Indices:
        while True:
            labels = renumber(labels)
            first, second = surest_pairs(self.log_odds(pieces, adjacency, labels) - margin)
            if not len(first):
                return labels
            merged = np.arange(labels.max() + 1)
            merged[second] = first
            labels = merged[labels]

    def _bisect(self, pieces: Embeddings, adjacency: Adjacency, labels: Indices) -> Indices:
        """Divide each cluster along its first principal axis, if that leaves two voices."""
        for cluster in np.flatnonzero(np.bincount(labels, pieces.seconds) >= 2 * _HALF_SECONDS):
            rows = np.flatnonzero(labels == cluster)
            own, between = pieces[rows], adjacency[rows]
            offsets = own.vectors - own.grouped(labels[rows]).vectors
            weighted = offsets * np.sqrt(own.seconds)[:, None]
            axis = np.linalg.svd(weighted, full_matrices=False).Vh[0]
            halves = (offsets @ axis > 0).astype(np.intp)
            for _ in range(_PASSES):
                halves = assign(own, between, own.grouped(halves))
            if (
                np.bincount(halves, own.seconds, minlength=2).min() >= _HALF_SECONDS
                and self.log_odds(own, between, halves)[0, 1] < 0
            ):
                labels[rows[halves == 1]] = labels.max() + 1
        return labels

    def _split(
        self, pieces: Embeddings, adjacency: Adjacency, labels: Indices, count: int
    ) -> Indices:
        """Ask for ever surer merges, until `count` clusters are more than fragments."""

        def voices(labels: Indices) -> tuple[int, int]:
            whole = int((np.bincount(labels, pieces.seconds) >= _FRAGMENT_SECONDS).sum())
            return min(count, whole), min(count, int(labels.max()) + 1)

        for margin in range(1, _MAX_MARGIN + 1):
            if voices(labels)[0] < count:
                labels = max(labels, self._cluster(pieces, adjacency, margin), key=voices)
        return labels

    def _reduce(
        self, pieces: Embeddings, adjacency: Adjacency, labels: Indices, count: int
    ) -> Indices:
        """Make the likeliest merges until `count` clusters remain."""
        while labels.max() + 1 > count:
            log_odds = self.log_odds(pieces, adjacency, labels)
            first, second = np.unravel_index(log_odds.argmax(), log_odds.shape)
            labels = renumber(np.where(labels == second, first, labels))
        return labels
