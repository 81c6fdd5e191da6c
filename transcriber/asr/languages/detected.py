"""Settle which languages a recording is in, for an engine that detects each clip's."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from transcriber.asr.engines.base import Engine, EngineResult
from transcriber.asr.results import ClipResult, Request, run_engine

# Tuned values.
_SURE = 0.88  # probability at which a clip can bring in a second language
_SPLIT_FOR_NEW, _SPLIT_FOR_SPOKEN = 0.8, 0.3  # probabilities of another language in a clip's part
_GUESS = 0.5  # probability under which a language is a guess
_UNLIKELY_TEXT = -1.0  # mean log probability; Whisper's own threshold for a failed decoding
_SHORTEST_SWITCH = 2.0  # seconds; less tells too little to bring in a language
_CLIPS_COMPARED = 3  # are decoded in both languages before a second one is accepted


def settle_languages(
    engine: Engine, results: list[ClipResult], known: Sequence[str]
) -> list[ClipResult]:
    """Split clips that hold two languages, and overrule doubtful guesses.

    `known` languages are spoken elsewhere in the recording; the first is the main one.
    """
    if not known:
        channels = groupby(results, lambda result: id(result.clip.recording))
        results = [result for _, own in channels for result in _unless_invented([*own])]
    results = _split_mixed(engine, results, set())
    if not (spoken := _spoken_languages(engine, results, known)):
        return results
    if len(spoken) > 1:
        results = _split_mixed(engine, results, set(spoken))
    current = spoken[0]
    overruled: dict[int, Request] = {}
    for index, result in enumerate(results):
        if result.language in spoken:
            current = result.language
        elif result.language:
            probabilities = defaultdict(float, result.raw.language_probabilities)
            overruled[index] = result.clip, max([current, *spoken], key=probabilities.__getitem__)
    again = dict(zip(overruled, run_engine(engine, [*overruled.values()]), strict=True))
    return [again.get(index, result) for index, result in enumerate(results)]


def _unless_invented(channel: list[ClipResult]) -> list[ClipResult]:
    if not all(map(_is_invented, channel)):
        return channel
    silent = EngineResult([], not_speech=True)
    return [replace(result, words=[], language=None, raw=silent) for result in channel]


def _is_invented(result: ClipResult) -> bool:
    """For music or noise, Whisper guesses a language and writes unlikely text in it."""
    probability = max(result.raw.language_probabilities.values(), default=1)
    return probability < _GUESS and (result.raw.not_speech or result.raw.score < _UNLIKELY_TEXT)


def _spoken_languages(engine: Engine, results: list[ClipResult], known: Sequence[str]) -> list[str]:
    """The main language, then those that some clip is sure of."""
    votes: dict[str, float] = defaultdict(float)
    sure: dict[str, list[ClipResult]] = defaultdict(list)
    previous = None
    for result in results:
        language, probabilities = result.language, result.raw.language_probabilities
        if language is None or result.raw.not_speech:
            continue
        votes[language] += probabilities.get(language, 1) * result.clip.seconds
        # Where an engine gives no probabilities, it takes two clips in a row.
        is_sure = probabilities.get(language, 0) >= _SURE if probabilities else language == previous
        if is_sure and result.clip.seconds >= _SHORTEST_SWITCH:
            sure[language].append(result)
        previous = language
    spoken = [*known] or sorted(votes, key=votes.__getitem__)[-1:]
    new = (code for code in sure if code not in spoken)
    return spoken + [code for code in new if _scores_better(engine, sure[code], spoken[0])]


def _scores_better(engine: Engine, results: list[ClipResult], main: str) -> bool:
    """An accent can pass for a language, but then the text is likelier in the main one."""
    longest = sorted(results, key=lambda result: -result.clip.seconds)[:_CLIPS_COMPARED]
    in_main = run_engine(engine, [(result.clip, main) for result in longest])
    return sum(r.raw.score for r in longest) >= sum(r.raw.score for r in in_main)


def _split_mixed(engine: Engine, results: list[ClipResult], spoken: set[str]) -> list[ClipResult]:
    """Halve each clip in which a second language shows. One that is `spoken` need show less."""
    split = []
    for result in results:
        mixed = any(
            probability >= (_SPLIT_FOR_SPOKEN if code in spoken else _SPLIT_FOR_NEW)
            for code, probability in result.raw.language_probabilities.items()
            if code != result.language
        )
        if mixed and len(result.clip.stretches) > 1:
            halves = run_engine(engine, [(half, None) for half in result.clip.halves()])
            split += _split_mixed(engine, halves, spoken)
        else:
            split.append(result)
    return split
