"""Settle which languages a recording is in, when none was given."""

from collections import defaultdict

from transcriber.asr.engine import Engine
from transcriber.asr.reading import Reading, read
from transcriber.asr.speech import Clip

_SURE, _LIKELY, _POSSIBLE = 0.88, 0.8, 0.3  # odds of a language
_SHORTEST_SWITCH = 2.0  # seconds: less tells too little to bring in a language
_WITNESSES = 3


def settle_languages(engine: Engine, readings: list[Reading]) -> list[Reading]:
    """Split clips that hold two languages, and overrule doubtful guesses."""
    readings = _separate(engine, readings, set())
    if not (spoken := _spoken_languages(engine, readings)):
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
    again = dict(zip(overruled, read(engine, [*overruled.values()]), strict=True))
    return [again.get(index, reading) for index, reading in enumerate(readings)]


def _spoken_languages(engine: Engine, readings: list[Reading]) -> list[str]:
    """The main language, then those that some clip is sure of."""
    votes: dict[str, float] = defaultdict(float)
    sure: dict[str, list[Reading]] = defaultdict(list)
    previous = None
    for reading in readings:
        language, odds = reading.heard.language, reading.heard.odds
        if language is None or reading.heard.not_speech:
            continue
        votes[language] += odds.get(language, 1) * reading.clip.seconds
        # Where an engine gives no odds, it takes two clips in a row.
        convincing = odds.get(language, 0) >= _SURE if odds else language == previous
        if convincing and reading.clip.seconds >= _SHORTEST_SWITCH:
            sure[language].append(reading)
        previous = language
    if not votes:
        return []
    main = max(votes, key=votes.__getitem__)
    return [main, *(code for code in sure if code != main and _holds_up(engine, sure[code], main))]


def _holds_up(engine: Engine, readings: list[Reading], main: str) -> bool:
    """An accent can pass for a language, but then the text is likelier in the main one."""
    witnesses = sorted(readings, key=lambda reading: -reading.clip.seconds)[:_WITNESSES]
    others = read(engine, [(witness.clip, main) for witness in witnesses])
    return sum(r.heard.score for r in witnesses) >= sum(r.heard.score for r in others)


def _separate(engine: Engine, readings: list[Reading], spoken: set[str]) -> list[Reading]:
    """Halve each clip in which a second language shows. One that is `spoken` need show less."""
    separated = []
    for reading in readings:
        mixed = any(
            code != reading.heard.language and odds >= (_POSSIBLE if code in spoken else _LIKELY)
            for code, odds in reading.heard.odds.items()
        )
        if mixed and len(reading.clip.stretches) > 1:
            halves = read(engine, [(half, None) for half in reading.clip.halves()])
            separated += _separate(engine, halves, spoken)
        else:
            separated.append(reading)
    return separated
