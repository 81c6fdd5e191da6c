"""The openvino engine: openvino-genai's Whisper pipeline, on a CPU or an Intel GPU."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import openvino_genai

from transcriber.asr.engines.base import EngineResult
from transcriber.asr.words import spread
from transcriber.audio import RATE, Samples
from transcriber.errors import OptionError
from transcriber.models import store
from transcriber.models.devices import runtime_threads
from transcriber.settings import Settings
from transcriber.transcript import Word


def fetch(source: str, device: str, settings: Settings) -> Path:
    if settings.compute_type not in (None, "int8", "float32"):
        raise OptionError("engine=openvino runs at its export's precision; leave out compute_type")
    patterns = ["*.json", "openvino_*.xml", "openvino_*.bin"]
    return store.cached_download(source, source, patterns, settings.models_dir)


def load(source: str, folder: Path, device: str, settings: Settings) -> OpenVinoWhisper:
    return OpenVinoWhisper(folder, device, settings)


class OpenVinoWhisper:
    """An export of Whisper for openvino-genai."""

    ignored_terms: Sequence[str] = ()
    clip_seconds = 29.5  # a full window would be followed by a second, empty one
    batch_size = 1

    def __init__(self, folder: Path, device: str, settings: Settings) -> None:
        config = json.loads((folder / "generation_config.json").read_bytes())
        self.has_word_times = bool(config.get("alignment_heads"))
        self.multilingual = config.get("is_multilingual", True)
        tokens = config["lang_to_id"] if self.multilingual else ["<|en|>"]
        self.languages: frozenset[str] | None = frozenset(token[2:-2] for token in tokens)
        options: dict[str, object] = {}
        if device == "cpu":  # pinned, every worker process would sit on the same first cores
            options = {
                "INFERENCE_NUM_THREADS": runtime_threads(settings.threads),
                "ENABLE_CPU_PINNING": False,
            }
        if settings.compute_type == "float32":
            options["INFERENCE_PRECISION_HINT"] = "f32"
        self.pipeline = openvino_genai.WhisperPipeline(
            str(folder), device.upper(), word_timestamps=self.has_word_times, **options
        )
        self.hotwords = ", ".join(settings.vocabulary)

    def recognize(
        self, clips: Sequence[Samples], languages: Sequence[str | None], use_vocabulary: bool
    ) -> list[EngineResult]:
        return [
            self._recognize(clip, language, use_vocabulary)
            for clip, language in zip(clips, languages, strict=True)
        ]

    def _recognize(self, clip: Samples, language: str | None, use_vocabulary: bool) -> EngineResult:
        options: dict[str, object] = {"word_timestamps": self.has_word_times, "max_new_tokens": 224}
        if self.multilingual:
            options |= {"task": "transcribe"} | (
                {"language": f"<|{language}|>"} if language else {}
            )
        if self.hotwords and use_vocabulary:
            options["hotwords"] = self.hotwords
        result = self.pipeline.generate(np.pad(clip, (0, max(0, RATE - len(clip)))), **options)
        if self.has_word_times:
            tokens = [Word(word.word, word.start_ts, word.end_ts) for word in result.words or ()]
        else:
            tokens = spread(result.texts[0], len(clip) / RATE)
        return EngineResult(tokens, language or result.language or "en")
