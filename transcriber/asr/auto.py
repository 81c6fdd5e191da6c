"""Parakeet first, and Whisper for the other languages and for phrases in doubt."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from transcriber.asr.clips import Clip, Stretch, pack
from transcriber.asr.engines.base import Engine
from transcriber.asr.phrases import CONFIDENT, SHORTEST_RETRY, UNSURE, recognize_phrases
from transcriber.asr.recognition import Speech, recognize
from transcriber.asr.results import ClipResult
from transcriber.asr.text_language import is_foreign, plausible_languages
from transcriber.models.catalogue import PARAKEET_LANGUAGES

Probabilities = dict[str, float]  # of each language

# Tuned values.
_LIKELY = 0.5  # probability from which audio is taken to be in a language
_CERTAIN = 0.9  # probability at which a clip's language counts, whatever the rest is in
_LEAST_TEXT_SHARE = 0.1  # of the characters, confidently in a language, for it to be the main one
_LEAST_EVIDENCE = 0.6  # that share plus the language's mean probability in the audio
_WHISPER_HANDICAP = 1.6  # on its uncertainty: at equal values Parakeet is more often right


@dataclass(eq=False)
class _Recording:
    """The work on one recording."""

    speech: Clip
    spoken: list[str]  # the languages that it is known to have, the main one first
    probabilities: Probabilities = field(default_factory=lambda: defaultdict(float))
    phrases: list[ClipResult] = field(default_factory=list)  # Parakeet's
    other_languages: list[Clip] = field(default_factory=list)  # clips not given to Parakeet
    # What Whisper is to recognise, by the language that it sounds like, or "" if none.
    for_whisper: dict[str, list[Stretch]] = field(default_factory=lambda: defaultdict(list))


@dataclass(frozen=True)
class AutoRecognizer:
    """Chooses a model for each phrase. With the defaults, it is Parakeet alone."""

    parakeet: Engine
    language: str | None
    identify: Callable[[Sequence[Clip]], list[Probabilities]] = lambda clips: [{} for _ in clips]
    # Loads Whisper. If that fails, it raises where Whisper is `required` and otherwise gives None.
    whisper: Callable[[bool], Engine | None] = lambda required: None

    def recognize(self, speech: Sequence[Clip]) -> list[list[ClipResult]]:
        given = [self.language] if self.language else []
        recordings = [_Recording(whole, [*given]) for whole in speech]
        clips = self._route(recordings)
        found = recognize_phrases(self.parakeet, [clip for _, clip in clips], "recognising")
        for (recording, _), phrases in zip(clips, found, strict=True):
            recording.phrases += phrases
        for recording in recordings:
            recording.spoken = recording.spoken or _main_language(recording)
        self._find_doubts(recordings)
        by_whisper = self._run_whisper(recordings)
        self._return_to_parakeet(recordings, by_whisper)
        return [_final_results(recording, by_whisper) for recording in recordings]

    def _route(self, recordings: list[_Recording]) -> list[tuple[_Recording, Clip]]:
        """Name each clip's language. Returns the clips for Parakeet."""
        seconds = self.parakeet.clip_seconds
        clips = [(one, clip) for one in recordings for clip in pack(one.speech, seconds)]
        if self.language:
            return clips
        identified = list(zip(clips, self.identify([clip for _, clip in clips]), strict=True))
        for (recording, clip), probabilities in identified:
            share = clip.seconds / recording.speech.seconds
            for code, probability in probabilities.items():
                recording.probabilities[code] += share * probability
        chosen = []
        for (recording, clip), probabilities in identified:
            here, overall = _other_share(probabilities), _other_share(recording.probabilities)
            if here >= _CERTAIN or (here + overall) / 2 > _LIKELY:
                recording.other_languages.append(clip)
                recording.for_whisper[""] += clip.stretches
            else:
                chosen.append((recording, clip))
        return chosen

    def _find_doubts(self, recordings: list[_Recording]) -> None:
        """Hand Whisper the phrases in doubt, unless they only show a change of language."""
        doubts = [(r, p) for r in recordings for p in r.phrases if _is_doubtful(p, r.spoken)]
        clips = [] if self.language else [phrase.clip for _, phrase in doubts]
        identified = self.identify(clips) or [{} for _ in doubts]
        sounds_like = [_likely_language(probabilities) for probabilities in identified]
        for (recording, phrase), code in zip(doubts, sounds_like, strict=True):
            if recording.spoken and code not in recording.spoken and _confirms(phrase, code):
                recording.spoken.append(code)
        for (recording, phrase), code in zip(doubts, sounds_like, strict=True):
            if not _is_doubtful(phrase, recording.spoken):
                continue
            if not recording.spoken:
                code = ""
            elif not code or (
                code not in recording.spoken and phrase.clip.speech_seconds < SHORTEST_RETRY
            ):
                code = recording.spoken[0]
            recording.for_whisper[code] += phrase.clip.stretches

    def _run_whisper(self, recordings: list[_Recording]) -> dict[Stretch, ClipResult]:
        """Phrases share Whisper's windows, which cost the same however little they hold."""
        speech = [
            Speech(
                Clip(one.speech.recording, sorted(stretches, key=lambda stretch: stretch.speech)),
                language=code if code in one.spoken else None,
                spoken=one.spoken,
            )
            for one in recordings
            for code, stretches in one.for_whisper.items()
        ]
        required = any(
            one.other_languages or (one.for_whisper and not one.spoken) for one in recordings
        )
        if not speech or not (whisper := self.whisper(required)):
            return {}
        return {
            stretch: result
            for results in recognize(whisper, speech)
            for result in results
            for stretch in result.clip.stretches
        }

    def _return_to_parakeet(
        self, recordings: list[_Recording], by_whisper: dict[Stretch, ClipResult]
    ) -> None:
        """Whisper may find that a clip is in one of Parakeet's languages after all."""
        returned = [
            (recording, result)
            for recording in recordings
            for result in _other_results(recording, by_whisper)
            if result.language in PARAKEET_LANGUAGES
        ]
        found = recognize_phrases(
            self.parakeet, [result.clip for _, result in returned], "checking"
        )
        for (recording, result), phrases in zip(returned, found, strict=True):
            recording.phrases += phrases
            by_whisper |= {stretch: result for p in phrases for stretch in p.clip.stretches}


