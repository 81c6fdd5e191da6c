"""Run one engine over recordings: pack, recognise, settle the language, and retry faults."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby

from transcriber.asr import checks
from transcriber.asr.clips import Clip, pack
from transcriber.asr.engines.base import Engine
from transcriber.asr.languages import settle_languages
from transcriber.asr.results import ClipResult, run_engine
from transcriber.asr.words import capitalized_after
from transcriber.transcript import Notice, Word

_RETRY_DEPTH = 3  # halvings of a faulty clip


@dataclass
class Recognition:
    """What was said in one channel of a recording."""

    words: list[Word] = field(default_factory=list)
    languages: Counter[str] = field(default_factory=Counter)  # in words
    models: Counter[str] = field(default_factory=Counter)  # in words
    warnings: list[Notice] = field(default_factory=list)


@dataclass(frozen=True)
class Speech:
    """Speech of one recording that an engine is to recognise."""

    whole: Clip
    language: str | None  # None: to be detected
    spoken: Sequence[str] = ()  # languages known from the rest of the recording, the main one first


def recognize(engine: Engine, speech: Sequence[Speech]) -> list[list[ClipResult]]:
    """The results for each recording. Short recordings share batches, but nothing else."""
    requests = [[(c, one.language) for c in pack(one.whole, engine.clip_seconds)] for one in speech]
    results = iter(run_engine(engine, [*chain.from_iterable(requests)], "recognising"))
    groups = [[next(results) for _ in group] for group in requests]
    groups = [
        group if one.language else settle_languages(engine, group, one.spoken)
        for one, group in zip(speech, groups, strict=True)
    ]
    retried = iter(retry_faults(engine, [result for group in groups for result in group]))
    return [[part for _ in group for part in next(retried)] for group in groups]


def retry_faults(
    engine: Engine, results: list[ClipResult], depth: int = _RETRY_DEPTH
) -> list[list[ClipResult]]:
    """For each result, itself or better ones of its parts: a fault rarely survives a new cut."""
    faulty = [
        result
        for result in results
        if depth and result.faulty_seconds and len(result.clip.stretches) > 1
        if result.language or not result.raw.not_speech  # music would get invented text in the end
    ]
    if not faulty:
        return [[result] for result in results]
    requests = [(half, r.language) for r in faulty for half in r.clip.halves()]
    # If one new cut did not help, the vocabulary itself may be what leads the model astray.
    again = run_engine(engine, requests, use_vocabulary=depth == _RETRY_DEPTH)
    halves = iter(retry_faults(engine, again, depth - 1))
    retried = {result: next(halves) + next(halves) for result in faulty}
    return [
        min([r], retried.get(r, [r]), key=lambda parts: sum(p.faulty_seconds for p in parts))
        for r in results
    ]


def collect(results: list[ClipResult], names: Mapping[Engine, str]) -> Recognition:
    """Join a recording's results, and warn of the faults that are left."""
    found, previous = Recognition(), None
    for result in _joining_empty(sorted(results, key=lambda result: result.clip.span)):
        found.warnings += [Notice("missing_text", "Text may be missing", s) for s in result.holes]
        found.warnings += [Notice("looping_text", "Text may be looping", s) for s in result.loops]
        if words := checks.without_repeats(result.words):
            if found.words and result.raw is not previous:
                words[0] = capitalized_after(found.words[-1], words[0])
            found.words += words
            previous = result.raw
            found.models[names[result.engine]] += len(words)
            if result.language:
                found.languages[result.language] += len(words)
    found.warnings.sort(key=lambda warning: warning.span or ())
    return found


def _joining_empty(results: list[ClipResult]) -> Iterator[ClipResult]:
    """Neighbouring phrases without words make one hole, which may be long enough for a warning."""
    for has_words, group in groupby(results, lambda result: bool(result.words)):
        first, *rest = group
        if has_words or not rest:
            yield from (first, *rest)
            continue
        stretches = [stretch for result in (first, *rest) for stretch in result.clip.stretches]
        for clip in pack(Clip(first.clip.recording, stretches), first.engine.clip_seconds):
            yield replace(first, clip=clip)
