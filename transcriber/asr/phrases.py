"""Divide Parakeet's output into phrases, and try again on the speech that it skipped."""

from collections.abc import Sequence
from itertools import pairwise
from math import inf

from transcriber.asr.clips import Clip
from transcriber.asr.engines.base import Engine
from transcriber.asr.results import ClipResult, run_engine
from transcriber.transcript import Word

# Tuned values. An uncertainty is a negative log probability for each character.
CONFIDENT = 0.1  # uncertainty; in a language that Parakeet does not know, it stays above 0.17
UNSURE = 0.2  # uncertainty; below it, Whisper `small` makes more errors on the same phrase
SHORTEST_RETRY = 1.5  # seconds of speech; in less, doubtful words are often noise or an echo
_PHRASE_PAUSE = 0.5  # seconds
_SHORTEST_GAP = 0.6  # seconds of speech without words that are worth another try
_WORD_SLACK = 0.15  # seconds by which a word's sound may pass its times
_RETRY_DEPTH = 2


def recognize_phrases(
    engine: Engine, clips: Sequence[Clip], stage: str, depth: int = _RETRY_DEPTH
) -> list[list[ClipResult]]:
    """Each clip's phrases. Parakeet skips sentences that it reads well when they stand alone."""
    results = run_engine(engine, [(clip, None) for clip in clips], stage)
    groups = [split_phrases(result) for result in results]
    retries: dict[ClipResult, Sequence[Clip]] = {}
    for group in groups if depth else ():
        for gap in (phrase for phrase in group if not phrase.words):
            if len(group) > 1:
                retries[gap] = [gap.clip]
            elif len(gap.clip.stretches) > 1:  # the same clip would give the same result
                retries[gap] = gap.clip.halves()
    if not retries:
        return groups
    parts = [part for parts in retries.values() for part in parts]
    again = iter(recognize_phrases(engine, parts, "checking", depth - 1))
    found = {
        gap: [phrase for _ in parts for phrase in next(again)] for gap, parts in retries.items()
    }

    def best(phrase: ClipResult) -> list[ClipResult]:
        retried = found.get(phrase, [phrase])
        is_long = phrase.clip.speech_seconds >= SHORTEST_RETRY
        return retried if is_long or all(r.uncertainty < UNSURE for r in retried) else [phrase]

    return [[part for phrase in group for part in best(phrase)] for group in groups]


def split_phrases(result: ClipResult) -> list[ClipResult]:
    """Cut at sentence ends and pauses. Speech without words becomes a phrase of its own."""
    clip, words = result.clip, result.words
    if not words:
        return [result]

    def gap(start: float, end: float) -> list[float]:
        is_gap = clip.between(start, end).speech_seconds >= _SHORTEST_GAP
        return [start, end] if is_gap else []

    cuts = gap(0, words[0].start - _WORD_SLACK)
    for before, after in pairwise(words):
        if edges := gap(before.end + _WORD_SLACK, after.start - _WORD_SLACK):
            cuts += edges
        elif before.text[-1] in ".?!" or after.start - before.end >= _PHRASE_PAUSE:
            cuts.append(_cut_between(clip, before, after))
    cuts += gap(words[-1].end + _WORD_SLACK, inf)
    parts = (clip.between(*span) for span in pairwise([0, *cuts, inf]))
    return [result.within(part) for part in parts if part.stretches]


def _cut_between(clip: Clip, before: Word, after: Word) -> float:
    """At the end of a stretch, if one ends between the words."""
    ends = (stretch.audio[1] for stretch in clip.stretches)
    middle = (before.end + after.start) / 2
    return next((end for end in ends if before.end <= end <= after.start), middle)
