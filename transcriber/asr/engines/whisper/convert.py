"""Turn a Whisper checkpoint in safetensors into a CTranslate2 folder, without torch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec

from transcriber.asr.engines.whisper.defaults import alignment_heads, load_tokenizer
from transcriber.models.checkpoint import Checkpoint

SECONDS_PER_TIME_TOKEN = 0.02


class _Checkpoint(Checkpoint):
    """Copies tensors into a CTranslate2 specification."""

    def linear(self, spec: Any, *names: str) -> None:
        weights = [self[f"{name}.weight"] for name in names]
        spec.weight = np.concatenate(weights)
        spec.bias = np.concatenate(
            [
                self[f"{name}.bias"] if f"{name}.bias" in self else 0 * weight[:, 0]
                for name, weight in zip(names, weights, strict=True)
            ]
        )

    def norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self[f"{name}.weight"], self[f"{name}.bias"]

    def attention(self, spec: Any, name: str, *fused: str) -> None:
        for linear, parts in zip(spec.linear, (*fused, "out"), strict=True):
            self.linear(linear, *(f"{name}.{part}_proj" for part in parts.split()))
        self.norm(spec.layer_norm, f"{name}_layer_norm")

    def stack(self, spec: Any, name: str) -> None:
        spec.position_encodings.encodings = self[f"{name}.embed_positions.weight"]
        self.norm(spec.layer_norm, f"{name}.layer_norm")
        for index, layer in enumerate(spec.layer):
            prefix = f"{name}.layers.{index}"
            self.attention(layer.self_attention, f"{prefix}.self_attn", "q k v")
            if name == "decoder":
                self.attention(layer.attention, f"{prefix}.encoder_attn", "q", "k v")
            self.norm(layer.ffn.layer_norm, f"{prefix}.final_layer_norm")
            self.linear(layer.ffn.linear_0, f"{prefix}.fc1")
            self.linear(layer.ffn.linear_1, f"{prefix}.fc2")


def convert(source: Path, target: Path, precision: str, models_dir: Path | None) -> None:
    """Write the model into the existing folder `target`, with `int8` or `float16` weights."""
    config = json.loads((source / "config.json").read_bytes())
    if (generation := source / "generation_config.json").exists():
        config |= json.loads(generation.read_bytes())
    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    spec = WhisperSpec(config["encoder_layers"], config["encoder_attention_heads"], layers, heads)

    checkpoint = _Checkpoint(source)
    checkpoint.stack(spec.encoder, "encoder")
    checkpoint.stack(spec.decoder, "decoder")
    checkpoint.linear(spec.encoder.conv1, "encoder.conv1")
    checkpoint.linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = embeddings = checkpoint["decoder.embed_tokens.weight"]
    # Read again if it is tied to the embeddings, because quantizing writes to the array.
    untied = "proj_out.weight" in checkpoint
    spec.decoder.projection.weight = checkpoint[
        "proj_out.weight" if untied else "decoder.embed_tokens.weight"
    ]

    tokenizer = load_tokenizer(source, models_dir)
    ids = tokenizer.get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)
    tokens += [
        f"<|{i * SECONDS_PER_TIME_TOKEN:.2f}|>" for i in range(len(embeddings) - len(tokens))
    ]
    spec.register_vocabulary(tokens)
    spec.config.suppress_ids = config.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = config.get("begin_suppress_tokens") or []
    spec.config.lang_ids = list(range(ids["<|startoftranscript|>"] + 1, ids["<|translate|>"]))
    spec.config.alignment_heads = alignment_heads(
        config.get("alignment_heads") or [], layers, heads
    )

    spec.validate()
    spec.optimize(quantization="int8_float32" if precision == "int8" else precision)
    spec.save(str(target))
    tokenizer.save(str(target / "tokenizer.json"))
    bands = checkpoint["encoder.conv1.weight"].shape[1]  # faster-whisper reads it from this file
    (target / "preprocessor_config.json").write_text(json.dumps({"feature_size": bands}))
