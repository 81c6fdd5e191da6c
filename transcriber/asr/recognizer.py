"""The speech models that the options call for, as the pipeline sees them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from transcriber import progress
from transcriber.asr.auto import AutoRecognizer
from transcriber.asr.clips import Clip
from transcriber.asr.engines.base import Engine, LanguageIdentifier
from transcriber.asr.engines.registry import Model, choose_model, choose_parakeet
from transcriber.asr.gaps import with_missed_speech
from transcriber.asr.hesitations import with_native_hesitations
from transcriber.asr.languages.chooser import Probabilities
from transcriber.asr.languages.spelling import load_identifier
from transcriber.asr.recognition import Recognition, Speech, collect, of_channel, recognize
from transcriber.asr.scripts import in_one_script
from transcriber.asr.seams import mend_seams
from transcriber.audio import RATE
from transcriber.errors import ModelError
from transcriber.models.catalogue import PARAKEET_LANGUAGES, EngineName
from transcriber.models.devices import release_memory
from transcriber.models.store import DownloadError
from transcriber.settings import Settings

_IDENTIFIER = "tiny"
_IDENTIFIED_SAMPLES = 8 * RATE  # of a clip; more is no more accurate
_FOUND, _RECOGNISED = 0.08, 0.94  # the progress at the end of these steps


class Recognizer:
    """Loads the speech models, and turns recordings into timed words."""

    def __init__(self, settings: Settings, shared: Recognizer | None = None) -> None:
        self.settings = settings
        self.notes: list[str] = []  # for the user, once in a run
        self._engines: dict[Model, Engine] = shared._engines if shared else {}
        self._failures: dict[Model, DownloadError] = shared._failures if shared else {}
        self._model = choose_model(settings.model, settings, cast(EngineName, settings.engine))
        self._language = language = settings.language and settings.language.partition("-")[0]
        # Under `auto`, with no language given: the Whisper that hears the languages, and the one
        # that reads those that are not Parakeet's, which is loaded when it is needed.
        self._identifier: Model | None = None
        self._fallback: Model | None = None
        is_auto = settings.model == "auto" and not settings.engine
        if is_auto and (language or "en") in PARAKEET_LANGUAGES:
            self._load_auto()
        engine = self._load(self._model)
        self._parakeet = engine if self._model.engine == "onnxruntime" else None
        self.name, self.has_word_times = str(self._model), engine.has_word_times
        if language and engine.languages and language not in engine.languages:
            raise ModelError(
                f"{self.name} does not know language={settings.language}; "
                f"it knows {' '.join(sorted(engine.languages))}"
            )
        if ignored := engine.ignored_terms:
            self.notes.append(
                f"{self.name} cannot use {len(ignored)} of the vocabulary's terms, starting with "
                f"{ignored[0]}; a [replace] table would work."
            )

    def with_language(self, language: str | None) -> Recognizer:
        """A recognizer for another language, which shares the models that are loaded."""
        return Recognizer(replace(self.settings, language=language), shared=self)

    def fetch_all(self) -> None:
        """Fetch the models that would otherwise be fetched when they are first needed."""
        if self._failures:
            raise next(iter(self._failures.values()))
        if self._fallback:
            self._fallback.load()

    def recognize(self, recordings: Sequence[Sequence[Clip]]) -> list[list[Recognition]]:
        """Takes the detected speech of each recording's channels, and gives what was said."""
        try:
            return self._recognize(recordings)
        finally:
            # Whisper loads in half a second, and the diarizer needs its memory.
            if self._fallback and self.settings.diarize:
                self._engines.pop(self._fallback, None)
            release_memory()

    def _recognize(self, recordings: Sequence[Sequence[Clip]]) -> list[list[Recognition]]:
        detected, parakeet = [channel for one in recordings for channel in one], self._parakeet
        with progress.part(0, _FOUND):
            channels = with_missed_speech(detected, parakeet)
        release_memory()
        wholes, auto = iter(channels), None
        speech = [Speech([next(wholes) for _ in one], self._language) for one in recordings]
        with progress.part(_FOUND, _RECOGNISED):
            if parakeet:
                identify = self._identify if self._identifier else None
                auto = AutoRecognizer(parakeet, identify, self._load_fallback)
                results = auto.recognize(speech)
            else:
                results = recognize(self._load(self._model), speech)
        results = [in_one_script(result, self.settings.language) for result in results]
        with progress.part(_RECOGNISED, 1):
            mended = mend_seams([of_channel(results, one) for one in channels], parakeet)
        mended = [[*map(with_native_hesitations, own)] for own in mended]
        names = {engine: str(model) for model, engine in self._engines.items()}
        found = (
            replace(collect(own, names), voices=auto.voices(channel) if auto else None)
            for own, channel in zip(mended, channels, strict=True)
        )
        return [[next(found) for _ in one] for one in recordings]

    def describe(self, recognitions: Sequence[Recognition]) -> str:
        """The models that wrote these results, the busiest first, for a transcript's header."""
        words = sum((recognition.models for recognition in recognitions), Counter[str]())
        return ", ".join(name for name, _ in words.most_common()) or self.name

    def _load_auto(self) -> None:
        whisper, settings = self._model, self.settings
        parakeet = choose_parakeet(settings)
        try:
            self._load(parakeet)
        except DownloadError as error:
            if error.is_passing:  # or the weaker model would finish the folder for good
                raise
            self.notes.append(f"Using Whisper alone: {error}")
            return
        if not settings.language:
            load_identifier()
            tiny = choose_model(_IDENTIFIER, replace(settings, vocabulary=()))
            self._identifier = tiny if self._try_load(tiny, required=False) else whisper
            self._load(self._identifier)
            self._fallback = whisper
        self._model = parakeet

    def _load_fallback(self, required: bool) -> Engine | None:
        return self._try_load(self._fallback, required) if self._fallback else None

    def _load(self, model: Model) -> Engine:
        if model in self._failures:
            raise self._failures[model]
        if model not in self._engines:
            release_memory()
            try:
                self._engines[model] = model.load()
            except DownloadError as error:
                if not error.is_passing:
                    self._failures[model] = error
                raise
        return self._engines[model]

    def _try_load(self, model: Model, required: bool) -> Engine | None:
        try:
            return self._load(model)
        except DownloadError as error:
            if required or error.is_passing:
                raise
            return None

    def _identify(self, clips: Sequence[Clip]) -> list[Probabilities]:
        assert self._identifier
        found: dict[Clip, Probabilities] = {}
        ordered = sorted(clips, key=lambda clip: clip.seconds)  # a batch is padded to its longest
        while len(found) < len(ordered):
            engine = cast(LanguageIdentifier, self._load(self._identifier))
            batch = ordered[len(found) :][: engine.batch_size]
            samples = [clip.samples()[:_IDENTIFIED_SAMPLES] for clip in batch]
            found |= zip(batch, engine.identify(samples), strict=True)
        return [found[clip] for clip in clips]
