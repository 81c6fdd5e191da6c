"""Parakeet in the layouts that onnx-asr and sherpa-onnx load, for timing them on the same weights.

The graphs are the product's own, in fp32. The int8 ones come from ONNX Runtime's
`quantize_dynamic`, with signed 7-bit weights, its quickest setting that cannot saturate.
"""

import json
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto
from onnxruntime.quantization import quantize_dynamic
from tokenizers import Tokenizer

from transcriber.asr.engines.parakeet import convert, engine
from transcriber.models import store
from transcriber.models.catalogue import PARAKEET_REPO
from transcriber.models.checkpoint import Checkpoint
from transcriber.models.graph import Graph, Value


def peer_models(models_dir: Path | None) -> Path:
    def make(target: Path) -> None:
        with store.files_of(PARAKEET_REPO, engine.FILES, models_dir) as source:
            _export(source, target)

    return store.cached("benchmark-parakeet", make)


def _export(source: Path, target: Path) -> None:
    config, weights = json.loads((source / "config.json").read_bytes()), Checkpoint(source)
    width, layers = config["decoder_hidden_size"], config["num_decoder_layers"]

    graph = Graph(target / "encoder-model.onnx", quantized=False)
    features = graph.input("audio_signal", [1, 128, "time"]).op("Squeeze", [0]).transpose(1, 0)
    graph.input("length", [1], np.int64)
    subsampled = convert.Subsampling(graph, weights, config)(features)
    frames = convert.Encoder(graph, weights, config)(subsampled)
    graph.save(outputs=frames.transpose(1, 0).op("Unsqueeze", [0]), encoded_lengths=frames.size(0))

    def predict(decoder: convert.Decoder) -> tuple[Value, dict[str, Value]]:
        graph = decoder.graph
        tokens = graph.input("targets", [1, 1], np.int32).reshape(1)
        graph.input("target_length", [1], np.int32)
        halves = [graph.input(f"input_states_{half}", [layers, 1, width]) for half in (1, 2)]
        states = graph.op("Concat", *halves, axis=0).reshape(-1, width).split(0, 2 * layers)
        prediction, states = decoder.predict(tokens, states)
        first, second = graph.op("Concat", *states, axis=0).reshape(-1, 1, width).split(0, 2)
        return prediction, {"output_states_1": first, "output_states_2": second}

    def new_decoder(name: str) -> convert.Decoder:
        return convert.Decoder(Graph(target / f"{name}.onnx", quantized=False), weights, config)

    def frame(decoder: convert.Decoder, name: str) -> Value:
        return decoder.graph.input(name, [1, width, 1]).reshape(1, width)

    both = new_decoder("decoder_joint-model")
    prediction, states = predict(both)
    both.graph.save(outputs=both.join(frame(both, "encoder_outputs"), prediction), **states)

    decoder = new_decoder("decoder")
    prediction, states = predict(decoder)
    lengths = prediction.size(0).op("Cast", to=TensorProto.INT32)
    decoder.graph.save(outputs=prediction.reshape(1, width, 1), lengths=lengths, **states)

    joiner = new_decoder("joiner")
    logits = joiner.join(frame(joiner, "encoder_outputs"), frame(joiner, "decoder_outputs"))
    joiner.graph.save(outputs=logits.reshape(1, 1, 1, -1))

    metadata = {  # what sherpa-onnx reads from the encoder
        "vocab_size": config["blank_token_id"],
        "normalize_type": "per_feature",
        "pred_rnn_layers": layers,
        "pred_hidden": width,
        "subsampling_factor": convert.SUBSAMPLING,
        "feat_dim": 128,
        "url": PARAKEET_REPO,
    }
    for path in list(target.glob("*.onnx")):
        int8 = path.with_suffix(".int8.onnx")
        options = {"op_types_to_quantize": ["MatMul"], "per_channel": True, "reduce_range": True}
        quantize_dynamic(
            path, int8, extra_options={"DefaultTensorType": TensorProto.FLOAT}, **options
        )
        model = onnx.load(int8)
        onnx.helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
        onnx.save(model, int8)

    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    tokens = [*map(tokenizer.id_to_token, range(config["blank_token_id"])), "<blk>"]
    (target / "vocab.txt").write_text("".join(f"{t} {i}\n" for i, t in enumerate(tokens)), "utf-8")
    described = {"model_type": "nemo-conformer-tdt", "features_size": 128, "subsampling_factor": 8}
    (target / "config.json").write_text(json.dumps(described))
