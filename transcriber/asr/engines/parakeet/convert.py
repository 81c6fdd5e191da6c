"""Turn a Parakeet TDT checkpoint in safetensors into ONNX graphs, without torch."""

import json
import shutil
from collections.abc import Mapping
from itertools import batched
from pathlib import Path
from typing import Any

from transcriber import progress
from transcriber.arrays import Array
from transcriber.asr.engines.parakeet.calibration import Calibration
from transcriber.asr.engines.parakeet.conformer import Conformer
from transcriber.models.checkpoint import Checkpoint
from transcriber.models.graph import Graph, Value

VOICE_LAYERS = (4, 6)  # counted from 1; from the eighth on, the voice is lost
_STAGE_LAYERS = 6


def convert(source: Path, target: Path, quantized: bool) -> None:
    """Write the subsampling, encoder and decoder graphs into the existing folder `target`."""
    config, checkpoint = json.loads((source / "config.json").read_bytes()), Checkpoint(source)

    graph = Graph(target / "subsampling.onnx", quantized)
    features = graph.input("features", ["time", config["encoder_config"]["num_mel_bins"]])
    graph.save(subsampled=Subsampling(graph, checkpoint, config)(features))

    write_encoder(checkpoint, config, target, quantized)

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


def write_encoder(
    weights: Mapping[str, Array], config: dict[str, Any], target: Path, quantized: bool
) -> None:
    """In stages, which load in parallel. The first also gives the outputs of `VOICE_LAYERS`."""
    layers, calibration = config["encoder_config"]["num_hidden_layers"], Calibration.of(weights)
    for stage, indices in enumerate(batched(range(layers), _STAGE_LAYERS, strict=False)):
        graph = Graph(target / f"encoder{stage}.onnx", quantized)
        conformer, outputs = Conformer(graph, weights, config, calibration), []
        x = graph.input("rows", ["time", conformer.width if stage else "subsampled"])
        x = x if stage else conformer.first(x)
        for index in indices:
            progress.report("converting Parakeet", index / layers)
            outputs.append(x := conformer.layer(x, index))
        voices = {f"layer{n}": outputs[:n][-1] for n in VOICE_LAYERS if not stage}
        graph.save(next_rows=conformer.last(x) if indices[-1] == layers - 1 else x, **voices)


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
