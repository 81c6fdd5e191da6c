"""Whisper on ONNX Runtime, with int8 products, for any CPU."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from transcriber.arrays import Array
from transcriber.asr.engines.whisper.runner import HEAD_SIZE, GreedyRunner
from transcriber.models import store
from transcriber.models.devices import onnx_session


def _write_graphs(folder: Path, target: Path) -> None:
    from transcriber.asr.engines.whisper.onnx_graphs import write_graphs  # slow to import

    write_graphs(folder, target)


class OnnxRunner(GreedyRunner):
    """Its graphs are written from the CTranslate2 model once, and kept in the cache."""

    batch_size = 8
    takes_short_windows = True

    def __init__(self, folder: Path, tokenizer: Any, suppressed: list[int], threads: int) -> None:
        super().__init__(tokenizer, suppressed, threads)
        key = store.key(str(folder.absolute()), "onnx", None)
        graphs = store.cached(key, partial(_write_graphs, folder))
        self.encoder = onnx_session(graphs / "encoder.onnx", "cpu", threads)
        self.decoder = onnx_session(graphs / "decoder.onnx", "cpu", threads)
        self.mel_bands: int = self.encoder.get_inputs()[0].shape[1]
        self.audio_names = [output.name for output in self.encoder.get_outputs()]
        self.past_names = [x.name for x in self.decoder.get_inputs() if x.name.startswith("past")]

    def encode(self, features: Sequence[Array]) -> None:
        self.size, self.frames, self.audio = len(features), features[0].shape[1] // 2, []
        for row, window in enumerate(features):
            outputs = self.encoder.run(None, {"features": window[None]})
            self.audio = self.audio or [np.empty((self.size, *x.shape), x.dtype) for x in outputs]
            for part, output in zip(self.audio, outputs, strict=True):
                part[row] = output

    def _reset(self) -> None:
        empty = np.zeros((*self.audio[0].shape[:2], 0, HEAD_SIZE), np.float32)
        self.past: list[Array] = [empty] * len(self.past_names)

    def _run(self, tokens: Array, causal_mask: Array, rows: list[int]) -> tuple[Array, Array]:
        past = self.past if len(rows) == len(self.past[0]) else [part[rows] for part in self.past]
        inputs = {
            "tokens": tokens,
            "positions": self.position + np.arange(tokens.shape[1], dtype=np.int64),
            "causal_mask": causal_mask,
            "audio_mask": self.audio_mask,
            **dict(zip(self.past_names, past, strict=True)),
            **{n: part[: len(rows)] for n, part in zip(self.audio_names, self.audio, strict=True)},
        }
        scores, attention, *self.past = self.decoder.run(None, inputs)
        return scores, attention
