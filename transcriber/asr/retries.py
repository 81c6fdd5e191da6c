"""The one policy for retries: a phrase that is empty, loops or is unsure is read again alone.

Models skip a sentence, loop on it, or drift into English, and then read it well after a new cut.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf
from unicodedata import east_asian_width

from transcriber.asr import checks
from transcriber.asr.clips import Clip
from transcriber.asr.detection import quietest_moment
from transcriber.asr.engines.base import Engine
from transcriber.asr.results import ClipResult, run_engine, uncertainty
from transcriber.sentences import ends_sentence
from transcriber.transcript import Word

# Tuned values.
UNSURE = 0.2  # uncertainty from which Parakeet's text for a bit of sound alone is mostly invented
_PHRASE_PAUSE = 0.5  # seconds
_SHORT_GAP, _LONG_GAP = 0.6, 1.5  # seconds of speech
_LONG_PHRASE = 4.0  # seconds of speech; each half of less would lack context
_DEPTH = 3  # retries of a retry


@dataclass(frozen=True)
class Retries:
    """The policy, with the limits that suit an engine."""

    shortest: float  # seconds of speech that are worth another try
    unsure: float  # uncertainty from which a text is tried again, and no retry's text is taken

    def phrases(self, result: ClipResult) -> list[ClipResult]:
        """Cut at sentence ends and pauses. Speech without words becomes a phrase of its own."""
        clip, words = result.clip, result.words
        gaps = checks.gaps(clip, words, self.shortest)
        cuts = [
            _cut_between(clip, before, after)
            for before, after in pairwise(words)
            if ends_sentence(before) or after.start - before.end >= _PHRASE_PAUSE
            if not any(before.start < start < after.start for start, _ in gaps)
        ]
        edges = sorted([0, *cuts, *(edge for gap in gaps for edge in gap), inf])
        parts = (clip.between(*span) for span in pairwise(edges))
        found = [result.within(part) for part in parts if part.stretches]
        return [p.emptied() if checks.is_burst(p.clip, p.words) else p for p in found]

    def run(
        self, engine: Engine, clips: Sequence[list[ClipResult]], depth: int = _DEPTH
    ) -> list[list[ClipResult]]:
        """Each clip's phrases, with the faulty ones replaced where a retry does better."""
        # If one new cut did not help, the vocabulary itself may be what leads the model astray.
        use_vocabulary, is_first_without = depth == _DEPTH, depth == _DEPTH - 1
        parts: dict[ClipResult, Sequence[Clip]] = {}
        for phrases in clips if depth else ():
            for phrase in filter(self._is_faulty, phrases):
                if len(phrases) == 1 and (halves := _halves(phrase)):
                    parts[phrase] = halves
                elif len(phrases) > 1 or (phrase.loops and is_first_without):  # or nothing is new
                    parts[phrase] = [phrase.clip]
        if not parts:
            return list(clips)
        requests = [(part, phrase.language) for phrase, own in parts.items() for part in own]
        results = run_engine(engine, requests, use_vocabulary=use_vocabulary)
        # Where the model has skipped once, a short gap is no longer put down to rough times.
        closer = replace(self, shortest=_SHORT_GAP)
        again = iter(closer.run(engine, [*map(closer.phrases, results)], depth - 1))
        found = {old: [new for _ in own for new in next(again)] for old, own in parts.items()}
        for gap in (old for old in found if not old.words):  # its sure phrases are better than none
            found[gap] = [
                p if p.uncertainty < self._limit(gap) else p.emptied() for p in found[gap]
            ]
        better = {old: new for old, new in found.items() if self.improves(old, new)}
        return [[new for old in phrases for new in better.get(old, [old])] for phrases in clips]

    def improves(self, old: ClipResult, new: Sequence[ClipResult]) -> bool:
        """Whether another reading of a phrase should replace it."""
        if any(result.loops for result in new) or uncertainty(new) >= self._limit(old):
            return False
        kept, words = checks.without_repeats(old.words), [w for one in new for w in one.words]
        return 2 * _length(words) > _length(kept)

    def _limit(self, old: ClipResult) -> float:
        """The most uncertainty of a retry's text. A long gap is seldom mere noise."""
        is_long_gap = not old.words and old.clip.speech_seconds >= _LONG_GAP
        return self.unsure * (2 if is_long_gap else 1)

    def _is_faulty(self, phrase: ClipResult) -> bool:
        is_music = phrase.raw.not_speech and not phrase.language  # it would get text in the end
        if is_music or phrase.sounds_foreign:
            return False
        is_weak = not phrase.words or phrase.uncertainty >= self.unsure
        return (is_weak and phrase.clip.speech_seconds >= self.shortest) or bool(phrase.loops)


PARAKEET_RETRIES = Retries(_SHORT_GAP, UNSURE)
# Other engines' times are too rough for short gaps, and their scores vary with the language.
RETRIES = Retries(checks.SHORTEST_HOLE, inf)


def _length(words: Sequence[Word]) -> int:
    """In letters. A character of Chinese, Japanese or Korean counts for a syllable's three."""
    return sum(3 if east_asian_width(c) == "W" else 1 for word in words for c in word.letters)


def _halves(phrase: ClipResult) -> Sequence[Clip]:
    """Cut at a pause, or in long unbroken speech at the quietest moment of its middle third."""
    clip, (start, end) = phrase.clip, phrase.clip.span
    if len(clip.stretches) > 1:
        return clip.halves()
    if clip.speech_seconds < _LONG_PHRASE or phrase.loops:
        return ()
    middle = quietest_moment(clip.recording, (2 * start + end) / 3, (start + 2 * end) / 3)
    return clip.between(0, middle), clip.between(middle, inf)


def _cut_between(clip: Clip, before: Word, after: Word) -> float:
    """At the end of a stretch, if one ends between the words."""
    ends = (stretch.audio[1] for stretch in clip.stretches)
    middle = (before.end + after.start) / 2
    return next((end for end in ends if before.end <= end <= after.start), middle)
