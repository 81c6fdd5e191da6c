"""Choose the language to hold Parakeet to, or leave the speech to Whisper.

An accent can make English sound like Chinese, and Parakeet writes something for any language. So
a language counts where the sound, Parakeet's confidence and the spelling of its text agree.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import log

from transcriber import progress
from transcriber.asr.clips import Clip
from transcriber.asr.engines.base import Engine
from transcriber.asr.languages.spelling import is_foreign, plausible_languages
from transcriber.asr.results import ClipResult, run_engine
from transcriber.models.catalogue import PARAKEET_LANGUAGES

Probabilities = dict[str, float]  # of each language
Identify = Callable[[Sequence[Clip]], list[Probabilities]]

OTHER = "other"  # a language that is not Parakeet's, or that only Whisper can tell

# Tuned values.
_SAMPLE = 4  # clips that name a recording's main language
_DOUBT = 0.1  # uncertainty from which a text may be in the wrong language
_SHORTEST_SENTENCE = 1.5  # seconds of speech; less tells too little to change the language
_LEAST_WORDS = 4  # different ones, of a sentence that brings in a language
_UNLIKE = 0.1  # probability under which speech does not sound like the language that it was held to
_LIKELY = 0.5  # probability from which it sounds like another
_NO_ACCENT = 0.01  # probability of the main language under which that is no mere accent
_NO_TEXT = -2.0  # mean log probability; twice Whisper's own threshold for a failed decoding
_UNHEARD = 0.05  # the probability of any language, without a model that hears them
# A logistic model: the log odds that Parakeet's text is in the language spoken.
_BIAS, _SOUND, _UNCERTAINTY, _SPELLING = 2.9, 0.57, -24.0, 5.5
_PRIOR = 2.0  # for the languages that a recording is known to have, and against the others
_SHORT_SENTENCE = 3.0  # seconds; in longer speech, a new language is less likely to be drift


@dataclass(frozen=True)
class _Reading:
    """What Parakeet makes of a clip when it is held to no language."""

    seconds: float
    heard: Probabilities
    language: str  # of its text
    odds: float  # that this is the language spoken


class LanguageChooser:
    """It keeps the languages of the recordings that it has named, and changes only theirs."""

    def __init__(self, parakeet: Engine, identify: Identify | None) -> None:
        self.parakeet, self.identify = parakeet, identify
        self._spoken: dict[int, list[str]] = {}  # by channel; those of a recording share a list
        self._sounds: dict[int, list[_Reading]] = {}  # by channel: its recording's sample

    def spoken(self, clip: Clip) -> list[str]:
        """The languages of the clip's recording so far, the main one first."""
        return self._spoken.get(id(clip.recording), [])

    def add(self, clip: Clip, language: str) -> None:
        """Note that a language is spoken in the clip's recording."""
        if language not in (spoken := self._spoken.setdefault(id(clip.recording), [])):
            spoken.append(language)

    def main_languages(self, recordings: Sequence[Sequence[Clip]]) -> list[str | None]:
        """The language of most of each recording. It is None only without `identify`."""
        progress.report(stage := "naming the language", 0)
        samples = [sample(clips) for clips in recordings]
        together = [clip for own in samples for clip in own]
        readings, found = iter(self._read(together, self._hear(together), stage)), []
        for clips, own in zip(recordings, samples, strict=True):
            own_readings = [next(readings) for _ in own]
            found.append(main := self._main(own_readings))
            self._sounds.update((id(clip.recording), own_readings) for clip in clips)
            if main and main != OTHER:
                shared = [main]
                self._spoken.update((id(clip.recording), shared) for clip in clips)
        return found

    def by_sound(self, results: Sequence[ClipResult]) -> list[ClipResult]:
        """A channel's results from Whisper. If none is text, they take the language heard."""
        if results and all(result.raw.score < _NO_TEXT for result in results):
            readings = self._sounds[id(results[0].clip.recording)]
            for code in PARAKEET_LANGUAGES:
                if all(one.heard.get(code, 0) > _LIKELY for one in readings):
                    return [replace(result, language=code) for result in results]
        return list(results)

    def changes(self, results: Sequence[ClipResult]) -> dict[ClipResult, str]:
        """The results that were held to the wrong language, each with the right one."""
        doubtful = [r for r in results if self.spoken(r.clip) and _is_doubtful(r)]
        unlike = {
            result: heard
            for result, heard in zip(doubtful, self._hear([r.clip for r in doubtful]), strict=True)
            if heard.get(result.language or "", 0) < _UNLIKE
        }
        changes, readings = {}, self._read([result.clip for result in unlike], [*unlike.values()])
        for result, reading in zip(unlike, readings, strict=True):
            spoken, heard = self.spoken(result.clip), reading.heard
            likeliest = max(heard, key=heard.__getitem__)
            if reading.odds > 0:
                changes[result] = reading.language
                self.add(result.clip, reading.language)
            elif heard[likeliest] > _LIKELY and likeliest in spoken:
                changes[result] = likeliest
            elif heard[likeliest] > _LIKELY and heard.get(spoken[0], 0) < _NO_ACCENT:
                changes[result] = OTHER
        return {result: code for result, code in changes.items() if code != result.language}

    def _main(self, readings: Sequence[_Reading]) -> str | None:
        odds, votes = defaultdict[str, float](float), defaultdict[str, float](float)
        for one in readings:
            odds[one.language] += one.seconds * one.odds
        for one in readings:
            if odds[one.language] > 0 or not self.identify:
                votes[one.language] += one.seconds * (one.language != OTHER)
            elif sum(one.heard.get(code, 0) for code in PARAKEET_LANGUAGES) < _LIKELY:
                votes[OTHER] += one.seconds
        main = max(votes, key=votes.__getitem__, default=OTHER)
        return None if main == OTHER and not self.identify else main

    def _hear(self, clips: Sequence[Clip]) -> list[Probabilities]:
        unheard = dict.fromkeys(PARAKEET_LANGUAGES, _UNHEARD)
        return self.identify(clips) if self.identify else [unheard] * len(clips)

    def _read(
        self, clips: Sequence[Clip], heard: Sequence[Probabilities], stage: str | None = None
    ) -> list[_Reading]:
        results = run_engine(self.parakeet, [(clip, None) for clip in clips], stage)
        pairs = zip(results, heard, strict=True)
        return [_reading(result, one, self.spoken(result.clip)) for result, one in pairs]


