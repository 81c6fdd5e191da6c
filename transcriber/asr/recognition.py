"""Run any engine over recordings: slice, hear, settle the language, and retry what went wrong."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from transcriber.asr import faults
from transcriber.asr.engine import Engine
from transcriber.asr.languages import settle_languages
from transcriber.asr.reading import Reading, read
from transcriber.asr.speech import find_speech, pack
from transcriber.audio import Samples
from transcriber.transcript import Notice, Segment, Word, join

_RETRY_DEPTH = 3


@dataclass(frozen=True)
class Recognition:
    segments: list[Segment]
    words: list[Word]
    languages: Counter[str]  # in words
    warnings: list[Notice]


def recognize(
    engine: Engine, recordings: Sequence[Samples], language: str | None = None, threads: int = 0
) -> list[Recognition]:
    """Short recordings share the engine's batches, but nothing else."""
    clips = [pack(one, find_speech(one, threads), engine.clip_seconds) for one in recordings]
    jobs = [(clip, language) for group in clips for clip in group]
    readings = iter(read(engine, jobs, "recognising"))
    groups = [[next(readings) for _ in group] for group in clips]
    if language is None:
        groups = [settle_languages(engine, group) for group in groups]
    mended = iter(_mend(engine, [reading for group in groups for reading in group], _RETRY_DEPTH))
    return [_collect([part for _ in group for part in next(mended)]) for group in groups]


def _mend(engine: Engine, readings: list[Reading], depth: int) -> list[list[Reading]]:
    """For each reading, itself or a better one of its parts: a fault rarely survives a new cut."""
    faulty = [r for r in readings if depth and r.trouble and len(r.clip.stretches) > 1]
    if not faulty:
        return [[reading] for reading in readings]
    jobs = [(half, r.heard.language) for r in faulty for half in r.clip.halves()]
    # If one new cut did not help, the vocabulary itself may be what leads the model astray.
    again = read(engine, jobs, biased=depth == _RETRY_DEPTH)
    halves = iter(_mend(engine, again, depth - 1))
    retried = {reading: next(halves) + next(halves) for reading in faulty}
    return [
        min([r], retried.get(r, [r]), key=lambda parts: sum(part.trouble for part in parts))
        for r in readings
    ]


def _collect(readings: list[Reading]) -> Recognition:
    result = Recognition([], [], Counter(), [])
    for reading in readings:
        result.warnings.extend(
            Notice("missing_text", "Text may be missing", span) for span in reading.holes
        )
        result.warnings.extend(
            Notice("looping_text", "Text may be looping", span) for span in reading.loops
        )
        if words := faults.without_echoes(reading.words):
            result.words.extend(words)
            result.segments.append(Segment(join(words), words[0].start, words[-1].end))
            if reading.heard.language:
                result.languages[reading.heard.language] += len(words)
    return replace(result, warnings=sorted(result.warnings, key=lambda w: w.span or ()))
