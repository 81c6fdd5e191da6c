"""Read a converted Parakeet of format 1, so that it need not be downloaded again.

That format has the encoder as one graph, whose constants are in the order of the layers.
"""

import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from transcriber.arrays import Array
from transcriber.asr.engines.parakeet.conformer import BATCH_NORM_EPSILON, positions
from transcriber.asr.engines.parakeet.convert import write_encoder

_UNCHANGED = (
    *("config.json", "tokenizer.json"),
    *("subsampling.onnx", "subsampling.weights", "decoder.onnx", "decoder.weights"),
)


def migrate(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    weights = _Weights(source / "encoder.onnx", config["encoder_config"])
    write_encoder(weights, config, target, weights.is_quantized)
    for name in _UNCHANGED:
        shutil.copyfile(source / name, target / name)


class _Weights(Mapping[str, Array]):
    """The encoder's tensors, by their names in the checkpoint. Each is read when it is used."""

    def __init__(self, path: Path, sizes: dict[str, Any]) -> None:
        tensors = onnx.load(path, load_external_data=False).graph.initializer
        self.file, self.readers = path.with_suffix(".weights"), dict[str, Callable[[], Array]]()
        self.is_quantized = any(one.data_type == TensorProto.INT8 for one in tensors)
        # The others are shapes, indices and scalars.
        kinds = TensorProto.FLOAT, TensorProto.INT8
        self.tensors = (one for one in tensors if one.dims and one.data_type in kinds)
        self.width = sizes["hidden_size"]
        self.from_positions = np.linalg.pinv(positions(self.width).T, 1e-5)
        self.add_linear("encoder.subsampling.linear")
        for index in range(sizes["num_hidden_layers"]):
            self.add_layer(f"encoder.layers.{index}", self.width // sizes["num_attention_heads"])
        self.add_linear("encoder_projector")

    def __iter__(self) -> Iterator[str]:
        return iter(self.readers)

    def __len__(self) -> int:
        return len(self.readers)

    def __getitem__(self, name: str) -> Array:
        return np.array(self.readers[name](), np.float32)

    def read(self, tensor: TensorProto) -> Array:
        if not (place := {entry.key: entry.value for entry in tensor.external_data}):
            return numpy_helper.to_array(tensor)
        kind = helper.tensor_dtype_to_np_dtype(tensor.data_type)
        return np.memmap(self.file, kind, "r", int(place["offset"]), tuple(tensor.dims))

    def next_array(self) -> Callable[[], Array]:
        return partial(self.read, next(self.tensors))

    def next_matrix(self, gain: float = 1) -> Callable[[], Array]:
        values, scales = self.next_array(), self.next_array() if self.is_quantized else lambda: 1
        return lambda: (values() * (scales() * np.float32(gain))).T

    def add_linear(self, name: str) -> None:
        self.readers[f"{name}.weight"] = self.next_matrix()
        self.readers[f"{name}.bias"] = self.next_array()

    def add_norm(self, name: str) -> None:
        self.readers |= {f"{name}.weight": self.next_array(), f"{name}.bias": self.next_array()}

    def add_layer(self, layer: str, head_size: int) -> None:
        self.add_feed_forward(layer, 1)
        self.add_norm(f"{layer}.norm_self_att")
        self.add_attention(f"{layer}.self_attn", head_size)
        self.add_norm(f"{layer}.norm_conv")
        self.add_convolution(f"{layer}.conv")
        self.add_feed_forward(layer, 2)
        self.add_norm(f"{layer}.norm_out")

    def add_feed_forward(self, layer: str, number: int) -> None:
        self.add_norm(f"{layer}.norm_feed_forward{number}")
        self.readers[f"{layer}.feed_forward{number}.linear1.weight"] = self.next_matrix()
        self.readers[f"{layer}.feed_forward{number}.linear2.weight"] = self.next_matrix(2)

    def add_attention(self, name: str, size: int) -> None:
        self.readers |= {f"{name}.{part}_proj.weight": self.next_matrix() for part in "qkv"}
        keys, for_distance, for_content = (self.next_array() for _ in range(3))
        self.readers |= {
            f"{name}.relative_k_proj.weight": lambda: (
                keys().reshape(self.width, -1) @ self.from_positions * size**0.5
            ),
            f"{name}.bias_v": lambda: for_distance()[:, 0],
            f"{name}.bias_u": lambda: for_content()[:, 0],
            f"{name}.o_proj.weight": self.next_matrix(),
        }

    def add_convolution(self, name: str) -> None:
        """Its batch normalization has been folded in, and leaves only the bias."""
        signal, gate, kernel = self.next_matrix(), self.next_matrix(), self.next_array()
        self.readers |= {
            f"{name}.pointwise_conv1.weight": lambda: np.concatenate([signal(), gate()]),
            f"{name}.depthwise_conv.weight": lambda: kernel()[:, 0],
            f"{name}.norm.bias": self.next_array(),
            f"{name}.norm.weight": lambda: np.ones(self.width),
            f"{name}.norm.running_mean": lambda: np.zeros(self.width),
            f"{name}.norm.running_var": lambda: np.full(self.width, 1 - BATCH_NORM_EPSILON),
            f"{name}.pointwise_conv2.weight": self.next_matrix(),
        }
