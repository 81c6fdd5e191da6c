"""Step 2: one speaker embedding for each piece. No second is embedded twice."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from transcriber import progress
from transcriber.audio import RATE, Samples, normalize
from transcriber.diarization.arrays import Floats, Indices, unit
from transcriber.diarization.fast.embeddings import Embeddings
from transcriber.diarization.fast.filterbank import BANDS, HAMMING, HOP, POVEY, WINDOW, filterbank
from transcriber.diarization.fast.segment import FIRST_SAMPLE, FRAME, FRAME_SECONDS, Piece
from transcriber.diarization.network import Network, model_metadata
from transcriber.errors import ModelError
from transcriber.models.devices import in_parallel

_SHORTEST = round(0.2 / FRAME_SECONDS)  # frames; a shorter piece gets no embedding
# Input lengths, in filterbank frames. There are few, because preparing a new input shape takes as
# long as embedding five seconds of speech. Longer inputs did not lower the error.
_LENGTHS = (100, 150, 200)
_WINDOWS = {"3d-speaker": POVEY, "wespeaker": HAMMING}  # as each framework trains


class Embedder:
    """Runs a 3D-Speaker or WeSpeaker model on the middle of each piece."""

    def __init__(self, path: Path, device: str, threads: int, full_precision: bool) -> None:
        metadata = model_metadata(path, "framework")
        if metadata["framework"] not in _WINDOWS:
            raise ModelError(
                f"diarizer=fast takes 3D-Speaker and WeSpeaker embeddings, which {path.name} is "
                "not; use diarizer=sherpa"
            )
        self.network, self.threads = Network(path, device, threads, full_precision), threads
        self.size, self.window = int(metadata["output_dim"]), _WINDOWS[metadata["framework"]]
        self.scale = 32768 if metadata.get("normalize_samples") == "0" else 1

    def embed(self, samples: Samples, pieces: list[Piece]) -> Embeddings:
        by_length = defaultdict(list)
        for index, piece in enumerate(pieces):
            if (frames := len(_usable_frames(piece))) >= _SHORTEST:
                fitting = (n for n in _LENGTHS if n <= frames * FRAME / HOP)
                by_length[max(fitting, default=_LENGTHS[0])].append(index)
        batches = [
            (length, size, indices[first : first + size])
            for length, indices in sorted(by_length.items(), reverse=True)
            for size in [self.network.batch_size(len(indices))]
            for first in range(0, len(indices), size)
        ]
        embeddings = Embeddings(
            np.zeros((len(pieces), self.size), np.float32),
            np.zeros(len(pieces)),
            np.zeros(len(pieces)),
        )

        def run(batch: tuple[int, int, list[int]]) -> None:
            length, size, indices = batch
            inputs = np.zeros((size, length, BANDS), np.float32)
            for row, index in zip(inputs, indices, strict=False):
                speech = _speech(samples, pieces[index], length)
                features = filterbank(speech * self.scale, self.window)
                row[:] = np.resize(features - features.mean(axis=0), row.shape)
                embeddings.narrowband[index] = _is_narrowband(features)
                alone = pieces[index].alone.sum() * FRAME_SECONDS
                embeddings.seconds[index] = min(alone, length * HOP / RATE)
            embeddings.vectors[indices] = unit(np.nan_to_num(self.network(inputs)[: len(indices)]))

        for done, _ in enumerate(in_parallel(run, batches, self.threads)):
            progress.report("finding voices", 0.4 + 0.6 * done / len(batches))
        return embeddings


def _speech(samples: Samples, piece: Piece, length: int) -> Samples:
    positions = FIRST_SAMPLE + FRAME * _usable_frames(piece)[:, None] + np.arange(FRAME)
    wanted = (length - 1) * HOP + WINDOW
    middle = positions.ravel()[max(0, positions.size - wanted) // 2 :][:wanted]
    return normalize(samples.take(middle, mode="clip"))


def _is_narrowband(features: Floats) -> bool:
    """Whether 5 to 7 kHz lies 25 dB under the telephone band. In wideband speech they are level."""
    energies = np.exp(features[::4]).mean(axis=0)
    return bool(energies[66:76].mean() < energies[12:55].mean() / 10**2.5)


def _usable_frames(piece: Piece) -> Indices:
    """The frames without overlap, or all if those are too few."""
    frames = np.arange(piece.start, piece.end)
    return frames[piece.alone] if piece.alone.sum() >= _SHORTEST else frames
