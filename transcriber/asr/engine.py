"""What an engine must do. Slicing, repair, retries and progress are not its concern."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from transcriber.audio import Samples
from transcriber.transcript import Word


@dataclass(frozen=True)
class Heard:
    """An engine's reading of one clip, on the clip's own timeline and as rough as it comes."""

    pieces: list[Word]  # words or parts of words; a piece with no leading space continues a word
    language: str | None = None
    # If the engine detected the language and can say: each one's best odds in any part of the clip.
    odds: dict[str, float] = field(default_factory=dict)
    score: float = 0.0  # mean log probability of the text, if the engine says
    not_speech: bool = False  # the engine takes it for music or noise


class Engine(Protocol):
    device: str
    languages: frozenset[str] | None  # None: the model does not say
    has_word_times: bool
    takes_vocabulary: bool
    clip_seconds: float
    batch_size: int

    def hear(
        self, clips: Sequence[Samples], languages: Sequence[str | None], biased: bool
    ) -> list[Heard]:
        """Recognise up to `batch_size` clips. A language of None is to be detected.

        Unless `biased`, the vocabulary is left out.
        """
        ...
