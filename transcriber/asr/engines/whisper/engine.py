"""The default engine: faster-whisper's models, features and tokenizer, greedy and batched."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Protocol

import numpy as np
import tokenizers
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens

from transcriber import progress
from transcriber.asr.engine import Heard
from transcriber.audio import RATE, Samples
from transcriber.errors import ModelError
from transcriber.models import store
from transcriber.models.devices import in_parallel, openvino_core
from transcriber.settings import Settings
from transcriber.transcript import Word

WINDOW_SECONDS = 30
FRAME_RATE = 50  # of the encoder's output
MAX_TOKENS = 448
_VOCABULARY_TOKENS = 150
_PROBE_FRAMES, _MOST_PROBES = 3 * FRAME_RATE, 7
_DOUBTFUL, _BEYOND_DOUBT = 0.7, 0.97  # odds; a clip in two languages stays under about 0.9
_FILES = ["*.json", "vocabulary.txt", "model.bin", "model.safetensors", "model-*.safetensors"]

Probes = Sequence[tuple[int, int] | None]  # a span of frames for each clip that is in question


@dataclass(frozen=True)
class Decoded:
    tokens: list[int]
    frames: list[int]  # where each token starts, and where the last one ends
    log_probability: float  # mean of the tokens'
    no_speech: float


class Runner(Protocol):
    """Runs the networks. It holds the batch that was encoded last."""

    batch_size: int
    mel_bands: int

    def encode(self, features: Sequence[Samples]) -> None: ...

    def detect_languages(self, spans: Probes | None) -> Samples:
        """For each clip, the odds of each language, judged by its probe or, with none, whole."""
        ...

    def decode(self, prompts: list[list[int]], frames: list[int]) -> list[Decoded]: ...


def fetch(source: str, settings: Settings) -> Path:
    precision = "int8" if (settings.compute_type or "int8").startswith("int8") else "float16"
    local = store.local_model(source, settings.models_dir)
    if local and (local / "model.bin").exists():
        return local

    def make(target: Path) -> None:
        from transcriber.asr.engines.whisper.convert import convert

        folder = local or store.snapshot(source, _FILES, settings.models_dir)
        if (folder / "model.bin").exists():
            return store.link_files(folder, target)
        if not any(folder.glob("model*.safetensors")):
            raise ModelError(f"{source} holds neither safetensors nor a CTranslate2 model")
        progress.report(f"converting {Path(source).name}", 0)
        with store.loading(folder):
            return convert(folder, target, precision)

    if local:  # a checkpoint on disk can be trained further
        newest = max((path.stat().st_mtime_ns for path in local.glob("*.safetensors")), default=0)
        return store.cached(f"{local.name}-{newest}-{precision}", make)
    return store.cached(f"{source}-{precision}", make)


def load(source: str, folder: Path, device: str, settings: Settings) -> "Whisper":
    return Whisper(folder, device, settings)


class Whisper:
    has_word_times = True
    takes_vocabulary = True
    clip_seconds: float = WINDOW_SECONDS

    def __init__(self, folder: Path, device: str, settings: Settings) -> None:
        self.device, self.threads = device, settings.threads
        self.vocabulary = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer = tokenizer = Tokenizer(self.vocabulary, multilingual=False)
        self.multilingual = tokenizer.eot == 50257  # English-only vocabularies end one earlier
        language_ids = range(tokenizer.sot + 1, tokenizer.translate)
        self.codes = [str(self.vocabulary.id_to_token(token))[2:-2] for token in language_ids]
        self.languages: frozenset[str] | None = frozenset(
            self.codes if self.multilingual else ["en"]
        )
        self.context = []
        if settings.vocabulary:
            terms = tokenizer.encode(f" {', '.join(settings.vocabulary)}.")
            if len(terms) > _VOCABULARY_TOKENS:
                raise ModelError(
                    f"the vocabulary takes {len(terms)} tokens, and Whisper has room for "
                    f"{_VOCABULARY_TOKENS}: keep the terms that matter most"
                )
            self.context = [tokenizer.sot_prev, *terms]
        self.runner = self._runner(folder, settings)
        self.batch_size = self.runner.batch_size
        self.extractor = FeatureExtractor(self.runner.mel_bands)

    def _runner(self, folder: Path, settings: Settings) -> Runner:
        suppressed = list(get_suppressed_tokens(self.tokenizer, [-1]))
        if self.device == "cpu" and settings.compute_type in (None, "int8") and openvino_core():
            from transcriber.asr.engines.whisper.openvino_runner import OpenVinoRunner

            with suppress(RuntimeError):  # OpenVINO has no kernels for this CPU
                return OpenVinoRunner(folder, self.tokenizer, suppressed, settings.threads)
        from transcriber.asr.engines.whisper.ctranslate2_runner import CTranslate2Runner

        return CTranslate2Runner(folder, self.tokenizer, suppressed, self.device, settings)

    def hear(
        self, clips: Sequence[Samples], languages: Sequence[str | None], biased: bool
    ) -> list[Heard]:
        self.runner.encode(list(in_parallel(self._features, clips, self.threads)))
        frames = [max(4, len(clip) * FRAME_RATE // RATE) for clip in clips]
        guesses = [Heard([], language or "en") for language in languages]
        if self.multilingual and None in languages:
            detected = zip(languages, guesses, self._detect(frames), strict=True)
            guesses = [given if language else found for language, given, found in detected]
        prompts = [self.context * biased + self._prompt(guess.language) for guess in guesses]
        return [
            Heard(
                self._pieces(decoded),
                guess.language,
                guess.odds,
                decoded.log_probability,
                not_speech=decoded.no_speech > 0.6 and decoded.log_probability < -1,
            )
            for guess, decoded in zip(guesses, self.runner.decode(prompts, frames), strict=True)
        ]

    def _features(self, clip: Samples) -> Samples:
        padded = np.zeros(WINDOW_SECONDS * RATE, np.float32)
        padded[: len(clip)] = clip[: len(padded)]
        return np.ascontiguousarray(self.extractor(padded, padding=0), np.float32)

    def _detect(self, frames: list[int]) -> list[Heard]:
        """Whisper names one language for a clip and translates the rest, so probe its parts too."""
        whole = self.runner.detect_languages(None)
        spans = [
            _probe_spans(length) if odds.max() < _BEYOND_DOUBT else []
            for length, odds in zip(frames, whole, strict=True)
        ]
        probes = [self.runner.detect_languages(one_each) for one_each in zip_longest(*spans)]
        guesses = []
        for clip, own in enumerate(spans):
            views = np.array([whole[clip], *(probe[clip] for probe in probes[: len(own)])])
            best = (views[0] if views[0].max() > _DOUBTFUL else views.mean(axis=0)).argmax()
            odds = dict(zip(self.codes, views.max(axis=0).tolist(), strict=True))
            guesses.append(Heard([], self.codes[best], odds))
        return guesses

    def _prompt(self, language: str | None) -> list[int]:
        tokenizer = self.tokenizer
        task = [self.vocabulary.token_to_id(f"<|{language}|>"), tokenizer.transcribe]
        return [tokenizer.sot, *task * self.multilingual, tokenizer.no_timestamps]

    def _pieces(self, decoded: Decoded) -> list[Word]:
        """A token can be part of a character, so tokens are gathered until they decode."""
        pieces, first = [], 0
        for end in range(1, len(decoded.tokens) + 1):
            text = self.tokenizer.decode(decoded.tokens[first:end])
            if not text.endswith("\ufffd") or end - first >= 8:
                start, stop = (decoded.frames[index] / FRAME_RATE for index in (first, end))
                pieces.append(Word(text, start, stop))
                first = end
        return pieces


def _probe_spans(frames: int) -> list[tuple[int, int]]:
    count = min(max(1, round(frames / _PROBE_FRAMES)), _MOST_PROBES)
    return [(part * frames // count, (part + 1) * frames // count) for part in range(count)]


def token_limit(prompt: list[int], frames: int) -> int:
    """More tokens than any language needs for a clip of this length; a loop stops here."""
    return min(MAX_TOKENS - len(prompt) - 1, 224, 24 + 20 * frames // FRAME_RATE)
