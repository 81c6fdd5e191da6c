"""Parakeet for its languages, and Whisper for speech in any other."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

from transcriber import progress
from transcriber.asr.clips import Clip, joined
from transcriber.asr.cuts import cut
from transcriber.asr.engines.base import Engine
from transcriber.asr.languages.chooser import OTHER, Identify, LanguageChooser
from transcriber.asr.recognition import Speech, of_channel, recognize
from transcriber.asr.results import ClipResult, Request, run_engine
from transcriber.asr.retries import PARAKEET_RETRIES, RETRIES
from transcriber.models.catalogue import PARAKEET_LANGUAGES


class AutoRecognizer:
    """The work on a group of recordings. Without `identify`, Parakeet reads everything.

    If Whisper cannot be loaded, `load_whisper` raises where it is required, and else gives None.
    """

    def __init__(
        self,
        parakeet: Engine,
        identify: Identify | None,
        load_whisper: Callable[[bool], Engine | None],
    ) -> None:
        self.parakeet, self.load_whisper = parakeet, load_whisper
        self.chooser = LanguageChooser(parakeet, identify)

    def recognize(self, recordings: Sequence[Speech]) -> list[ClipResult]:
        clips = {one: [c for whole in one.channels for c in self._cut(whole)] for one in recordings}
        unknown = {one: own for one, own in clips.items() if own and not one.language}
        main = dict(zip(unknown, self.chooser.main_languages([*unknown.values()]), strict=True))
        requests = [
            (clip, language)
            for one, own in clips.items()
            if (language := main.get(one, one.language)) != OTHER
            for clip in own
        ]
        phrases = self._read(requests)
        others = [one for one, language in main.items() if language == OTHER]
        if others and (whisper := self.load_whisper(True)):
            phrases += self._back_to_parakeet(recognize(whisper, others))
        return self._with_foreign_phrases(phrases, recordings)

    def _cut(self, speech: Clip) -> list[Clip]:
        return cut(speech, self.parakeet.clip_seconds, by_voice=True)

    def _read(self, requests: Sequence[Request]) -> list[ClipResult]:
        """Parakeet's phrases. First a whole clip, and then a phrase, may change its language."""
        clips: list[list[ClipResult]] = []
        for first in range(0, len(requests), size := self.parakeet.batch_size):
            progress.report("recognising", first / len(requests))
            results = run_engine(self.parakeet, requests[first : first + size], None)
            results = self._in_own_language(results)
            clips += [[r] if r.sounds_foreign else PARAKEET_RETRIES.phrases(r) for r in results]
        retried = PARAKEET_RETRIES.run(self.parakeet, clips)
        return self._in_own_language([phrase for phrases in retried for phrase in phrases])

    def _in_own_language(self, results: list[ClipResult]) -> list[ClipResult]:
        changes = self.chooser.changes([r for r in results if not r.sounds_foreign])
        known = {result: code for result, code in changes.items() if code != OTHER}
        again = run_engine(self.parakeet, [(r.clip, code) for r, code in known.items()], None)
        new = {result: replace(result, sounds_foreign=True) for result in changes}
        new.update(zip(known, again, strict=True))
        return [new.get(result, result) for result in results]

    def _with_foreign_phrases(
        self, phrases: list[ClipResult], recordings: Sequence[Speech]
    ) -> list[ClipResult]:
        """They share Whisper's windows, which cost the same however little they hold."""
        foreign = [phrase for phrase in phrases if phrase.sounds_foreign]
        if not foreign or not (whisper := self.load_whisper(False)):
            return phrases
        speech = []
        for one in recordings:
            channels = (of_channel(foreign, channel) for channel in one.channels)
            if clips := [joined([phrase.clip for phrase in own]) for own in channels if own]:
                speech.append(Speech(clips, None, self.chooser.spoken(clips[0])))
        results = recognize(whisper, speech)
        found = {phrase: _chosen(phrase, _parts_in(phrase.clip, results)) for phrase in foreign}
        return [result for phrase in phrases for result in found.get(phrase, [phrase])]

    def _back_to_parakeet(self, results: Sequence[ClipResult]) -> list[ClipResult]:
        """Wherever Whisper hears one of Parakeet's languages, Parakeet makes fewer errors."""
        kept, requests = list[ClipResult](), list[tuple[Clip, str]]()
        for (language, _), run in groupby(results, lambda r: (r.language, id(r.clip.recording))):
            if language in PARAKEET_LANGUAGES:
                requests += [(clip, language) for clip in self._cut(joined([r.clip for r in run]))]
            else:
                kept += run
        for clip, code in requests:
            self.chooser.add(clip, code)
        return kept + self._read(requests)


def _chosen(phrase: ClipResult, by_whisper: list[ClipResult]) -> list[ClipResult]:
    """Whisper's text counts in a language that Parakeet lacks. In the others, it had its turn."""
    if any(one.words and one.language not in PARAKEET_LANGUAGES for one in by_whisper):
        return by_whisper if RETRIES.improves(phrase, by_whisper) else [phrase]
    # The doubt is gone only if Whisper heard the same language without being told.
    same = all(r.language == phrase.language and r.raw.language_probabilities for r in by_whisper)
    return [replace(phrase, sounds_foreign=not same)]


def _parts_in(clip: Clip, results: Sequence[ClipResult]) -> list[ClipResult]:
    start, end = clip.stretches[0].audio[0], clip.stretches[-1].audio[1]
    return [
        result.within(part)
        for result in results
        if result.clip.recording is clip.recording
        and result.clip.span[0] < end
        and start < result.clip.span[1]
        and (part := result.clip.between(start, end)).stretches
    ]
