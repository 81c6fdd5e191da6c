"""Speaker embeddings with the amount of speech behind them, and their similarity."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from transcriber.diarization.arrays import Floats, Indices, membership, renumber, unit
from transcriber.diarization.fast.positions import Positions

# An embedding of this much speech is half voice and half noise. From 0.6 to 1.1 does as well.
_NOISE_SECONDS = 0.8


@dataclass(frozen=True)
class Embeddings:
    """Speaker embeddings: one row for each piece, or for each cluster of pieces."""

    vectors: Floats  # a piece's has length 1, or 0 if it is too short; a cluster's is their mean
    seconds: Floats  # of speech without overlap that went through the network
    narrowband: Floats  # from 0 to 1: the share of the spectrum above 4.5 kHz that is missing
    positions: Positions | None = None  # if the recording is stereo
    # The columns that come from each source, where `vectors` has several side by side.
    sources: Mapping[str, slice] = field(default_factory=lambda: {"embedding": slice(None)})

    def __len__(self) -> int:
        return len(self.seconds)

    def __getitem__(self, rows: Indices | slice) -> Embeddings:
        positions = self.positions and self.positions[rows]
        own = self.vectors[rows], self.seconds[rows], self.narrowband[rows]
        return Embeddings(*own, positions, self.sources)

    def of(self, source: str) -> Embeddings:
        vectors = self.vectors[:, self.sources[source]]
        return replace(self, vectors=vectors, sources={source: slice(None)})

    @property
    def reliability(self) -> Floats:
        """The share of each vector's variance that is voice and not noise."""
        return self.seconds / (self.seconds + _NOISE_SECONDS)

    def grouped(self, labels: Indices) -> Embeddings:
        """One row for each label, in the labels' order."""
        rows = renumber(labels)
        seconds = np.bincount(rows, self.seconds).astype(float)
        shares = membership(rows, self.seconds / np.maximum(seconds[rows], 1e-9))
        positions = self.positions and self.positions.grouped(shares)
        own = shares @ self.vectors, seconds, shares @ self.narrowband
        return Embeddings(*own, positions, self.sources)

    def separation(self, other: Embeddings) -> Floats | float:
        """How far apart in the room each pair is, from 0 to 1. In mono it is 0."""
        if self.positions and other.positions:
            return self.positions.separation(other.positions)
        return 0.0

    def similarity(self, other: Embeddings) -> Floats:
        """Cosine similarity, corrected for the noise in short speech."""
        cosines = unit(self.vectors) @ unit(other.vectors).T
        return np.asarray(cosines / (np.sqrt(np.outer(self.reliability, other.reliability)) + 1e-9))
