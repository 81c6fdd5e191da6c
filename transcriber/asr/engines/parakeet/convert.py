"""Turn a Parakeet TDT checkpoint in safetensors into ONNX graphs, without torch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from transcriber import progress
from transcriber.models.checkpoint import Checkpoint
from transcriber.models.graph import Array, Graph, Value

SUBSAMPLING = 8  # feature frames for each of the encoder's
MAX_FRAMES = 376  # encoder outputs for the longest clip: 30 s at 80 ms, and one for rounding
_BATCH_NORM_EPSILON = 1e-5


def convert(source: Path, target: Path, quantized: bool) -> None:
    """Write the subsampling, encoder and decoder graphs into the existing folder `target`."""
    config, checkpoint = json.loads((source / "config.json").read_bytes()), Checkpoint(source)
    bands, channels = (
        config["encoder_config"][key] for key in ("num_mel_bins", "subsampling_conv_channels")
    )

    graph = Graph(target / "subsampling.onnx", quantized)
    features = graph.input("features", ["time", bands])
    graph.save(subsampled=Subsampling(graph, checkpoint, config)(features))

    graph = Graph(target / "encoder.onnx", quantized)
    subsampled = graph.input("subsampled", ["time", bands // SUBSAMPLING * channels])
    graph.save(frames=Encoder(graph, checkpoint, config)(subsampled))

    graph = Graph(target / "decoder.onnx", quantized)
    decoder, width = Decoder(graph, checkpoint, config), config["decoder_hidden_size"]
    frames, tokens = graph.input("frames", ["batch", width]), graph.input("tokens", ["batch"], int)
    parts = 2 * config["num_decoder_layers"]
    states = graph.input("states", ["batch", parts * width])
    prediction, next_states = decoder.predict(tokens, states.split(1, parts))
    logits, size = decoder.join(frames, prediction), config["vocab_size"]
    graph.save(
        log_probabilities=logits.slice(1, [0], [size]).op("LogSoftmax"),
        durations=logits.slice(1, [size], [size + len(config["durations"])]),
        next_states=graph.op("Concat", *next_states, axis=1),
    )
    for name in ("config.json", "tokenizer.json"):
        shutil.copyfile(source / name, target / name)


class _Network:
    def __init__(self, graph: Graph, checkpoint: Checkpoint, config: dict[str, Any]) -> None:
        self.graph, self.checkpoint, self.config = graph, checkpoint, config

    def bias(self, name: str) -> Array | None:
        return self.checkpoint.get(f"{name}.bias")

    def linear(self, x: Value, name: str) -> Value:
        weight = self.checkpoint[f"{name}.weight"]
        return self.graph.linear(x, weight.reshape(len(weight), -1), self.bias(name))


class Subsampling(_Network):
    """Log-mel features -> a row for every 80 ms. Its activations are large, so it runs apart."""

    def __call__(self, features: Value) -> Value:
        halving = {"strides": [2, 2], "pads": [1] * 4}
        channels = self.config["encoder_config"]["subsampling_conv_channels"]
        x = self.convolve(features.op("Unsqueeze", [0, 1]), 0, **halving).op("Relu")
        for index in (2, 5):
            x = self.convolve(x, index, group=channels, **halving)
            x = self.convolve(x, index + 1).op("Relu")
        return x.transpose(0, 2, 1, 3).op("Flatten", axis=2)

    def convolve(self, x: Value, index: int, **options: Any) -> Value:
        name = f"encoder.subsampling.layers.{index}"
        return x.op("Conv", self.checkpoint[f"{name}.weight"], self.bias(name), **options)


class Encoder(_Network):
    """The FastConformer, on one clip."""

    def __call__(self, subsampled: Value) -> Value:
        sizes = self.config["encoder_config"]
        if sizes["attention_bias"] or sizes["convolution_bias"] or sizes["scale_input"]:
            raise ValueError("only the architecture of parakeet-tdt-0.6b-v3 is supported")
        self.width, self.heads = sizes["hidden_size"], sizes["num_attention_heads"]
        distances = np.arange(MAX_FRAMES - 1, -MAX_FRAMES, -1)[:, None]
        angles = distances / 10_000 ** (np.arange(0, self.width, 2) / self.width)
        sinusoids = np.stack([np.sin(angles), np.cos(angles)], axis=-1)
        self.positions = sinusoids.reshape(-1, self.width).astype(np.float32)

        x = self.linear(subsampled, "encoder.subsampling.linear")
        self.length = x.size(0)
        for index in range(sizes["num_hidden_layers"]):
            progress.report("converting Parakeet", index / sizes["num_hidden_layers"])
            layer = f"encoder.layers.{index}"
            x += self.feed_forward(self.norm(x, f"{layer}.norm_feed_forward1"), layer, 1)
            x += self.attention(self.norm(x, f"{layer}.norm_self_att"), f"{layer}.self_attn")
            x += self.convolution(self.norm(x, f"{layer}.norm_conv"), f"{layer}.conv")
            x += self.feed_forward(self.norm(x, f"{layer}.norm_feed_forward2"), layer, 2)
            x = self.norm(x, f"{layer}.norm_out")
        return self.linear(x, "encoder_projector")

    def norm(self, x: Value, name: str) -> Value:
        return x.op("LayerNormalization", self.checkpoint[f"{name}.weight"], self.bias(name))

    def feed_forward(self, x: Value, layer: str, number: int) -> Value:
        name = f"{layer}.feed_forward{number}"
        hidden = _silu(self.linear(x, f"{name}.linear1"))
        return self.graph.linear(hidden, 0.5 * self.checkpoint[f"{name}.linear2.weight"])

    def attention(self, x: Value, name: str) -> Value:
        weights, size = self.checkpoint, self.width // self.heads
        projected = self.graph.products(x, *(weights[f"{name}.{p}_proj.weight"] for p in "qkv"))
        queries, keys, values = (
            part.reshape(0, self.heads, size).transpose(1, 0, 2) for part in projected
        )
        # The keys of relative positions do not depend on the audio, so they are constants.
        table = weights[f"{name}.relative_k_proj.weight"] @ self.positions.T * size**-0.5
        table = self.graph.constant(table.reshape(self.heads, size, -1))
        first, end = self.length * -1 + MAX_FRAMES, self.length + (MAX_FRAMES - 1)
        by_distance = (queries + weights[f"{name}.bias_v"][:, None]) @ table.slice(2, first, end)
        by_content = (queries + weights[f"{name}.bias_u"][:, None]) @ keys.transpose(0, 2, 1)
        scores = by_content * size**-0.5 + self.by_position(by_distance)
        mixed = (scores.op("Softmax") @ values).transpose(1, 0, 2).reshape(0, -1)
        return self.linear(mixed, f"{name}.o_proj")

    def by_position(self, by_distance: Value) -> Value:
        """Row i's scores for the T keys start at column T - 1 - i of its 2T - 1 distances.

        Read flat from T - 1 on, in rows of 2T - 2, they start at column 0.
        """
        first = self.length - 1
        flat = by_distance.reshape(0, -1).slice(1, first, first + self.length * first * 2)
        shape = self.graph.op("Concat", [self.heads], self.length, [-1], axis=0)
        return flat.op("Reshape", shape).slice(2, [0], self.length)

    def convolution(self, x: Value, name: str) -> Value:
        weights = self.checkpoint
        halves = np.split(weights[f"{name}.pointwise_conv1.weight"][..., 0], 2)
        signal, gate = self.graph.products(x, *halves)
        # Batch normalization is folded into the depthwise convolution.
        deviation = np.sqrt(weights[f"{name}.norm.running_var"] + _BATCH_NORM_EPSILON)
        gain = weights[f"{name}.norm.weight"] / deviation
        bias = weights[f"{name}.norm.bias"] - gain * weights[f"{name}.norm.running_mean"]
        kernel = (weights[f"{name}.depthwise_conv.weight"] * gain[:, None, None])[:, None]
        # ONNX Runtime's quick depthwise kernel is for images, so time is an image's width.
        image = (signal * gate.op("Sigmoid")).reshape(1, 1, -1, self.width).transpose(0, 3, 1, 2)
        padding = [0, kernel.shape[-1] // 2] * 2
        image = image.op("Conv", kernel, bias, group=self.width, pads=padding)
        rows = image.transpose(0, 2, 3, 1).reshape(-1, self.width)
        return self.linear(_silu(rows), f"{name}.pointwise_conv2")


class Decoder(_Network):
    """One step of the LSTM that predicts from the text, and of the joint network."""

    def predict(self, tokens: Value, states: list[Value]) -> tuple[Value, list[Value]]:
        """`states` has each layer's output, then each layer's cell."""
        x = self.graph.op("Gather", self.checkpoint["decoder.embedding.weight"], tokens)
        layers, outputs, cells = len(states) // 2, [], []
        for layer in range(layers):
            from_input, from_state = (
                self.graph.linear(
                    source,
                    self.checkpoint[f"decoder.lstm.weight_{kind}_l{layer}"],
                    self.checkpoint[f"decoder.lstm.bias_{kind}_l{layer}"],
                )
                for source, kind in ((x, "ih"), (states[layer], "hh"))
            )
            write, forget, candidate, output = (from_input + from_state).split(1, 4)
            kept = forget.op("Sigmoid") * states[layers + layer]
            cells.append(kept + write.op("Sigmoid") * candidate.op("Tanh"))
            outputs.append(x := output.op("Sigmoid") * cells[-1].op("Tanh"))
        return self.linear(x, "decoder.decoder_projector"), outputs + cells

    def join(self, frames: Value, prediction: Value) -> Value:
        """The logits of the tokens, then of the durations."""
        return self.linear((frames + prediction).op("Relu"), "joint.head")


def _silu(x: Value) -> Value:
    return x * x.op("Sigmoid")
