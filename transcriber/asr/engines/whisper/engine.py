"""Whisper with faster-whisper's models, features and tokenizer, greedy and batched."""

from collections.abc import Sequence
from functools import partial
from itertools import zip_longest
from pathlib import Path
from statistics import fmean

import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens

from transcriber import progress
from transcriber.arrays import Array
from transcriber.asr.engines.base import EngineResult
from transcriber.asr.engines.whisper.defaults import load_tokenizer
from transcriber.asr.engines.whisper.runner import FRAME_RATE, WINDOW_SECONDS, Decoded, Runner
from transcriber.audio import RATE, Samples
from transcriber.errors import ModelError
from transcriber.models import store
from transcriber.models.devices import in_parallel
from transcriber.settings import Settings
from transcriber.transcript import Word

_FILES = ["*.json", "vocabulary.txt", "model.bin", "model.safetensors", "model-*.safetensors"]
_VOCABULARY_TOKENS = 150  # of the 448 in Whisper's context; a clip's text needs the rest

# Tuned values.
_PROBE_FRAMES, _MOST_PROBES = 3 * FRAME_RATE, 7  # parts of a clip whose language is judged apart
_PROBE_BELOW = 0.97  # language probability; a clip in two languages stays under about 0.9
_AVERAGE_PROBES_BELOW = 0.7  # language probability at which the whole clip no longer decides

_Guess = tuple[str, dict[str, float]]  # a language, and each one's highest probability


def fetch(source: str, device: str, settings: Settings) -> Path:
    precision = "int8" if (settings.compute_type or "int8").startswith("int8") else "float16"
    local = store.local_model(source, settings.models_dir)
    if local and (local / "model.bin").exists():
        return local

    def make(target: Path) -> None:
        from transcriber.asr.engines.whisper.convert import convert

        with store.files_of(source, _FILES, settings.models_dir) as folder:
            if (folder / "model.bin").exists():
                return store.move_files(folder, target)
            if not any(folder.glob("model*.safetensors")):
                raise ModelError(f"{source} holds neither safetensors nor a CTranslate2 model")
            progress.report(f"converting {Path(source).name}", 0)
            with store.loading(folder):
                return convert(folder, target, precision, settings.models_dir)

    return store.cached(store.key(source, precision, settings.models_dir), make)


def load(source: str, folder: Path, device: str, settings: Settings) -> Whisper:
    return Whisper(folder, device, settings)


