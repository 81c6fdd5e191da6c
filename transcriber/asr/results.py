"""An engine's output for a clip, on the recording's timeline."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from transcriber import progress
from transcriber.asr import checks
from transcriber.asr.clips import Clip
from transcriber.asr.detection import Span
from transcriber.asr.engines.base import Engine, EngineResult
from transcriber.asr.words import assemble, digits, repair
from transcriber.transcript import Word, join

_FIRST_DIGIT = 0.5  # seconds

Request = tuple[Clip, str | None]  # a clip, and its language or None to detect it


@dataclass(frozen=True, eq=False)
class ClipResult:
    """The words of one clip, and the faults that show in them."""

    clip: Clip
    words: list[Word]
    language: str | None
    engine: Engine
    raw: EngineResult
    sounds_foreign: bool = False  # in no language that could be settled, so the text is doubtful

    @cached_property
    def text(self) -> str:
        return join(self.words)

    @property
    def uncertainty(self) -> float:
        return uncertainty([self])

    @cached_property
    def holes(self) -> list[Span]:
        gaps = checks.gaps(self.clip, self.words, checks.SHORTEST_HOLE)
        return [self.clip.between(*gap).span for gap in gaps]

    @cached_property
    def loops(self) -> list[Span]:
        words = self.words
        return [(words[i].start, words[j - 1].end) for i, j, _ in checks.loops(words)]

    def emptied(self) -> ClipResult:
        return replace(self, words=[])

    def within(self, clip: Clip) -> ClipResult:
        """The part of this result that lies in `clip`."""
        start, end = clip.span
        words = [word for word in self.words if start <= (word.start + word.end) / 2 < end]
        return replace(self, clip=clip, words=repair(words, start, end))


def uncertainty(results: Sequence[ClipResult]) -> float:
    """The negative log probability for each character, which any two tokenizers share."""
    total = sum(word.log_probability for result in results for word in result.words)
    return -total / max(1, sum(len(result.text) for result in results))


def run_engine(
    engine: Engine,
    requests: Sequence[Request],
    stage: str | None = None,
    use_vocabulary: bool = True,
) -> list[ClipResult]:
    """Recognise any number of clips, in batches. Progress moves only if `stage` names it."""
    results = []
    for first in range(0, len(requests), engine.batch_size):
        clips, languages = zip(*requests[first : first + engine.batch_size], strict=True)
        share = bool(stage) / len(requests)
        with progress.part(share * first, share * (first + len(clips)), stage or "checking"):
            progress.report("", 0)
            outputs = engine.recognize([c.samples() for c in clips], languages, use_vocabulary)
        for clip, raw in zip(clips, outputs, strict=True):
            words = [] if raw.not_speech else _on_timeline(clip, assemble(raw.tokens))
            results.append(ClipResult(clip, words, raw.language, engine, raw))
    return results


def _on_timeline(clip: Clip, words: list[Word]) -> list[Word]:
    words = [word for word in words if not checks.is_letter_loop(word)]
    return repair([_located(clip, word) for word in words], *clip.span)


def _located(clip: Clip, word: Word) -> Word:
    start, end = clip.locate(word.start, word.end)
    if digits(word) > 1:  # a number is one word, however many pauses it has
        start = clip.locate(word.start, min(word.end, word.start + _FIRST_DIGIT))[0]
    return replace(word, start=start, end=end)
