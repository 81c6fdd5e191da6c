"""Decoded audio."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.floating[Any]]  # audio at RATE

_PEAK = 0.7  # of full scale, after `normalize`


def normalize(samples: Samples) -> NDArray[np.float32]:
    """Remove any DC offset, and bring quiet speech to the level that the models were trained on."""
    floats = samples.astype(np.float32)
    floats -= floats.sum() / max(1, len(floats))
    floats *= _PEAK / max(float(np.abs(floats).max(initial=0)), 1e-5)
    return floats


def runs(mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The start and end of each stretch of frames that are True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
