"""Step 2: one speaker embedding for each piece. No second is embedded twice."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from transcriber import progress
from transcriber.audio import RATE, Samples, normalize
from transcriber.diarization.arrays import Floats, unit
from transcriber.diarization.fast.embeddings import Embeddings
from transcriber.diarization.fast.filterbank import BANDS, HAMMING, HOP, POVEY, WINDOW, filterbank
from transcriber.diarization.fast.segment import (
    FIRST_SAMPLE,
    FRAME,
    FRAME_SECONDS,
    LEAST_FRAMES,
    Piece,
)
from transcriber.diarization.network import Network, require_key
from transcriber.errors import ModelError
from transcriber.models.devices import in_parallel

# Input lengths, in filterbank frames. Pieces of one length share a batch. Embedding more than the
# middle 2 s of a piece did not lower the error.
_LENGTHS = np.arange(50, 201, 25)
_BATCH = 16  # on a CPU; more is no quicker
_WINDOWS = {"3d-speaker": POVEY, "wespeaker": HAMMING}  # as each framework trains
# 45 dB under the mean energy. A codec at a low bit rate leaves holes in the spectrum, whose
# logarithms would otherwise outweigh the voice. A higher floor hides detail of clean speech.
_FLOOR = 10**-4.5
_HIGH_BANDS = slice(64, BANDS)  # from 4.5 kHz
_MISSING_DECIBELS = (22, 32)  # under the mean energy, between which a band goes from full to empty


class Embedder:
    """Runs a 3D-Speaker or WeSpeaker model on the middle of each piece.

    Without a model, it gives the pieces' seconds and bandwidths, and vectors of no length.
    """

    def __init__(self, path: Path | None, device: str, threads: int) -> None:
        self.network = path and Network(path, device, _BATCH)
        self.threads, self.size, self.window = threads, 0, POVEY
        if not (path and self.network):
            return
        metadata = self.network.metadata
        require_key(path, metadata, "framework")
        if metadata["framework"] not in _WINDOWS:
            raise ModelError(
                f"diarizer=fast takes 3D-Speaker and WeSpeaker embeddings, which {path.name} is "
                "not; use diarizer=sherpa"
            )
        self.size, self.window = int(metadata["output_dim"]), _WINDOWS[metadata["framework"]]

    def embed(self, samples: Samples, pieces: list[Piece]) -> Embeddings:
        by_length = defaultdict(list)
        for index, piece in enumerate(pieces):
            if (frames := len(piece.usable_frames)) >= LEAST_FRAMES:
                by_length[_LENGTHS[np.abs(_LENGTHS - frames * FRAME / HOP).argmin()]].append(index)
        size = self.network.batch_size if self.network else _BATCH
        batches = [
            (length, indices[first : first + size])
            for length, indices in by_length.items()
            for first in range(0, len(indices), size)
        ]
        batches.sort(key=lambda batch: -batch[0] * len(batch[1]))  # the threads finish together
        embeddings = Embeddings(
            np.zeros((len(pieces), self.size), np.float32),
            np.zeros(len(pieces)),
            np.zeros(len(pieces)),
            sources={"embedding": slice(None)} if self.network else {},
        )

        def run(batch: tuple[int, list[int]]) -> None:
            length, indices = batch
            inputs = np.zeros((len(indices), length, BANDS), np.float32)
            for row, index in zip(inputs, indices, strict=True):
                energies = filterbank(_speech(samples, pieces[index], length), self.window)
                row[:] = np.resize(_features(energies), row.shape)
                embeddings.narrowband[index] = _narrowband(energies)
                alone = pieces[index].alone.sum() * FRAME_SECONDS
                embeddings.seconds[index] = min(alone, length * HOP / RATE)
            if self.network:
                embeddings.vectors[indices] = unit(np.nan_to_num(self.network(inputs)))

        for done, _ in enumerate(in_parallel(run, batches, self.threads)):
            progress.report("finding voices", 0.4 + 0.6 * done / len(batches))
        return embeddings


def _speech(samples: Samples, piece: Piece, length: int) -> Samples:
    positions = FIRST_SAMPLE + FRAME * piece.usable_frames[:, None] + np.arange(FRAME)
    wanted = (length - 1) * HOP + WINDOW
    middle = positions.ravel()[max(0, positions.size - wanted) // 2 :][:wanted]
    return normalize(samples.take(middle, mode="clip"))


def _features(energies: Floats) -> Floats:
    """Log energies, less each band's mean. They do not depend on the level."""
    logarithms = np.log(energies + _FLOOR * energies.mean())
    return np.asarray(logarithms - logarithms.mean(axis=0))


def _narrowband(energies: Floats) -> float:
    """The share of the high bands that is empty, as on a telephone or at a low bit rate."""
    decibels = 10 * np.log10(energies.mean() / energies[:, _HIGH_BANDS].mean(axis=0))
    return float(np.interp(decibels, _MISSING_DECIBELS, (0, 1)).mean())
