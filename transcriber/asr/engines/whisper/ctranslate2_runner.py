"""Whisper on CTranslate2: for NVIDIA GPUs, and precisions other than int8."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np

from transcriber.arrays import Array
from transcriber.asr.engines.whisper.runner import MAX_TOKENS, Decoded, Probes
from transcriber.asr.engines.whisper.weights import read_weights, usable_heads
from transcriber.models.devices import runtime_threads
from transcriber.settings import Settings


class CTranslate2Runner:
    """Word times take a second pass of the decoder."""

    batch_size = 8
    takes_short_windows = False

    def __init__(
        self, folder: Path, tokenizer: Any, suppressed: list[int], device: str, settings: Settings
    ) -> None:
        self.model = ctranslate2.models.Whisper(
            str(folder),
            files=_corrected_files(folder),
            device=device,
            compute_type=settings.compute_type or ("int8" if device == "cpu" else "auto"),
            intra_threads=runtime_threads(settings.threads),
        )
        self.tokenizer, self.suppressed = tokenizer, suppressed
        self.mel_bands: int = self.model.n_mels

    def encode(self, features: Sequence[Array]) -> None:
        self.encoded = self.model.encode(ctranslate2.StorageView.from_array(np.stack(features)))

    def detect_languages(self, probes: Probes | None) -> Array:
        if probes is None:
            return self._detect(self.encoded)
        on_cpu = self.encoded.to_device(ctranslate2.Device.cpu).to(ctranslate2.DataType.float32)
        # Repeating a span to the full length is the same as attending to it alone.
        rows = zip(np.asarray(on_cpu), probes, strict=True)
        parts = [np.resize(row[slice(*span)], row.shape) for row, span in rows if span]
        found = self._detect(ctranslate2.StorageView.from_array(np.stack(parts)))
        probabilities = np.zeros((len(probes), found.shape[1]))
        probabilities[[span is not None for span in probes]] = found
        return probabilities

    def _detect(self, encoded: Any) -> Array:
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
        # One call aligns every clip in the same language, so there is a call for each language.
        starts = [tuple(prompt[prompt.index(self.tokenizer.sot) : -1]) for prompt in prompts]
        lengths = [2 * count for count in frames]
        by_start = {s: self.model.align(self.encoded, list(s), texts, lengths) for s in set(starts)}
        alignments = [by_start[start][index] for index, start in enumerate(starts)]
        decoded = []
        for result, tokens, aligned in zip(results, texts, alignments, strict=True):
            firsts = dict(reversed(aligned.alignments))  # each token's first frame
            times = [firsts.get(index, 0) for index in range(len(tokens) + 1)]
            scores = result.scores[:1] * len(tokens)  # it gives only their mean
            decoded.append(Decoded(tokens, times, scores, result.no_speech_prob))
        return decoded


def _corrected_files(folder: Path) -> dict[str, bytes] | None:
    """The model's files, if its config lists heads that would crash CTranslate2 or fill memory."""
    config = json.loads((folder / "config.json").read_bytes())
    heads = usable_heads(folder, read_weights(folder / "model.bin"))
    if heads == config.get("alignment_heads"):
        return None
    files = {p.name: p.read_bytes() for p in (folder / "model.bin", *folder.glob("vocabulary.*"))}
    return files | {"config.json": json.dumps(config | {"alignment_heads": heads}).encode()}
