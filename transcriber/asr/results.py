"""An engine's output for a clip, on the recording's timeline."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from transcriber import progress
from transcriber.asr import checks
from transcriber.asr.clips import Clip
from transcriber.asr.detection import Span
from transcriber.asr.engines.base import Engine, EngineResult
from transcriber.asr.words import assemble, repair
from transcriber.transcript import Word, join

_LOOP_SECONDS = 5  # what a loop counts for, besides its length: its words may take no time

Request = tuple[Clip, str | None]  # a clip, and its language or None to detect it


@dataclass(frozen=True, eq=False)
class ClipResult:
    """The words of one clip, and the faults that show in them."""

    clip: Clip
    words: list[Word]
    language: str | None
    engine: Engine
    raw: EngineResult

    @cached_property
    def text(self) -> str:
        return join(self.words)

    @property
    def uncertainty(self) -> float:
        """The negative log probability for each character, which any two tokenizers share."""
        return -sum(word.log_probability for word in self.words) / max(1, len(self.text))

    @cached_property
    def holes(self) -> list[Span]:
        return checks.holes(self.clip, self.words)

    @cached_property
    def loops(self) -> list[Span]:
        words = self.words
        return [(words[i].start, words[j - 1].end) for i, j, _ in checks.loops(words)]

    @property
    def faulty_seconds(self) -> float:
        spans = self.holes + self.loops
        return sum(end - start for start, end in spans) + _LOOP_SECONDS * len(self.loops)

    def within(self, clip: Clip) -> "ClipResult":
        """The part of this result that lies in `clip`."""
        start, end = clip.span
        words = [word for word in self.words if start <= (word.start + word.end) / 2 < end]
        return replace(self, clip=clip, words=repair(words, start, end))


def run_engine(
    engine: Engine,
    requests: Sequence[Request],
    stage: str = "checking",
    use_vocabulary: bool = True,
) -> list[ClipResult]:
    """Recognise any number of clips, in batches."""
    results = []
    for first in range(0, len(requests), engine.batch_size):
        progress.report(stage, first / len(requests))
        clips, languages = zip(*requests[first : first + engine.batch_size], strict=True)
        outputs = engine.recognize([clip.samples() for clip in clips], languages, use_vocabulary)
        for clip, raw in zip(clips, outputs, strict=True):
            words = [] if raw.not_speech else _on_timeline(clip, assemble(raw.tokens))
            results.append(ClipResult(clip, words, raw.language, engine, raw))
    return results


def _on_timeline(clip: Clip, words: list[Word]) -> list[Word]:
    words = [word for word in words if not checks.is_letter_loop(word)]
    located = [Word(w.text, *clip.locate(w.start, w.end), w.log_probability) for w in words]
    return repair(located, *clip.span)