class Whisper:
    """A CTranslate2 Whisper model."""

    has_word_times = True
    clip_seconds: float = WINDOW_SECONDS

    def __init__(self, folder: Path, device: str, settings: Settings) -> None:
        self.threads = settings.threads
        self.vocabulary = load_tokenizer(folder, settings.models_dir)
        self.tokenizer = tokenizer = Tokenizer(self.vocabulary, multilingual=False)
        self.multilingual = tokenizer.eot == 50257  # English-only vocabularies end one earlier
        language_ids = range(tokenizer.sot + 1, tokenizer.translate)
        self.codes = [str(self.vocabulary.id_to_token(token))[2:-2] for token in language_ids]
        self.languages: frozenset[str] | None = frozenset(
            self.codes if self.multilingual else ["en"]
        )
        self.context: list[int] = []
        self.ignored_terms: Sequence[str] = settings.vocabulary
        for count in range(1, len(settings.vocabulary) + 1):
            terms = tokenizer.encode(f" {', '.join(settings.vocabulary[:count])}.")
            if len(terms) > _VOCABULARY_TOKENS:
                break
            self.context, self.ignored_terms = (
                [tokenizer.sot_prev, *terms],
                settings.vocabulary[count:],
            )
        self.runner = self._runner(folder, device, settings)
        self.batch_size = self.runner.batch_size
        self.extractor = FeatureExtractor(self.runner.mel_bands)

    def _runner(self, folder: Path, device: str, settings: Settings) -> Runner:
        suppressed = list(get_suppressed_tokens(self.tokenizer, [-1]))
        if device == "cpu" and settings.compute_type in (None, "int8"):
            from transcriber.asr.engines.whisper.onnx_runner import OnnxRunner

            return OnnxRunner(folder, self.tokenizer, suppressed, settings.threads)
        from transcriber.asr.engines.whisper.ctranslate2_runner import CTranslate2Runner

        return CTranslate2Runner(folder, self.tokenizer, suppressed, device, settings)

    def recognize(
        self, clips: Sequence[Samples], languages: Sequence[str | None], use_vocabulary: bool
    ) -> list[EngineResult]:
        self.runner.encode(list(in_parallel(self._features, clips, self.threads)))
        frames = [max(4, len(clip) * FRAME_RATE // RATE) for clip in clips]
        guesses: list[_Guess] = [(language or "en", {}) for language in languages]
        if self.multilingual and None in languages:
            detected = zip(languages, guesses, self._detect(frames), strict=True)
            guesses = [given if language else found for language, given, found in detected]
        prompts = [self.context * use_vocabulary + self._prompt(code) for code, _ in guesses]
        return list(map(self._result, self.runner.decode(prompts, frames), guesses, strict=True))

    def identify(self, clips: Sequence[Samples]) -> list[dict[str, float]]:
        """Each language's probability in up to `batch_size` clips. Short clips cost less."""
        seconds = min(max(map(len, clips)) // RATE + 1, WINDOW_SECONDS)
        features = partial(
            self._features, seconds=seconds if self.runner.takes_short_windows else WINDOW_SECONDS
        )
        self.runner.encode(list(in_parallel(features, clips, self.threads)))
        rows = self.runner.detect_languages(None).tolist()
        return [dict(zip(self.codes, row, strict=True)) for row in rows]

    def _features(self, clip: Samples, seconds: int = WINDOW_SECONDS) -> Array:
        padded = np.zeros(seconds * RATE, np.float32)
        padded[: len(clip)] = clip[: len(padded)]
        return np.ascontiguousarray(self.extractor(padded, padding=0), np.float32)

    def _detect(self, frames: list[int]) -> list[_Guess]:
        """Whisper names one language for a clip and translates the rest, so probe its parts too."""
        whole = self.runner.detect_languages(None)
        spans = [
            _probe_spans(length) if probabilities.max() < _PROBE_BELOW else []
            for length, probabilities in zip(frames, whole, strict=True)
        ]
        probes = [self.runner.detect_languages(one_each) for one_each in zip_longest(*spans)]
        guesses = []
        for clip, own in enumerate(spans):
            views = np.array([whole[clip], *(probe[clip] for probe in probes[: len(own)])])
            decisive = views[0] if views[0].max() > _AVERAGE_PROBES_BELOW else views.mean(axis=0)
            highest = dict(zip(self.codes, views.max(axis=0).tolist(), strict=True))
            guesses.append((self.codes[decisive.argmax()], highest))
        return guesses

    def _prompt(self, language: str | None) -> list[int]:
        tokenizer = self.tokenizer
        task = [self.vocabulary.token_to_id(f"<|{language}|>"), tokenizer.transcribe]
        return [tokenizer.sot, *task * self.multilingual, tokenizer.no_timestamps]

    def _result(self, decoded: Decoded, guess: _Guess) -> EngineResult:
        """A token can be part of a character, so tokens are gathered until they decode."""
        tokens, first = [], 0
        for end in range(1, len(decoded.tokens) + 1):
            text = self.tokenizer.decode(decoded.tokens[first:end])
            if not text.endswith("\ufffd") or end - first >= 8:
                start, stop = (decoded.frames[index] / FRAME_RATE for index in (first, end))
                tokens.append(Word(text, start, stop, sum(decoded.log_probabilities[first:end])))
                first = end
        # Whisper's own rule for a window without speech.
        not_speech = decoded.no_speech > 0.6 and fmean(decoded.log_probabilities or [-9]) < -1
        return EngineResult(tokens, *guess, not_speech)


def _probe_spans(frames: int) -> list[tuple[int, int]]:
    count = min(max(1, round(frames / _PROBE_FRAMES)), _MOST_PROBES)
    return [(part * frames // count, (part + 1) * frames // count) for part in range(count)]
