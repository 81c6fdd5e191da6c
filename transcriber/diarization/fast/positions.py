"""Where speech comes from, by the level and delay between the sides of a stereo pair."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array

from transcriber.audio.stereo import CUE_FRAME, MAX_DELAY, StereoCues
from transcriber.diarization.arrays import Floats, Indices
from transcriber.diarization.fast.segment import FIRST_SAMPLE, FRAME, Piece

_LEAST_SPREAD = np.array([1.5, 1.0])  # dB and samples by which a seated person's pieces differ
_MAX_LEVEL = 20  # dB; beyond it the quieter side holds only noise
_APART = 3  # spreads between two positions, from which they are wholly separate


@dataclass(frozen=True)
class Positions:
    """A row for each piece or cluster. The columns are level in dB and delay in samples."""

    means: Floats  # NaN where unknown
    variances: Floats

    def __getitem__(self, rows: Indices | slice) -> Positions:
        return Positions(self.means[rows], self.variances[rows])

    def grouped(self, shares: csc_array) -> Positions:
        """`shares` are clusters by pieces."""
        known, values = ~np.isnan(self.means), np.nan_to_num(self.means)
        totals = np.where((totals := shares @ known) > 0, totals, np.nan)
        means = shares @ values / totals
        squares = shares @ (known * (values**2 + self.variances)) / totals
        return Positions(means, np.nan_to_num(squares - means**2))

    def separation(self, other: Positions) -> Floats:
        """From 0, for one place or an unknown one, to 1. Someone who walks about is near to all."""
        variances = self.variances[:, None] + other.variances + _LEAST_SPREAD**2
        squared = ((self.means[:, None] - other.means) ** 2 / variances).sum(axis=2)
        return np.asarray(np.minimum(1, np.nan_to_num(squared) / _APART**2))


def locate(cues: StereoCues, pieces: list[Piece]) -> Positions:
    """Each piece's position, from the frames in which nobody else speaks."""
    means = np.full((len(pieces), 2), np.nan)
    for row, piece in zip(means, pieces, strict=True):
        frames = (FIRST_SAMPLE + FRAME * (piece.start + np.flatnonzero(piece.alone))) // CUE_FRAME
        frames = frames[frames < len(cues.powers)]
        if (powers := cues.powers[frames]).any():
            left, right = 10 * np.log10(powers.sum(axis=0, dtype=float) + 1e-20)
            # Loud frames count more: pauses hold only noise and echo.
            correlation = np.sqrt(powers.sum(axis=1)) @ cues.correlations[frames]
            delay = np.abs(correlation).argmax() - MAX_DELAY  # one side may be inverted
            row[:] = np.clip(left - right, -_MAX_LEVEL, _MAX_LEVEL), delay
    return Positions(means, np.zeros_like(means))
