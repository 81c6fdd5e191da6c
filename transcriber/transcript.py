"""The values that pass between the steps. Times are seconds on the recording's timeline."""

import datetime as dt
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

RATE = 16_000  # samples a second, of all decoded audio
UNKNOWN_SPEAKER = "Speaker ?"
# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
TOKEN = re.compile(rf"\s*(?:[{UNSPACED}]|[^\s{UNSPACED}]+)")  # a word, with its leading space
_CONTINUES_WORD = re.compile(rf"[^\s{UNSPACED}]")

NoticeKind = Literal[
    "damage",
    "missing_text",
    "looping_text",
    "foreign_speech",
    "no_speech",
    "no_speakers",
    "one_voice",
    "small_speaker",
    "speaker_count",
    "unknown_speaker",
    "other",  # typed by a person
]


@dataclass(frozen=True, slots=True)
class Word:
    """One recognised word and when it was spoken."""

    text: str  # with its leading space, if it has one, and its punctuation
    start: float
    end: float
    log_probability: float = field(default=0.0, compare=False)  # 0 if the model does not say

    @property
    def letters(self) -> str:
        """The text in lower case, without spaces or punctuation."""
        return "".join(filter(str.isalnum, self.text.lower()))


def join(words: Iterable[Word]) -> str:
    """The words' text. Each word brings its own leading space."""
    return "".join(word.text for word in words).strip()


def whole_words(words: Iterable[Word]) -> list[Word]:
    """Join each piece that has no leading space to its word, in scripts that have spaces."""
    whole: list[Word] = []
    for word in words:
        if whole and _CONTINUES_WORD.match(word.text):
            whole[-1] = Word(whole[-1].text + word.text, whole[-1].start, word.end)
        else:
            whole.append(word)
    return whole


@dataclass(frozen=True, slots=True)
class Interval:
    """A stretch of speech by one voice. `cluster` numbers the voices of one recording."""

    start: float
    end: float
    cluster: int


@dataclass(frozen=True)
class Diarization:
    """Who speaks when on one channel."""

    intervals: list[Interval]  # overlaps included
    dominant: list[Interval]  # what the merge reads: one voice at a time, where that is known
    names: dict[int, str] = field(default_factory=dict)  # by cluster
    movable_changes: bool = False  # whether the merge may move changes to sentence ends and pauses
    # For a start and an end: how like each cluster's voice that span is. Only differences count.
    likeness: Callable[[float, float], Mapping[int, float]] | None = None


def speaker_counts(speakers: int | range) -> range:
    """The numbers of voices that a `speakers` option allows."""
    return speakers if isinstance(speakers, range) else range(speakers, speakers + 1)


@dataclass(frozen=True)
class Turn:
    """One paragraph of the transcript: consecutive words of one speaker."""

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


def speakers_of(turns: Iterable[Turn]) -> list[str]:
    labels = dict.fromkeys(turn.speaker for turn in turns)
    return [label for label in labels if label and label != UNKNOWN_SPEAKER]


@dataclass(frozen=True)
class Notice:
    """A warning for the header and the console."""

    kind: NoticeKind
    text: str
    span: tuple[float, float] | None = None

    @property
    def degraded(self) -> bool:
        """Whether the transcript is less than was asked for."""
        return self.kind in ("damage", "no_speakers", "one_voice")


@dataclass(frozen=True)
class Transcript:
    """The result for one recording: its turns, its warnings and the facts of the header."""

    source: Path
    duration: float
    model: str
    languages: list[str]  # the most spoken first
    language_detected: bool
    turns: list[Turn]
    warnings: list[Notice]
    date: dt.datetime = field(default_factory=dt.datetime.now)  # of the transcription
    has_word_times: bool = True  # if not, the words' times are estimates
    recorded: dt.date | None = None  # a datetime, if the hour is known

    @property
    def words(self) -> list[Word]:
        """Every word, in order of start."""
        return sorted((word for turn in self.turns for word in turn.words), key=lambda w: w.start)

    @property
    def text(self) -> str:
        """The words alone, with a line for each turn."""
        return "\n".join(turn.text for turn in self.turns)

    @property
    def speakers(self) -> list[str]:
        """The known speakers, in order of first appearance."""
        return speakers_of(self.turns)

    @property
    def degraded(self) -> bool:
        """Whether any warning says that the transcript is less than was asked for."""
        return any(warning.degraded for warning in self.warnings)
