"""Step 1: who is active when, on three tracks. A track is a local hint, not a person."""

from dataclasses import dataclass
from itertools import pairwise, permutations

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from transcriber import progress
from transcriber.audio import RATE, Samples, normalize
from transcriber.diarization.network import Network
from transcriber.models.devices import in_parallel

FRAME = 270  # samples between the segmenter's outputs
FRAME_SECONDS = FRAME / RATE
FIRST_SAMPLE = (991 - FRAME) // 2  # an output is centred in a field of 991 samples
_WINDOW, _WINDOW_FRAMES = 10 * RATE, 589
# The seven classes: nobody, one of three voices, or a pair of them.
_VOICES = np.array([[0, 0, 0], *np.eye(3), [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32)
_ORDERS = np.array(list(permutations(range(3))))
_TAPER = np.hamming(_WINDOW_FRAMES).astype(np.float32)[:, None]
_SHORTEST_PIECE, _LONGEST_PIECE, _PAUSE = (round(s / FRAME_SECONDS) for s in (0.9, 4, 0.15))
_DIP = 10  # decibels below the speech around it


@dataclass(frozen=True)
class Piece:
    """Unbroken speech on one track. Positions are frames."""

    track: int
    start: int
    end: int
    alone: NDArray[np.bool_]  # the frames in which nobody else speaks


def track_activity(network: Network, samples: Samples, stride: float, threads: int) -> Samples:
    """The odds that each track is speaking, frame by frame."""
    frames = -(-len(samples) // FRAME)
    last = max(0, -(-(len(samples) - _WINDOW) // FRAME))
    hop = min(max(1, round(stride / FRAME_SECONDS)), _WINDOW_FRAMES)
    starts = [*range(0, last, hop), last]
    size = network.batch_size(len(starts))

    def run(first: int) -> Samples:
        windows = np.zeros((size, 1, _WINDOW), np.float32)
        for window, start in zip(windows, starts[first : first + size], strict=False):
            part = samples[start * FRAME :][:_WINDOW]
            window[0, : len(part)] = normalize(part)
        return np.asarray(np.exp(network(windows)) @ _VOICES)

    total = np.zeros((last + _WINDOW_FRAMES, 3), np.float32)
    weight = np.zeros((len(total), 1), np.float32)
    batches = in_parallel(run, range(0, len(starts), size), threads)
    for start, voices in zip(starts, (w for batch in batches for w in batch), strict=False):
        here = slice(start, start + _WINDOW_FRAMES)
        agreement = total[here].T @ voices
        voices = voices[:, _ORDERS[agreement[np.arange(3), _ORDERS].sum(axis=1).argmax()]]
        total[here] += voices * _TAPER
        weight[here] += _TAPER
        progress.report("finding voices", 0.4 * start / len(total))
    return np.asarray(total / weight)[:frames]


def cut_pieces(activity: Samples, samples: Samples) -> list[Piece]:
    voices = np.rint(activity.sum(axis=1, keepdims=True))
    active = (-activity).argsort(axis=1).argsort(axis=1) < voices
    pieces = []
    for track in range(3):
        for start, end in runs(active[:, track]):
            cuts = [start, *(start + cut for cut in _cuts(_loudness(samples, start, end))), end]
            pieces += [Piece(track, a, b, voices[a:b, 0] == 1) for a, b in pairwise(cuts)]
    return sorted(pieces, key=lambda piece: piece.start)


def _loudness(samples: Samples, start: int, end: int) -> Samples:
    """Decibels, frame by frame, smoothed over the length of a short pause."""
    part = samples[FIRST_SAMPLE + start * FRAME : FIRST_SAMPLE + end * FRAME]
    frames = part[: len(part) // FRAME * FRAME].astype(np.float32).reshape(-1, FRAME)
    power = uniform_filter1d(np.einsum("ft,ft->f", frames, frames), _PAUSE, output=float)
    return np.asarray(10 * np.log10(np.maximum(power, 1e-12)))


def _cuts(loudness: Samples) -> list[int]:
    """The segmenter misses quick changes of voice, which come at breaths: cut there."""
    cuts, parts = [], [(0, len(loudness))]
    while parts:
        start, end = parts.pop()
        if end - start <= 2 * _SHORTEST_PIECE:
            continue
        inner = loudness[start + _SHORTEST_PIECE : end - _SHORTEST_PIECE]
        if end - start > _LONGEST_PIECE or inner.min() < np.median(loudness[start:end]) - _DIP:
            cuts.append(cut := start + _SHORTEST_PIECE + int(inner.argmin()))
            parts += [(start, cut), (cut, end)]
    return sorted(cuts)


def runs(mask: NDArray[np.bool_]) -> list[list[int]]:
    """The start and end of each stretch of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return list(edges.reshape(-1, 2).tolist())
