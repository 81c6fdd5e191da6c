"""The loaded speech models, as the pipeline sees them."""

from collections.abc import Sequence

from transcriber.asr.load import load_engine
from transcriber.asr.recognition import Recognition, recognize
from transcriber.audio import Samples
from transcriber.errors import ModelError
from transcriber.settings import Settings


class Recognizer:
    """Loads the models that the options call for, and turns recordings into timed words."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.engine, self.name = load_engine(settings)
        self.has_word_times = self.engine.has_word_times
        known = self.engine.languages
        if settings.language and known and settings.language not in known:
            raise ModelError(
                f"{self.name} does not know language={settings.language}; "
                f"it knows {' '.join(sorted(known))}"
            )
        self.notes: list[str] = []  # for the user, once in a run
        if settings.vocabulary and not self.engine.takes_vocabulary:
            self.notes.append(f"{self.name} cannot use a vocabulary; a [replace] table would work.")

    def fetch_all(self) -> None:
        """Fetch the models that would otherwise be fetched when they are first needed."""

    def recognize(self, recordings: Sequence[Samples]) -> list[Recognition]:
        return recognize(self.engine, recordings, self.settings.language, self.settings.threads)

    def describe(self, recognitions: Sequence[Recognition]) -> str:
        """The models that produced these results, for a transcript's header."""
        return self.name
