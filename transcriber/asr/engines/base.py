"""What an engine must do. Clips, repair of times, retries and progress are not its concern."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from transcriber.arrays import Array
from transcriber.audio import Samples
from transcriber.transcript import Word


@dataclass(frozen=True)
class EngineResult:
    """An engine's output for one clip, on the clip's own timeline."""

    tokens: list[Word]  # words or parts of words; a token with no leading space continues a word
    language: str | None = None
    # If the engine detected the language: each one's highest probability in any part of the clip.
    language_probabilities: dict[str, float] = field(default_factory=dict)
    not_speech: bool = False  # the engine takes the clip for music or noise
    voices: Array | None = field(default=None, compare=False)  # rows of `VoiceFeatures`

    @property
    def score(self) -> float:
        """The mean log probability of the tokens."""
        return sum(token.log_probability for token in self.tokens) / max(1, len(self.tokens))


class Engine(Protocol):
    """A loaded speech model."""

    languages: frozenset[str] | None  # None: the model does not say
    has_word_times: bool
    ignored_terms: Sequence[str]  # those of the vocabulary that it cannot use
    clip_seconds: float
    batch_size: int

    def recognize(
        self, clips: Sequence[Samples], languages: Sequence[str | None], use_vocabulary: bool
    ) -> list[EngineResult]:
        """Recognise up to `batch_size` clips. A language of None is to be detected."""
        ...


class LanguageIdentifier(Engine, Protocol):
    """An engine that can name a language without recognising the words."""

    def identify(self, clips: Sequence[Samples]) -> list[dict[str, float]]:
        """Each language's probability in up to `batch_size` clips."""
        ...


def is_special(token: str) -> bool:
    """Whether a token is no text, like <unk>."""
    return token.startswith("<") and token.endswith(">")
