"""Parakeet for its languages, and Whisper for speech in any other."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from transcriber import progress
from transcriber.arrays import Array
from transcriber.asr.clips import Clip, joined
from transcriber.asr.cuts import cut
from transcriber.asr.engines.base import Engine
from transcriber.asr.languages.chooser import OTHER, Identify, LanguageChooser, sample
from transcriber.asr.recognition import Speech, of_channel, recognize
from transcriber.asr.results import ClipResult, Request, run_engine
from transcriber.asr.retries import PARAKEET_RETRIES, RETRIES
from transcriber.asr.voices import on_timeline
from transcriber.models.catalogue import PARAKEET_LANGUAGES
from transcriber.voice_features import VoiceFeatures

_READ = 0.95  # of the progress of a step is its first reading, and the rest the checks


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
        self._voices: list[tuple[Clip, Array]] = []

    def recognize(self, recordings: Sequence[Speech]) -> list[ClipResult]:
        clips = {one: [c for whole in one.channels for c in self._cut(whole)] for one in recordings}
        unknown = {one: own for one, own in clips.items() if own and not one.language}
        # The clips that name the language are not encoded again.
        sampled = _READ * _seconds(map(sample, unknown.values())) / _seconds(clips.values())
        with progress.part(0, sampled):
            main = dict(zip(unknown, self.chooser.main_languages([*unknown.values()]), strict=True))
        others = [one for one, language in main.items() if language == OTHER]
        own = {one: clips[one] for one in recordings if one not in others}
        read = sampled + (_READ - sampled) * _seconds(own.values()) / _seconds(clips.values())
        with progress.part(sampled, read):
            requests = [(clip, main.get(one, one.language)) for one in own for clip in own[one]]
            phrases = self._read(requests, self._voices)
        with progress.part(read, _READ):
            if others and (whisper := self.load_whisper(True)):
                with progress.part(0, _READ):
                    results = recognize(whisper, others)
                with progress.part(_READ, 1):
                    channels = (of_channel(results, c) for one in others for c in one.channels)
                    named = [result for own in channels for result in self.chooser.by_sound(own)]
                    phrases += self._back_to_parakeet(named)
        with progress.part(_READ, 1):
            return self._with_foreign_phrases(phrases, recordings)

    def voices(self, channel: Clip) -> VoiceFeatures | None:
        """None unless Parakeet read the whole recording."""
        own = (one for one in self._voices if one[0].recording is channel.recording)
        return on_timeline(channel.recording, own)

    def _cut(self, speech: Clip) -> list[Clip]:
        return cut(speech, self.parakeet.clip_seconds, by_voice=True)

    def _read(
        self, requests: Sequence[Request], voices: list[tuple[Clip, Array]]
    ) -> list[ClipResult]:
        """Parakeet's phrases. First a whole clip, and then a phrase, may change its language."""
        clips: list[list[ClipResult]] = []
        for first in range(0, len(requests), size := self.parakeet.batch_size):
            batch = requests[first : first + size]
            start, end = (_READ * done / len(requests) for done in (first, first + len(batch)))
            with progress.part(start, end):
                results = run_engine(self.parakeet, batch, "recognising")
            voices += [(r.clip, r.raw.voices) for r in results if r.raw.voices is not None]
            with progress.part(end, end):
                results = self._in_own_language(results)
            clips += [[r] if r.sounds_foreign else PARAKEET_RETRIES.phrases(r) for r in results]
        with progress.part(_READ, _READ):
            retried = PARAKEET_RETRIES.run(self.parakeet, clips)
            return self._in_own_language([phrase for phrases in retried for phrase in phrases])

    def _in_own_language(self, results: list[ClipResult]) -> list[ClipResult]:
        changes = self.chooser.changes([r for r in results if not r.sounds_foreign])
        known = {result: code for result, code in changes.items() if code != OTHER}
        again = run_engine(self.parakeet, [(r.clip, code) for r, code in known.items()])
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
        results, found = recognize(whisper, speech), dict[ClipResult, list[ClipResult]]()
        for channel in (channel for one in speech for channel in one.channels):
            own = of_channel(results, channel)
            found |= {p: _chosen(p, _parts_in(p.clip, own)) for p in of_channel(foreign, channel)}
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
        return kept + self._read(requests, [])


def _chosen(phrase: ClipResult, by_whisper: list[ClipResult]) -> list[ClipResult]:
    """Whisper's text counts in a language that Parakeet lacks. In the others, it had its turn."""
    if any(one.words and one.language not in PARAKEET_LANGUAGES for one in by_whisper):
        return by_whisper if RETRIES.improves(phrase, by_whisper) else [phrase]
    # The doubt is gone only if Whisper heard the same language without being told.
    same = all(r.language == phrase.language and r.raw.language_probabilities for r in by_whisper)
    return [replace(phrase, sounds_foreign=not same)]


def _parts_in(clip: Clip, results: Sequence[ClipResult]) -> list[ClipResult]:
    """`results` are those of the clip's channel, in order."""
    start, end = clip.stretches[0].audio[0], clip.stretches[-1].audio[1]
    first = bisect_right(results, start, key=lambda result: result.clip.span[1])
    last = bisect_left(results, end, key=lambda result: result.clip.span[0])
    parts = ((result, result.clip.between(start, end)) for result in results[first:last])
    return [result.within(part) for result, part in parts if part.stretches]


def _seconds(groups: Iterable[Sequence[Clip]]) -> float:
    return sum(clip.seconds for clips in groups for clip in clips) or 1e-9