def sample(clips: Sequence[Clip]) -> list[Clip]:
    """The longest clip of each part of a recording."""
    size = -(-len(clips) // _SAMPLE)
    parts = (clips[first : first + size] for first in range(0, len(clips), size))
    return [max(part, key=lambda clip: clip.speech_seconds) for part in parts]


def _is_doubtful(result: ClipResult) -> bool:
    if result.clip.speech_seconds < _SHORTEST_SENTENCE or not result.language:
        return False
    is_weak = not result.words or result.uncertainty >= _DOUBT or bool(result.loops)
    return is_weak or is_foreign(result.text, result.language)


def _reading(result: ClipResult, heard: Probabilities, spoken: Sequence[str]) -> _Reading:
    seconds = result.clip.speech_seconds
    against = -_PRIOR * min(1, _SHORT_SENTENCE / seconds) if spoken else 0
    is_sentence = len({word.letters for word in result.words}) >= _LEAST_WORDS
    odds = {
        code: _BIAS
        + _SOUND * log(heard.get(code, 0) + 1e-3)
        + _UNCERTAINTY * result.uncertainty
        + _SPELLING * lead / len(result.text)
        + (_PRIOR if code in spoken else against)
        for code, lead in plausible_languages(result.text).items()
        if is_sentence or not spoken or code in spoken
    }
    language = max(odds, key=odds.__getitem__, default=OTHER)
    return _Reading(seconds, heard, language, odds.get(language, -1))
