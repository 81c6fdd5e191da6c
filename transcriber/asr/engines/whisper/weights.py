"""Read the tensors of a CTranslate2 model."""

import json
import struct
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

from transcriber.asr.engines.whisper.defaults import alignment_heads
from transcriber.asr.engines.whisper.runner import HEAD_SIZE

_DTYPES = (np.float32, np.int8, np.int16, np.int32, np.float16, ml_dtypes.bfloat16)


def read_weights(path: Path) -> dict[str, np.ndarray]:
    """The tensors as they are stored, not copied. An int8 matrix has a scale for each row."""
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


def usable_heads(folder: Path, weights: dict[str, np.ndarray]) -> list[list[int]]:
    """The alignment heads of a model, checked against its size."""
    listed = json.loads((folder / "config.json").read_bytes()).get("alignment_heads") or []
    heads = len(weights["decoder/layer_norm/gamma"]) // HEAD_SIZE
    return alignment_heads(listed, len(layer_names(weights, "decoder")), heads)
