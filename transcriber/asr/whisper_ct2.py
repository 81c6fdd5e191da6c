"""Whisper on CTranslate2: for GPUs, other precisions, and CPUs that OpenVINO does not suit."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np

from transcriber.asr.whisper import MAX_TOKENS, Decoded
from transcriber.audio import Samples
from transcriber.settings import Settings

_BEYOND_DOUBT = 0.95


class CTranslate2Runner:
    def __init__(
        self, folder: Path, tokenizer: Any, suppressed: list[int], device: str, settings: Settings
    ) -> None:
        self.model = ctranslate2.models.Whisper(
            str(folder),
            device=device,
            compute_type=settings.compute_type or "int8",
            intra_threads=settings.threads,
        )
        self.tokenizer, self.suppressed = tokenizer, suppressed
        self.mel_bands: int = self.model.n_mels
        # A batch cannot be interrupted or report progress, so on a CPU it is kept short.
        self.batch_size = 4 if device == "cpu" else 8

    def encode(self, features: Sequence[Samples]) -> None:
        self.encoded = self.model.encode(ctranslate2.StorageView.from_array(np.stack(features)))

    def detect_languages(self, spans: Sequence[tuple[int, int]] | None) -> Samples:
        if spans is None:
            self.odds = self._detect(self.encoded)
            return self.odds
        # A probe costs as much as a dozen tokens here, so clips that leave no doubt are spared.
        odds, doubtful = self.odds.copy(), np.flatnonzero(self.odds.max(axis=1) < _BEYOND_DOUBT)
        if len(doubtful):
            on_cpu = self.encoded.to_device(ctranslate2.Device.cpu).to(ctranslate2.DataType.float32)
            states = np.asarray(on_cpu)
            # Repeating a span to the full length is the same as attending to it alone.
            parts = [np.resize(states[i, slice(*spans[i])], states[i].shape) for i in doubtful]
            odds[doubtful] = self._detect(ctranslate2.StorageView.from_array(np.stack(parts)))
        return odds

    def _detect(self, encoded: Any) -> Samples:
        token_id = self.tokenizer.tokenizer.token_to_id
        results = self.model.detect_language(encoded)
        return np.array([[p for _, p in sorted(r, key=lambda x: token_id(x[0]))] for r in results])

    def decode(self, prompts: list[list[int]], frames: list[int]) -> list[Decoded]:
        results = self.model.generate(
            self.encoded,
            prompts,
            beam_size=1,
            max_length=MAX_TOKENS,
            suppress_tokens=self.suppressed,
            return_scores=True,
            return_no_speech_prob=True,
        )
        texts = [[t for t in r.sequences_ids[0] if t < self.tokenizer.eot] for r in results]
        start = prompts[0][prompts[0].index(self.tokenizer.sot) : -1]
        alignments = self.model.align(self.encoded, start, texts, [2 * count for count in frames])
        decoded = []
        for result, tokens, aligned in zip(results, texts, alignments, strict=True):
            starts = dict(reversed(aligned.alignments))  # each token's first frame
            times = [starts.get(index, 0) for index in range(len(tokens) + 1)]
            decoded.append(Decoded(tokens, times, result.scores[0], result.no_speech_prob))
        return decoded
