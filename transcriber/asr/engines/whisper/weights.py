"""Read the tensors of a CTranslate2 model."""

import struct
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

_DTYPES = (np.float32, np.int8, np.int16, np.int32, np.float16, ml_dtypes.bfloat16)


def read_weights(path: Path) -> dict[str, np.ndarray]:
    """Matrices come as int8 with a scale for each row; those stored that way are not copied."""
    data = np.memmap(path, np.uint8, "r").view(np.ndarray)
    position = 0

    def take(layout: str) -> tuple[Any, ...]:
        nonlocal position
        values = struct.unpack_from(f"<{layout}", data.data, position)
        position += struct.calcsize(f"<{layout}")
        return values

    def text() -> str:
        return str(take(f"{take('H')[0]}s")[0][:-1], "utf-8")

    take("I"), text(), take("I")  # format version, architecture, revision
    weights = {}
    for _ in range(take("I")[0]):
        name, shape = text(), take(f"{take('B')[0]}I")
        dtype, size = take("BI")
        weights[name] = data[position : position + size].view(_DTYPES[dtype]).reshape(shape)
        position += size
    for name in [name for name in weights if name.endswith("/weight")]:
        if weights[name].dtype != np.int8:
            matrix = weights[name].astype(np.float32) / weights.get(f"{name}_scale", 1)
            weights[name], weights[f"{name}_scale"] = _quantize(matrix)
    for _ in range(take("I")[0]):
        alias, name = text(), text()
        weights[alias] = weights[name]
        if f"{name}_scale" in weights:
            weights[f"{alias}_scale"] = weights[f"{name}_scale"]
    return weights


def layer_names(weights: dict[str, np.ndarray], stack: str) -> list[str]:
    """The layers of the encoder or the decoder."""
    count = sum(key.startswith(stack) and key.endswith("ffn/layer_norm/beta") for key in weights)
    return [f"{stack}/layer_{index}" for index in range(count)]


def _quantize(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows = matrix.reshape(len(matrix), -1)
    scale = 127 / np.maximum(np.abs(rows).max(axis=1), 1e-20)
    return np.rint(rows * scale[:, None]).astype(np.int8).reshape(matrix.shape), scale
