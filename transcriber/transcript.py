"""The values that pass between the steps. Times are seconds on the recording's timeline."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

UNKNOWN_SPEAKER = "Speaker ?"

NoticeKind = Literal[
    "damage",
    "missing_text",
    "looping_text",
    "model_unavailable",
    "no_speech",
    "no_speakers",
    "small_speaker",
    "speaker_count",
    "unknown_speaker",
]


@dataclass(frozen=True, slots=True)
class Word:
    text: str  # with its leading space, if it has one, and its punctuation
    start: float
    end: float

    @property
    def letters(self) -> str:
        """What stays the same when a word is heard twice."""
        return "".join(filter(str.isalnum, self.text.lower()))


def join(words: Iterable[Word]) -> str:
    return "".join(word.text for word in words).strip()


@dataclass(frozen=True, slots=True)
class Segment:
    """The text of one slice of speech, as the engine heard it."""

    text: str
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Interval:
    start: float
    end: float
    cluster: int


@dataclass(frozen=True)
class Turn:
    speaker: str | None  # None in a plain transcript
    words: list[Word]

    @property
    def start(self) -> float:
        return self.words[0].start

    @property
    def end(self) -> float:
        return self.words[-1].end

    @property
    def text(self) -> str:
        return join(self.words)


@dataclass(frozen=True)
class Notice:
    """A warning for the header and the console."""

    kind: NoticeKind
    text: str
    span: tuple[float, float] | None = None

    @property
    def degraded(self) -> bool:
        """Whether the transcript is less than was asked for."""
        return self.kind in ("damage", "no_speakers")


@dataclass(frozen=True)
class Transcript:
    source: Path
    duration: float
    model: str
    languages: list[str]  # the most spoken first
    language_detected: bool
    turns: list[Turn]
    warnings: list[Notice]
    date: datetime = field(default_factory=datetime.now)

    @property
    def words(self) -> list[Word]:
        return sorted((word for turn in self.turns for word in turn.words), key=lambda w: w.start)

    @property
    def speakers(self) -> list[str]:
        """The known speakers, in order of first appearance."""
        labels = dict.fromkeys(turn.speaker for turn in self.turns)
        return [label for label in labels if label and label != UNKNOWN_SPEAKER]

    @property
    def degraded(self) -> bool:
        return any(warning.degraded for warning in self.warnings)
