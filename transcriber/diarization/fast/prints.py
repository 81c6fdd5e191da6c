"""Voice vectors with the evidence behind them, and how alike two sets of them are."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from transcriber.audio import Samples

Labels = NDArray[np.intp]

_NOISE_SECONDS = 0.8  # a vector from this much speech is half voice and half noise
_TELEPHONE_LIKENESS = 0.25  # what a narrow band alone adds to any two voices
_BAND_CHANGE = 0.1  # what one voice loses between a narrow band and a wide one


def unit(vectors: Samples) -> Samples:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12))


@dataclass(frozen=True)
class Prints:
    """One row for each piece, or for each cluster of pieces."""

    vectors: Samples  # a piece's has length 1, or 0 for a mere blip; a cluster's is their mean
    seconds: Samples  # of one voice alone
    narrow: Samples  # the share of those that came through a telephone band

    def __len__(self) -> int:
        return len(self.seconds)

    def __getitem__(self, rows: NDArray[np.intp] | slice) -> "Prints":
        return Prints(self.vectors[rows], self.seconds[rows], self.narrow[rows])

    @property
    def reliability(self) -> Samples:
        return self.seconds / (self.seconds + _NOISE_SECONDS)

    def grouped(self, labels: Labels) -> "Prints":
        """One row for each label, in the labels' order."""
        found, rows = np.unique(labels, return_inverse=True)
        seconds = np.bincount(rows, self.seconds).astype(float)
        shares = self.seconds / np.maximum(seconds[rows], 1e-9)
        vectors = np.zeros((len(found), self.vectors.shape[1]))
        np.add.at(vectors, rows, self.vectors * shares[:, None])
        return Prints(vectors, seconds, np.bincount(rows, self.narrow * shares).astype(float))

    def likeness(self, other: "Prints") -> Samples:
        """Cosines as they would be with plenty of speech on a wide band."""
        cosines = unit(self.vectors) @ unit(other.vectors).T
        cosines /= np.sqrt(np.outer(self.reliability, other.reliability)) + 1e-9
        shared = _TELEPHONE_LIKENESS * np.outer(self.narrow, other.narrow)
        changed = _BAND_CHANGE * np.subtract.outer(self.narrow, other.narrow) ** 2
        return np.asarray((cosines - shared) / (1 - shared) + changed)
