"""Parakeet in the layout that onnx-asr loads, for timing it on the same weights.

The graphs are the product's own in fp32, and go through ONNX Runtime's `quantize_dynamic`.
"""

import json
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto
from onnxruntime.quantization import QuantType, quantize_dynamic
from tokenizers import Tokenizer

from transcriber.asr.engines.parakeet import convert, engine
from transcriber.asr.engines.parakeet.calibration import Calibration
from transcriber.asr.engines.parakeet.conformer import Conformer
from transcriber.models import store
from transcriber.models.catalogue import PARAKEET_REPO
from transcriber.models.checkpoint import Checkpoint
from transcriber.models.graph import Graph, Value

_QUANTIZATIONS: dict[str, dict[str, Any]] = {
    # Every operator, as in the published exports. Convolutions take only unsigned weights.
    "usual": {"weight_type": QuantType.QUInt8},
    # Float convolutions, and signed 7-bit weights: the quickest setting that cannot saturate.
    # It also gets the product's calibration, and so has no silent neurons.
    "best": {"op_types_to_quantize": ["MatMul"], "per_channel": True, "reduce_range": True},
}


class OneClip(Conformer):
    """The whole encoder, for a single clip."""

    def __call__(self, subsampled: Value) -> Value:
        layers = sum(name.endswith("norm_out.weight") for name in self.weights)
        return self.last(reduce(self.layer, range(layers), self.first(subsampled)))

    def add_clip_inputs(self) -> None:
        pass

    def masked(self, scores: Value) -> Value:
        return scores

    def with_gaps(self, rows: Value) -> Value:
        return rows

    def without_gaps(self, rows: Value) -> Value:
        return rows


def peer_models(models_dir: Path | None) -> Path:
    def make(target: Path) -> None:
        with store.files_of(PARAKEET_REPO, engine.FILES, models_dir) as source:
            _export(source, target)

    return store.cached(f"benchmark-parakeet-{store.checksum(Path(__file__)):08x}", make)


def _quantize(path: Path, name: str) -> None:
    options = _QUANTIZATIONS[name] | {"extra_options": {"DefaultTensorType": TensorProto.FLOAT}}
    quantize_dynamic(path, path.with_suffix(f".{name}.onnx"), **options)


def _export(source: Path, target: Path) -> None:
    config, weights = json.loads((source / "config.json").read_bytes()), Checkpoint(source)
    width, layers = config["decoder_hidden_size"], config["num_decoder_layers"]

    for name, calibration in {"usual": Calibration(), "best": Calibration.of(weights)}.items():
        graph = Graph(target / "encoder-model.onnx", quantized=False)
        features = graph.input("audio_signal", [1, 128, "time"]).op("Squeeze", [0]).transpose(1, 0)
        graph.input("length", [1], np.int64)
        subsampled = convert.Subsampling(graph, weights, config)(features)
        frames = OneClip(graph, weights, config, calibration)(subsampled)
        outputs = frames.transpose(1, 0).op("Unsqueeze", [0])
        graph.save(outputs=outputs, encoded_lengths=frames.size(0))
        _quantize(graph.path, name)

    graph = Graph(target / "decoder_joint-model.onnx", quantized=False)
    decoder = convert.Decoder(graph, weights, config)
    tokens = graph.input("targets", [1, 1], np.int32).reshape(1)
    graph.input("target_length", [1], np.int32)
    halves = [graph.input(f"input_states_{half}", [layers, 1, width]) for half in (1, 2)]
    states = graph.op("Concat", *halves, axis=0).reshape(-1, width).split(0, 2 * layers)
    prediction, states = decoder.predict(tokens, states)
    first, second = graph.op("Concat", *states, axis=0).reshape(-1, 1, width).split(0, 2)
    frame = graph.input("encoder_outputs", [1, width, 1]).reshape(1, width)
    graph.save(
        outputs=decoder.join(frame, prediction), output_states_1=first, output_states_2=second
    )
    for name in _QUANTIZATIONS:
        _quantize(graph.path, name)
    for path in [*target.glob("*-model.onnx"), *target.glob("*.weights")]:
        path.unlink()

    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    texts = [*map(tokenizer.id_to_token, range(config["blank_token_id"])), "<blk>"]
    (target / "vocab.txt").write_text("".join(f"{t} {i}\n" for i, t in enumerate(texts)), "utf-8")
    described = {"model_type": "nemo-conformer-tdt", "features_size": 128, "subsampling_factor": 8}
    (target / "config.json").write_text(json.dumps(described))
