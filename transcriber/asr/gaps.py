"""Check the gaps between detected speech for speech that the detector missed."""

from collections.abc import Sequence
from itertools import pairwise

from transcriber.asr.clips import Clip, whole_clip
from transcriber.asr.detection import SOUND_PAUSE, Span, find_sounds, find_speech, is_speech_alone
from transcriber.asr.engines.base import Engine
from transcriber.asr.results import ClipResult, run_engine
from transcriber.asr.retries import UNSURE
from transcriber.audio import Samples

# Different words that Parakeet must read where the detector hears none. Noise gives one or two.
_LEAST_WORDS = 3


def find_all_speech(
    recordings: Sequence[Samples], threads: int, parakeet: Engine | None
) -> list[Clip]:
    """Each recording's speech. Whisper invents text for noise, so only Parakeet judges sounds."""
    speech = [find_speech(samples, threads) for samples in recordings]
    sounds: list[tuple[list[Span], Clip]] = []
    for samples, spans in zip(recordings, speech, strict=True):
        found = set(find_sounds(samples, spans))
        stretches = whole_clip(samples, sorted([*spans, *found])).stretches
        sounds += [(spans, Clip(samples, [one])) for one in stretches if one.speech in found]
    verdicts = [is_speech_alone(clip.recording, clip.span) for _, clip in sounds]
    if parakeet:
        results = run_engine(parakeet, [(clip, None) for _, clip in sounds], "checking the gaps")
        verdicts = list(map(_is_speech, results, verdicts))
        # The last word of a whispered sentence may be cut off from it.
        for index, (before, after) in enumerate(pairwise(results)):
            pause = after.clip.span[0] - before.clip.span[1]
            if verdicts[index] and before.clip.recording is after.clip.recording:
                verdicts[index + 1] |= pause < SOUND_PAUSE and bool(after.words)
    for (spans, clip), is_speech in zip(sounds, verdicts, strict=True):
        if is_speech:
            spans.append(clip.span)
    return [whole_clip(one, sorted(spans)) for one, spans in zip(recordings, speech, strict=True)]


def _is_speech(result: ClipResult, detected: bool) -> bool:
    if detected:
        return bool(result.words)
    return (
        len({word.letters for word in result.words}) >= _LEAST_WORDS and result.uncertainty < UNSURE
    )
