"""Run any engine over recordings: slice, hear, settle the language, and retry what went wrong."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from transcriber import progress
from transcriber.asr import faults
from transcriber.asr.engine import Engine, Heard
from transcriber.asr.speech import Clip, Span, find_speech, pack
from transcriber.asr.words import assemble, repair
from transcriber.audio import Samples
from transcriber.transcript import Notice, Segment, Word, join

_RETRY_DEPTH = 3
_SURE, _POSSIBLE = 0.88, 0.3  # odds of a language; a strong accent reaches about 0.7
_SHORTEST_SWITCH = 2.0  # seconds: less tells too little to bring in a language


@dataclass(frozen=True)
class Recognition:
    segments: list[Segment]
    words: list[Word]
    languages: Counter[str]  # in words
    warnings: list[Notice]


@dataclass(frozen=True, eq=False)
class _Reading:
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


def recognize(
    engine: Engine, recordings: Sequence[Samples], language: str | None = None, threads: int = 0
) -> list[Recognition]:
    """Short recordings share the engine's batches, but nothing else."""
    clips = [pack(one, find_speech(one, threads), engine.clip_seconds) for one in recordings]
    jobs = [(clip, language) for group in clips for clip in group]
    readings = iter(_read(engine, jobs, "recognising"))
    groups = [[next(readings) for _ in group] for group in clips]
    if language is None:
        groups = [_settle_languages(engine, group) for group in groups]
    mended = iter(_mend(engine, [reading for group in groups for reading in group], _RETRY_DEPTH))
    return [_collect([part for _ in group for part in next(mended)]) for group in groups]


def _read(engine: Engine, jobs: list[tuple[Clip, str | None]], stage: str) -> list[_Reading]:
    readings: list[_Reading] = []
    for first in range(0, len(jobs), engine.batch_size):
        progress.report(stage, first / len(jobs))
        clips, languages = zip(*jobs[first : first + engine.batch_size], strict=True)
        heard = engine.hear([clip.samples() for clip in clips], languages)
        readings += map(_Reading, clips, heard)
    return readings


def _settle_languages(engine: Engine, readings: list[_Reading]) -> list[_Reading]:
    """Split clips that hold two languages, and overrule doubtful guesses."""
    readings = _separate(engine, readings, set())
    if not (spoken := _spoken_languages(readings)):
        return readings
    if len(spoken) > 1:
        readings = _separate(engine, readings, set(spoken))
    current = spoken[0]
    overruled: dict[int, tuple[Clip, str | None]] = {}
    for index, reading in enumerate(readings):
        if reading.heard.language in spoken:
            current = reading.heard.language
        else:
            odds = defaultdict(float, reading.heard.odds)
            overruled[index] = reading.clip, max([current, *spoken], key=odds.__getitem__)
    again = dict(zip(overruled, _read(engine, [*overruled.values()], "checking"), strict=True))
    return [again.get(index, reading) for index, reading in enumerate(readings)]


def _spoken_languages(readings: list[_Reading]) -> list[str]:
    """The main language, then those that some clip is sure of."""
    votes: dict[str, float] = defaultdict(float)
    sure, previous = [], None
    for reading in readings:
        language, odds = reading.heard.language, reading.heard.odds
        if language is None or reading.heard.not_speech:
            continue
        votes[language] += odds.get(language, 1) * reading.clip.seconds
        # Where an engine gives no odds, it takes two clips in a row.
        convincing = odds.get(language, 0) >= _SURE if odds else language == previous
        if convincing and reading.clip.seconds >= _SHORTEST_SWITCH:
            sure.append(language)
        previous = language
    return list(dict.fromkeys([max(votes, key=votes.__getitem__), *sure])) if votes else []


def _separate(engine: Engine, readings: list[_Reading], spoken: set[str]) -> list[_Reading]:
    """Halve each clip in which a second language shows. One that is `spoken` need show less."""
    separated = []
    for reading in readings:
        mixed = any(
            code != reading.heard.language and odds >= (_POSSIBLE if code in spoken else _SURE)
            for code, odds in reading.heard.odds.items()
        )
        if mixed and len(reading.clip.stretches) > 1:
            halves = _read(engine, [(half, None) for half in reading.clip.halves()], "checking")
            separated += _separate(engine, halves, spoken)
        else:
            separated.append(reading)
    return separated


def _mend(engine: Engine, readings: list[_Reading], depth: int) -> list[list[_Reading]]:
    """For each reading, itself or a better one of its parts: a fault rarely survives a new cut."""
    faulty = [r for r in readings if depth and r.trouble and len(r.clip.stretches) > 1]
    if not faulty:
        return [[reading] for reading in readings]
    jobs = [(half, r.heard.language) for r in faulty for half in r.clip.halves()]
    halves = iter(_mend(engine, _read(engine, jobs, "checking"), depth - 1))
    retried = {reading: next(halves) + next(halves) for reading in faulty}
    return [
        min([r], retried.get(r, [r]), key=lambda parts: sum(part.trouble for part in parts))
        for r in readings
    ]


def _collect(readings: list[_Reading]) -> Recognition:
    result = Recognition([], [], Counter(), [])
    for reading in readings:
        result.warnings.extend(Notice("Text may be missing", span) for span in reading.holes)
        result.warnings.extend(Notice("Text may be looping", span) for span in reading.loops)
        if words := faults.without_echoes(reading.words):
            result.words.extend(words)
            result.segments.append(Segment(join(words), words[0].start, words[-1].end))
            if reading.heard.language:
                result.languages[reading.heard.language] += len(words)
    return replace(result, warnings=sorted(result.warnings, key=lambda w: w.span or ()))
