"""What the segmenter says of neighbouring pieces: one voice going on, or two voices."""

from dataclasses import dataclass
from math import exp

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array

from transcriber.audio import Samples
from transcriber.diarization.fast.prints import Labels
from transcriber.diarization.fast.segment import FRAME_SECONDS, Piece

_REACH = 1.5  # seconds over which a hint fades


@dataclass(frozen=True)
class Hints:
    """Sparse, pieces by pieces."""

    same_track: csr_array
    other_track: csr_array
    at_once: csr_array  # the share of the row's piece that the column's overlaps

    @staticmethod
    def between(pieces: list[Piece]) -> "Hints":
        entries = [(0, 0, 0.0, 0.0, 0.0)]
        for i, piece in enumerate(pieces):
            for j in range(i + 1, len(pieces)):
                other = pieces[j]
                if (gap := (other.start - piece.end) * FRAME_SECONDS) > 3 * _REACH:
                    break
                near, same = exp(-max(gap, 0) / _REACH), piece.track == other.track
                shared = max(0, min(piece.end, other.end) - other.start)
                for row, column in ((i, j), (j, i)):
                    share = shared / (pieces[row].end - pieces[row].start)
                    entries.append((row, column, near * same, near * (not same), share))
        rows, columns, *tables = zip(*entries, strict=True)
        shape = (len(pieces), len(pieces))
        return Hints(*(csr_array((table, (rows, columns)), shape=shape) for table in tables))

    def __getitem__(self, rows: NDArray[np.intp] | slice) -> "Hints":
        tables = (self.same_track, self.other_track, self.at_once)
        return Hints(*(table[rows][:, rows] for table in tables))

    def grouped(self, labels: Labels) -> tuple[Samples, Samples]:
        """The hints for one voice and for two, summed between clusters numbered from 0."""
        members = coo_array((np.ones(len(labels)), (labels, np.arange(len(labels))))).tocsr()
        same, other = (members @ t @ members.T for t in (self.same_track, self.other_track))
        return same.toarray(), other.toarray()