def _other_results(
    recording: _Recording, by_whisper: dict[Stretch, ClipResult]
) -> list[ClipResult]:
    return [one for clip in recording.other_languages for one in _results_in(clip, by_whisper)]


def _final_results(
    recording: _Recording, by_whisper: dict[Stretch, ClipResult]
) -> list[ClipResult]:
    others = _other_results(recording, by_whisper)
    results = [result for result in others if result.language not in PARAKEET_LANGUAGES]
    for phrase in recording.phrases:
        results += _better(phrase, _results_in(phrase.clip, by_whisper), recording.spoken)
    return results


def _other_share(probabilities: Probabilities) -> float:
    return sum(value for code, value in probabilities.items() if code not in PARAKEET_LANGUAGES)


def _likely_language(probabilities: Probabilities) -> str:
    return next((code for code, value in probabilities.items() if value > _LIKELY), "")


def _main_language(recording: _Recording) -> list[str]:
    """The language on which the audio and Parakeet's confident text agree, if there is one."""
    characters = sum(len(phrase.text) for phrase in recording.phrases)
    shares: Probabilities = defaultdict(float)
    for phrase in recording.phrases:
        if phrase.words and phrase.uncertainty < CONFIDENT:
            for code in plausible_languages(phrase.text):
                shares[code] += len(phrase.text) / characters
    evidence = {
        code: share + recording.probabilities[code]
        for code, share in shares.items()
        if share >= _LEAST_TEXT_SHARE
    }
    main = max(evidence, key=evidence.__getitem__, default=None)
    return [main] if main and evidence[main] >= _LEAST_EVIDENCE else []


def _confirms(phrase: ClipResult, language: str) -> bool:
    """Whether Parakeet confidently wrote the language that the phrase sounds like."""
    is_long = bool(phrase.words) and phrase.clip.speech_seconds >= SHORTEST_RETRY
    return (
        is_long and phrase.uncertainty < CONFIDENT and language in plausible_languages(phrase.text)
    )


def _is_doubtful(phrase: ClipResult, spoken: list[str]) -> bool:
    is_weak = not phrase.words or phrase.uncertainty >= UNSURE or bool(phrase.loops)
    is_long = phrase.clip.speech_seconds >= SHORTEST_RETRY
    return (is_weak and (is_long or not spoken)) or is_foreign(phrase.text, spoken)


def _results_in(clip: Clip, by_stretch: dict[Stretch, ClipResult]) -> list[ClipResult]:
    return [
        result.within(Clip(clip.recording, list(stretches)))
        for result, stretches in groupby(clip.stretches, by_stretch.get)
        if result
    ]


def _better(
    phrase: ClipResult, by_whisper: list[ClipResult], spoken: list[str]
) -> list[ClipResult]:
    """Parakeet's phrase, with its language named, or Whisper's results for the same speech."""
    expected = [*spoken, *(r.language for r in by_whisper if r.language and not r.raw.not_speech)]
    plausible = plausible_languages(phrase.text)
    language = next((code for code in (*expected, *plausible) if code in plausible), None)
    kept = [replace(phrase, language=language)]
    if not by_whisper or not _is_doubtful(phrase, expected):
        return kept
    if is_foreign(phrase.text, expected) and phrase.uncertainty >= CONFIDENT:
        return by_whisper
    rival = replace(phrase, words=[word for result in by_whisper for word in result.words])
    if not rival.words or rival.loops:
        return kept
    if not phrase.words or phrase.loops or by_whisper[0].language not in PARAKEET_LANGUAGES:
        return by_whisper
    # A foreign phrase that Parakeet is confident of counts as one that it is unsure of.
    is_likelier = _WHISPER_HANDICAP * rival.uncertainty < max(phrase.uncertainty, UNSURE)
    return by_whisper if is_likelier and 2 * len(rival.text) > len(phrase.text) else kept
