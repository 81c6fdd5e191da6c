"""Which pieces are close in time, and whether the segmenter gave them one local speaker."""

from dataclasses import dataclass
from math import exp

import numpy as np
from scipy.sparse import csr_array

from transcriber.diarization.arrays import Floats, Indices
from transcriber.diarization.fast.segment import FRAME_SECONDS, Piece

_DECAY_SECONDS = 1.5  # the gap at which a weight has fallen to 1/e; local speakers drift


@dataclass(frozen=True)
class Adjacency:
    """Sparse matrices of weights from 0 to 1, with a row and a column for each piece."""

    same_speaker: csr_array
    other_speaker: csr_array
    overlap: csr_array  # the share of the row's piece that the column's overlaps

    @staticmethod
    def between(pieces: list[Piece]) -> Adjacency:
        entries = [(0, 0, 0.0, 0.0, 0.0)]
        for i, piece in enumerate(pieces):
            for j in range(i + 1, len(pieces)):
                other = pieces[j]
                if (gap := (other.start - piece.end) * FRAME_SECONDS) > 3 * _DECAY_SECONDS:
                    break
                near, same = (
                    exp(-max(gap, 0) / _DECAY_SECONDS),
                    piece.local_speaker == other.local_speaker,
                )
                shared = max(0, min(piece.end, other.end) - other.start)
                for row, column in ((i, j), (j, i)):
                    share = shared / (pieces[row].end - pieces[row].start)
                    entries.append((row, column, near * same, near * (not same), share))
        rows, columns, *tables = zip(*entries, strict=True)
        shape = (len(pieces), len(pieces))
        return Adjacency(*(csr_array((table, (rows, columns)), shape=shape) for table in tables))

    def __getitem__(self, rows: Indices | slice) -> Adjacency:
        tables = (self.same_speaker, self.other_speaker, self.overlap)
        return Adjacency(*(table[rows][:, rows] for table in tables))

    def grouped(self, labels: Indices) -> tuple[Floats, Floats]:
        """`same_speaker` and `other_speaker`, summed between clusters numbered from 0."""
        count = labels.max() + 1

        def summed(table: csr_array) -> Floats:
            cells = np.repeat(labels, np.diff(table.indptr)) * count + labels[table.indices]
            return np.bincount(cells, table.data, count**2).reshape(count, count).astype(float)

        return summed(self.same_speaker), summed(self.other_speaker)
