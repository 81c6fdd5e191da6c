"""Token times from the attention of Whisper's alignment heads, by dynamic time warping."""

import numpy as np

from transcriber.arrays import Array


def align(attention: list[Array]) -> list[int]:
    """The first frame of each token, given a heads-by-frames array for each."""
    weights = np.stack(attention)
    weights /= weights.sum(axis=2, keepdims=True) + 1e-20
    weights -= weights.mean(axis=0)
    weights /= np.sqrt(np.square(weights).mean(axis=0)) + 1e-20
    padded = np.pad(weights, ((0, 0), (0, 0), (1, 1)), "edge")
    left, right = padded[..., :-2], padded[..., 2:]
    median = np.clip(weights, np.minimum(left, right), np.maximum(left, right))
    return warp(median.mean(axis=1))


def warp(gains: Array) -> list[int]:
    """Where each row starts on the best monotone path from corner to corner."""
    sums = np.cumsum(gains, axis=1, dtype=np.float64)
    entries = sums.copy()  # the gain of entering a row at each frame, less the row's sum before it
    moved = np.zeros(gains.shape, bool)
    best = sums[0]
    for row in range(1, len(gains)):
        diagonal = np.concatenate([[-np.inf], best[:-1]])
        moved[row] = diagonal >= best
        entries[row] = np.maximum(best, diagonal) - (sums[row] - gains[row])
        best = np.maximum.accumulate(entries[row]) + sums[row]
    starts, frame = [0] * len(gains), gains.shape[1] - 1
    for row in range(len(gains) - 1, 0, -1):
        starts[row] = int(entries[row, : frame + 1].argmax())
        frame = starts[row] - int(moved[row, starts[row]])
    return starts
