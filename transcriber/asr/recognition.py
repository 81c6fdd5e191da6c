"""Run an engine that names its own languages, and join any engine's phrases into words."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from transcriber import progress
from transcriber.asr import checks
from transcriber.asr.clips import Clip, joined
from transcriber.asr.cuts import cut
from transcriber.asr.engines.base import Engine
from transcriber.asr.languages.detected import settle_languages
from transcriber.asr.results import ClipResult, run_engine
from transcriber.asr.retries import RETRIES
from transcriber.transcript import Notice, Word
from transcriber.voice_features import VoiceFeatures


@dataclass
class Recognition:
    """What was said in one channel of a recording."""

    words: list[Word] = field(default_factory=list)
    languages: Counter[str] = field(default_factory=Counter)  # in words
    models: Counter[str] = field(default_factory=Counter)  # in words
    warnings: list[Notice] = field(default_factory=list)
    voices: VoiceFeatures | None = None


@dataclass(frozen=True, eq=False)
class Speech:
    """Speech of one recording that an engine is to recognise."""

    channels: Sequence[Clip]
    language: str | None  # None: to be detected
    spoken: Sequence[str] = ()  # languages known from the rest of the recording, the main one first


def recognize(engine: Engine, recordings: Sequence[Speech]) -> list[ClipResult]:
    """The phrases of all the recordings. Short ones share batches, but nothing else."""
    clips = {
        one: [clip for whole in one.channels for clip in cut(whole, engine.clip_seconds, False)]
        for one in recordings
    }
    requests = [(clip, one.language) for one, own in clips.items() for clip in own]
    first, results = iter(run_engine(engine, requests, "recognising")), []
    with progress.part(1, 1):
        for one, own in clips.items():
            found = [next(first) for _ in own]
            results += found if one.language else settle_languages(engine, found, one.spoken)
        retried = RETRIES.run(engine, [*map(RETRIES.phrases, results)])
    return [phrase for phrases in retried for phrase in phrases]


def of_channel(results: Sequence[ClipResult], channel: Clip) -> list[ClipResult]:
    """The results that come from one channel, in order of time."""
    own = (result for result in results if result.clip.recording is channel.recording)
    return sorted(own, key=lambda result: result.clip.span)


def collect(results: Sequence[ClipResult], names: Mapping[Engine, str]) -> Recognition:
    """Join a channel's results, and warn of the faults that are left."""
    found = Recognition()
    for result in _joining_empty(results):
        found.warnings += [Notice("missing_text", "Text may be missing", s) for s in result.holes]
        found.warnings += [Notice("looping_text", "Text may be looping", s) for s in result.loops]
        if words := checks.without_repeats(result.words):
            if result.sounds_foreign:
                text = "Text may be wrong, as the speech sounds like another language"
                found.warnings.append(Notice("foreign_speech", text, result.clip.span))
            found.words += words
            found.models[names[result.engine]] += len(words)
            if result.language:
                found.languages[result.language] += len(words)
    found.warnings.sort(key=lambda warning: warning.span or ())
    return found


def _joining_empty(results: Sequence[ClipResult]) -> Iterator[ClipResult]:
    """Neighbouring phrases without words make one hole, which may be long enough for a warning."""
    for has_words, group in groupby(results, lambda result: bool(result.words)):
        first, *rest = group
        if has_words or not rest:
            yield from (first, *rest)
            continue
        whole = joined([result.clip for result in (first, *rest)])
        yield from (replace(first, clip=c) for c in cut(whole, first.engine.clip_seconds, False))
