"""Voice features: a linear projection of the encoder's early layers, at almost no cost."""

from functools import cache
from pathlib import Path

import numpy as np

from transcriber.arrays import Array

TABLE = Path(__file__).with_name("voice_projection.npz")  # from `doit bench voice_projection`


def save_projection(mean: Array, matrix: Array) -> None:
    """As int8, with a scale for each of the matrix's columns."""
    scales = np.abs(matrix).max(axis=0) / 127
    weights = np.rint(matrix / scales).astype(np.int8)
    offset = (mean @ (weights * scales)).astype(np.float32)
    np.savez_compressed(TABLE, weights=weights, scales=scales.astype(np.float32), offset=offset)


@cache
def _projection() -> tuple[Array, Array]:
    with np.load(TABLE) as table:
        return (table["weights"] * table["scales"]).astype(np.float32), table["offset"]


def project(layers: Array) -> Array:
    matrix, offset = _projection()
    return np.asarray(layers @ matrix - offset, np.float16)
