"""What an engine made of one clip, moved onto the recording's timeline."""

from dataclasses import dataclass
from functools import cached_property

from transcriber import progress
from transcriber.asr import faults
from transcriber.asr.engine import Engine, Heard
from transcriber.asr.speech import Clip, Span
from transcriber.asr.words import assemble, repair
from transcriber.transcript import Word


@dataclass(frozen=True, eq=False)
class Reading:
    clip: Clip
    heard: Heard

    @cached_property
    def words(self) -> list[Word]:
        pieces = [] if self.heard.not_speech else self.heard.pieces
        located = [Word(w.text, *self.clip.locate(w.start, w.end)) for w in assemble(pieces)]
        return repair(located, *self.clip.span)

    @cached_property
    def holes(self) -> list[Span]:
        return faults.holes(self.clip, self.words)

    @cached_property
    def loops(self) -> list[Span]:
        return [
            (self.words[i].start, self.words[j - 1].end) for i, j, _ in faults.loops(self.words)
        ]

    @property
    def trouble(self) -> float:
        """Seconds in doubt. A loop counts for more, as its words may be squeezed into no time."""
        return sum(end - start for start, end in self.holes + self.loops) + 5 * len(self.loops)


def read(
    engine: Engine,
    jobs: list[tuple[Clip, str | None]],
    stage: str = "checking",
    biased: bool = True,
) -> list[Reading]:
    readings: list[Reading] = []
    for first in range(0, len(jobs), engine.batch_size):
        progress.report(stage, first / len(jobs))
        clips, languages = zip(*jobs[first : first + engine.batch_size], strict=True)
        heard = engine.hear([clip.samples() for clip in clips], languages, biased)
        readings += map(Reading, clips, heard)
    return readings
