"""Step 3: decide how many voices there are, and what each sounds like."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from transcriber.audio import Samples
from transcriber.diarization.fast.hints import Hints
from transcriber.diarization.fast.prints import Labels, Prints

_SEED_SECONDS = 0.6  # shorter pieces are too noisy to found a voice
_BLOCK = 500  # pieces compared pair by pair; blocks keep long recordings linear
_LINKED = 0.85  # mean likeness of pieces that are surely one voice
_PATIENCE = 1.5  # seconds at which a cluster needs half the full likeness to be merged
_FRAGMENT_SECONDS, _FRAGMENT_SHARE = 6.0, 0.05  # under both, a cluster is small in any recording
_SMALL_LIKENESS, _SMALL_PATIENCE = 0.7, 3.0
_ONE_TRACK, _TWO_TRACKS = 0.9, 0.3  # what hints are worth, in likeness, when nothing was heard
_SELF_EVIDENT = 25  # seconds at which a cluster's own sound has halved the worth of two tracks
_STREWN = 0.3
_STRICTER = (0.03, 0.06, 0.09, 0.12, 0.16)


@dataclass(frozen=True)
class Clustering:
    threshold: float = 0.28  # cosine distance at which two well-heard voices are two people
    min_cluster_size: float = 0.01  # a share of the speech, or from 1 up a count of pieces

    def voices(self, pieces: Prints, hints: Hints, speakers: int | None) -> Prints:
        """Given `speakers`, at most that many; fewer only if no more can be told apart."""
        rows = np.flatnonzero(pieces.seconds >= min(_SEED_SECONDS, pieces.seconds.max()))
        seeds, hints = pieces[rows], hints[rows]
        voices = self._find(seeds, hints, 0)
        if speakers is None:
            return voices
        for strictness in _STRICTER:
            if len(voices) < speakers:
                voices = max(voices, self._find(seeds, hints, strictness), key=len)
        return _reduce(voices, speakers)

    def _find(self, seeds: Prints, hints: Hints, strictness: float) -> Prints:
        full = 1 - self.threshold + strictness
        labels = np.zeros(len(seeds), np.intp)
        for first in range(0, len(seeds), _BLOCK):
            block = slice(first, first + _BLOCK)
            linked = _link(seeds[block], _LINKED + strictness)
            labels[block] = first + _merge(seeds[block], hints[block], linked, full)
        labels = _merge(seeds, hints, labels, full)
        return self._without_fragments(seeds, hints, labels, strictness)

    def _without_fragments(
        self, seeds: Prints, hints: Hints, labels: Labels, strictness: float
    ) -> Prints:
        """A small cluster is an odd moment of a larger one, unless it is unlike all of them."""
        clusters = seeds.grouped(labels)
        if self.min_cluster_size >= 1:
            large = np.unique(labels, return_counts=True)[1] >= self.min_cluster_size
        else:
            speech = clusters.seconds.sum()
            floor = min(_FRAGMENT_SECONDS, _FRAGMENT_SHARE * speech)
            large = clusters.seconds >= max(self.min_cluster_size * speech, floor)
        needed = _needed(clusters.seconds, _SMALL_LIKENESS + strictness, _SMALL_PATIENCE)
        # Odd moments are strewn inside other people's turns; a brief voice keeps its own company.
        same, other = hints.grouped(labels)
        inside = same / ((same + other).sum(axis=1, keepdims=True) + 1)
        likeness, kept = clusters.likeness(clusters) + _STREWN * inside, list[int]()
        for index in np.argsort(-clusters.seconds).tolist():
            if large[index] or all(likeness[index, kept] < needed[index]):
                kept.append(index)
        return clusters[np.array(kept)]


def _needed(seconds: Samples, full: float, patience: float) -> Samples:
    """The likeness that joins a cluster to a larger one. A few words can sound odd in anyone."""
    return full * seconds / (seconds + patience)


def _link(pieces: Prints, likeness: float) -> Labels:
    if len(pieces) == 1:
        return np.zeros(1, np.intp)
    distances = squareform(np.maximum(2 - pieces.likeness(pieces), 0), checks=False)
    return np.asarray(fcluster(linkage(distances, "average"), 2 - likeness, "distance") - 1)


def _merge(pieces: Prints, hints: Hints, labels: Labels, full: float) -> Labels:
    """Join the most alike of the clusters that are alike enough, until none are."""
    labels = np.unique(labels, return_inverse=True)[1]
    clusters = pieces.grouped(labels)
    while True:
        likeness = clusters.likeness(clusters)
        smaller = np.minimum.outer(clusters.seconds, clusters.seconds)
        same, other = hints.grouped(labels)
        # The segmenter often misses a change of voice, and seldom invents one.
        likeness += _ONE_TRACK * same / (same + other + 1) / (1 + smaller)
        likeness -= _TWO_TRACKS * other / (other + same / 4 + 0.5) / (1 + smaller / _SELF_EVIDENT)
        needed = _needed(smaller, full, _PATIENCE)
        likeness[(likeness < needed) | np.eye(len(clusters), dtype=bool)] = -np.inf
        rows, partners = np.arange(len(clusters)), likeness.argmax(axis=1)
        # Every pair that prefers each other is joined in the same round.
        mutual = (partners[partners] == rows) & np.isfinite(likeness.max(axis=1))
        if not mutual.any():
            return labels
        joined = np.unique(np.where(mutual, np.minimum(rows, partners), rows), return_inverse=True)[
            1
        ]
        labels, clusters = joined[labels], clusters.grouped(joined)


def _reduce(voices: Prints, count: int) -> Prints:
    """Make the cheapest merges: of voices that are alike, or of which little was heard."""
    while len(voices) > count:
        smaller = np.minimum.outer(voices.seconds, voices.seconds)
        costs = np.sqrt(smaller) * (1 - voices.likeness(voices)) ** 2
        np.fill_diagonal(costs, np.inf)
        first, second = divmod(int(costs.argmin()), len(voices))
        rows = np.arange(len(voices))
        voices = voices.grouped(np.where(rows == second, first, rows))
    return voices
