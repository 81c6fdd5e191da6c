"""Check the gaps between detected speech for speech that the detector missed."""

from collections.abc import Sequence
from itertools import pairwise

from transcriber.asr.clips import Clip, whole_clip
from transcriber.asr.detection import SOUND_PAUSE, Span, find_sounds, is_speech_alone
from transcriber.asr.engines.base import Engine
from transcriber.asr.results import ClipResult, run_engine
from transcriber.asr.retries import UNSURE

# Different words that Parakeet must read where the detector hears none. Noise gives one or two.
_LEAST_WORDS = 3
_SHORTEST_SENTENCE = 0.8  # seconds of sound that can hold them


def with_missed_speech(detected: Sequence[Clip], parakeet: Engine | None) -> list[Clip]:
    """Each channel's speech. Whisper invents text for noise, so only Parakeet judges sounds."""
    recordings = [clip.recording for clip in detected]
    speech = [[stretch.speech for stretch in clip.stretches] for clip in detected]
    sounds: list[tuple[list[Span], Clip]] = []
    for samples, spans in zip(recordings, speech, strict=True):
        heard = set(find_sounds(samples, spans))
        stretches = whole_clip(samples, sorted([*spans, *heard])).stretches
        sounds += [(spans, Clip(samples, [one])) for one in stretches if one.speech in heard]
    verdicts = [is_speech_alone(clip.recording, clip.span) for _, clip in sounds]
    if parakeet and sounds:
        verdicts = _read(parakeet, [clip for _, clip in sounds], verdicts)
    for (spans, clip), is_speech in zip(sounds, verdicts, strict=True):
        if is_speech:
            spans.append(clip.span)
    return [whole_clip(one, sorted(spans)) for one, spans in zip(recordings, speech, strict=True)]


def _read(parakeet: Engine, sounds: list[Clip], detected: list[bool]) -> list[bool]:
    """Whether each sound is speech."""
    # The last word of a whispered sentence may be cut off from it.
    follows = [False] + [
        before.recording is after.recording and after.span[0] - before.span[1] < SOUND_PAUSE
        for before, after in pairwise(sounds)
    ]
    worth = [
        sound
        for sound, *reasons in zip(sounds, detected, follows, strict=True)
        if any(reasons) or sound.speech_seconds >= _SHORTEST_SENTENCE
    ]
    results = run_engine(parakeet, [(sound, None) for sound in worth], "checking the gaps")
    read, verdicts = dict(zip(worth, results, strict=True)), list[bool]()
    for sound, is_detected, is_near in zip(sounds, detected, follows, strict=True):
        is_likely = is_detected or (is_near and verdicts[-1])
        verdicts.append(sound in read and _is_speech(read[sound], is_likely))
    return verdicts


def _is_speech(result: ClipResult, detected: bool) -> bool:
    if detected:
        return bool(result.words)
    return (
        len({word.letters for word in result.words}) >= _LEAST_WORDS and result.uncertainty < UNSURE
    )
