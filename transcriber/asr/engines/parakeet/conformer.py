"""Parakeet's encoder, a FastConformer, as ONNX operators."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from transcriber.arrays import Array
from transcriber.asr.engines.parakeet.calibration import Calibration
from transcriber.models.graph import Graph, Value

MAX_FRAMES = 376  # rows of the longest clip: 30 s at 80 ms, and one for rounding
BATCH_NORM_EPSILON = 1e-5


def positions(width: int) -> Array:
    """A row of sinusoids for each distance between two frames."""
    distances = np.arange(MAX_FRAMES - 1, -MAX_FRAMES, -1)[:, None]
    angles = distances / 10_000 ** (np.arange(0, width, 2) / width)
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(-1, width)


class Conformer:
    """Writes layers that take several clips end to end, with the inputs that keep them apart.

    Where it costs nothing, a product's input is scaled channel by channel, and its weights
    inversely. Otherwise a few large channels would leave the others only a few of int8's steps.
    Neurons that never fire are left out.
    """

    def __init__(
        self,
        graph: Graph,
        weights: Mapping[str, Array],
        config: dict[str, Any],
        calibration: Calibration,
    ) -> None:
        sizes = config["encoder_config"]
        if sizes["attention_bias"] or sizes["convolution_bias"] or sizes["scale_input"]:
            raise ValueError("only the architecture of parakeet-tdt-0.6b-v3 is supported")
        self.graph, self.weights, self.calibration = graph, weights, calibration
        self.width, self.heads = sizes["hidden_size"], sizes["num_attention_heads"]
        self.positions = positions(self.width).astype(np.float32)
        self.add_clip_inputs()

    def add_clip_inputs(self) -> None:
        """Attention's scores get a mask, and a convolution gets gaps between the clips."""
        self.mask = self.graph.input("mask", ["time", "time"])
        self.spread = self.graph.input("spread", ["gapped"], int)  # the row for each place
        self.kept = self.graph.input("kept", ["gapped", 1])  # 0 in a gap
        self.places = self.graph.input("places", ["time"], int)  # the place of each row

    def masked(self, scores: Value) -> Value:
        return scores + self.mask

    def with_gaps(self, rows: Value) -> Value:
        return rows.op("Gather", self.spread) * self.kept

    def without_gaps(self, rows: Value) -> Value:
        return rows.op("Gather", self.places)

    def first(self, subsampled: Value) -> Value:
        return self.linear(subsampled, "encoder.subsampling.linear")

    def layer(self, x: Value, index: int) -> Value:
        layer = f"encoder.layers.{index}"
        x += self.feed_forward(x, f"{layer}.norm_feed_forward1", f"{layer}.feed_forward1")
        x += self.attention(x, f"{layer}.norm_self_att", f"{layer}.self_attn")
        x += self.convolution(x, f"{layer}.norm_conv", f"{layer}.conv")
        x += self.feed_forward(x, f"{layer}.norm_feed_forward2", f"{layer}.feed_forward2")
        return self.norm(x, f"{layer}.norm_out", np.ones(1))

    def last(self, x: Value) -> Value:
        return self.linear(x, "encoder_projector")

    def matrix(self, name: str) -> Array:
        weight = self.weights[f"{name}.weight"]
        return weight.reshape(len(weight), -1)

    def scales(self, name: str) -> Array:
        return self.calibration.scales.get(name, np.ones(1)).astype(np.float32)

    def product(self, x: Value, name: str, matrix: Array, bias: Array | None = None) -> Value:
        """`x` has the scales of `name`."""
        return self.graph.dense(x, matrix / self.scales(name), bias)

    def linear(self, x: Value, name: str) -> Value:
        return self.product(x, name, self.matrix(name), self.weights.get(f"{name}.bias"))

    def norm(self, x: Value, name: str, scales: Array) -> Value:
        gain, bias = (self.weights[f"{name}.{part}"] * scales for part in ("weight", "bias"))
        return x.op("LayerNormalization", gain, bias)

    def feed_forward(self, x: Value, norm: str, name: str) -> Value:
        first, second = f"{name}.linear1", f"{name}.linear2"
        firing = self.calibration.firing.get(second, slice(None))
        x = self.product(self.norm(x, norm, self.scales(first)), first, self.matrix(first)[firing])
        return self.product(_silu(x), second, 0.5 * self.matrix(second)[:, firing])

    def attention(self, x: Value, norm: str, name: str) -> Value:
        size, first, last = self.width // self.heads, f"{name}.q_proj", f"{name}.o_proj"
        x = self.norm(x, norm, self.scales(first))

        def heads(part: str, gain: Any, bias: Array | None = None) -> Value:
            rows = self.product(x, first, self.matrix(f"{name}.{part}_proj") * gain, bias)
            return rows.reshape(0, self.heads, size).transpose(1, 0, 2)

        for_content, for_distance = (self.weights[f"{name}.bias_{p}"] * size**-0.5 for p in "uv")
        queries = heads("q", size**-0.5, for_content.ravel())
        keys, values = heads("k", 1), heads("v", self.scales(last)[:, None])
        # The keys of relative positions do not depend on the audio, so they are constants.
        table = self.matrix(f"{name}.relative_k_proj") @ self.positions.T
        every, length = self.graph.constant(table.reshape(self.heads, size, -1)), x.size(0)
        distances = every.slice(2, length * -1 + MAX_FRAMES, length + (MAX_FRAMES - 1))
        by_distance = (queries + (for_distance - for_content)[:, None]) @ distances
        scores = queries @ keys.transpose(0, 2, 1) + self.by_position(by_distance, length)
        mixed = self.masked(scores).op("Softmax") @ values
        return self.product(mixed.transpose(1, 0, 2).reshape(0, -1), last, self.matrix(last))

    def by_position(self, by_distance: Value, length: Value) -> Value:
        """Row i's scores for the T keys start at column T - 1 - i of its 2T - 1 distances.

        Read flat from T - 1 on, in rows of 2T - 2, they start at column 0.
        """
        first = length - 1
        flat = by_distance.reshape(0, -1).slice(1, first, first + length * first * 2)
        shape = self.graph.op("Concat", [self.heads], length, [-1], axis=0)
        return flat.op("Reshape", shape).slice(2, [0], length)

    def convolution(self, x: Value, norm: str, name: str) -> Value:
        weights, first = self.weights, f"{name}.pointwise_conv1"
        x = self.norm(x, norm, self.scales(first))
        signal, gate = (self.product(x, first, half) for half in np.split(self.matrix(first), 2))
        # Batch normalization is folded into the depthwise convolution.
        deviation = np.sqrt(weights[f"{name}.norm.running_var"] + BATCH_NORM_EPSILON)
        gain = weights[f"{name}.norm.weight"] / deviation
        bias = weights[f"{name}.norm.bias"] - gain * weights[f"{name}.norm.running_mean"]
        kernel = (weights[f"{name}.depthwise_conv.weight"] * gain[:, None, None])[:, None]
        gapped = self.with_gaps(signal * gate.op("Sigmoid"))
        # ONNX Runtime's quick depthwise kernel is for images, so time is an image's width.
        image = gapped.reshape(1, 1, -1, self.width).transpose(0, 3, 1, 2)
        padding = [0, kernel.shape[-1] // 2] * 2
        image = image.op("Conv", kernel, bias, group=self.width, pads=padding)
        rows = self.without_gaps(image.transpose(0, 2, 3, 1).reshape(-1, self.width))
        return self.linear(_silu(rows), f"{name}.pointwise_conv2")


def _silu(x: Value) -> Value:
    return x * x.op("Sigmoid")
