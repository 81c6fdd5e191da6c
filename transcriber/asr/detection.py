"""Find the speech in a recording."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from transcriber.audio import RATE, Samples
from transcriber.audio.samples import runs
from transcriber.models.devices import cores

Span = tuple[float, float]  # start and end, in seconds
_Frames = tuple[int, int]  # start and end

_FRAME = 512  # samples for each of the detector's decisions
_FRAME_SECONDS = _FRAME / RATE
_BLOCK_FRAMES = round(60 / _FRAME_SECONDS)
_WARM_UP_FRAMES = 60  # the detector is recurrent, so each block starts about 2 s early
_SILENCE = 1e-10  # the power of the rounding noise of 16-bit audio

# Tuned values.
_ONSET, _OFFSET = 0.4, 0.2  # probabilities; lower than usual, as missed speech is lost for good
_SHORTEST_PAUSE = 0.15  # seconds
_SHORTEST_SPEECH = 0.1  # seconds
_LONGEST_SPAN = 10.0  # seconds; so that clips can be filled, and split again for a retry
_NEARBY_FRAMES = 45  # on each side of a frame, which set its gain and its noise floor
_MOST_GAIN = 20  # over the loudest part of a block; more would turn its pauses into noise
_ABOVE_FLOOR = 9  # decibels; steady noise strays less from its own lowest frames
SOUND_PAUSE = 0.4  # seconds within one sound
_SHORTEST_SOUND = 0.5  # seconds; shorter ones are mostly breaths and clicks
_EDGE_FRAMES = 2  # beside detected speech, which hold its onset or its decay
_SURE, _SHORTEST_SURE = 0.7, 0.25  # a probability, and the seconds for which a sound must pass it


def load_detector() -> Callable[[Samples], Any]:
    from faster_whisper.vad import get_vad_model

    return cast(Callable[[Samples], Any], get_vad_model())


def find_speech(samples: Samples, threads: int) -> list[Span]:
    probabilities = _speech_probabilities(samples, threads)
    sure = [
        run for run in runs(probabilities > _OFFSET) if probabilities[slice(*run)].max() >= _ONSET
    ]
    spans = _in_seconds(samples, _joined(sure, _SHORTEST_PAUSE))
    return [(start, end) for start, end in spans if end - start >= _SHORTEST_SPEECH]


def find_sounds(samples: Samples, speech: list[Span]) -> list[Span]:
    """Sound outside `speech` that rises and falls as speech does, however quiet it is.

    The detector misses whispers, and quiet or brief speech beside loud.
    """
    frames = _frames(samples)
    edges = [0, *(round(time / _FRAME_SECONDS) for span in speech for time in span), len(frames)]
    sounds = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        start, end = start + _EDGE_FRAMES * (start > 0), end - _EDGE_FRAMES * (end < len(frames))
        if (end - start) * _FRAME_SECONDS < _SHORTEST_SOUND:
            continue
        blocks = np.array_split(frames[start:end], 1 + (end - start) // _BLOCK_FRAMES)
        power = np.concatenate([block.astype(np.float32).var(axis=1) for block in blocks])
        decibels = 10 * np.log10(power + _SILENCE)
        active = decibels > _nearby(decibels).min(axis=1) + _ABOVE_FLOOR
        sounds += [
            (start + first, start + last)
            for first, last in _joined(runs(active), SOUND_PAUSE)
            if active[first:last].sum() * _FRAME_SECONDS >= _SHORTEST_SOUND
        ]
    return _in_seconds(samples, sounds)


def is_speech_alone(samples: Samples, sound: Span) -> bool:
    """Whether the detector takes a sound for speech when it has nothing louder beside it."""
    alone = samples[round(sound[0] * RATE) : round(sound[1] * RATE)]
    return bool(np.sum(_detect(_frames(alone)) > _SURE) * _FRAME_SECONDS >= _SHORTEST_SURE)


def quietest_moment(samples: Samples, start: float, end: float) -> float:
    """The best place for a cut in unbroken speech."""
    first, last = (round(time / _FRAME_SECONDS) for time in (start, end))
    return _quietest(samples, first, last) * _FRAME_SECONDS


def _frames(samples: Samples) -> Samples:
    return samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME)


def _nearby(values: NDArray[np.floating]) -> NDArray[np.floating]:
    """For each frame, the values of the frames around it."""
    return sliding_window_view(np.pad(values, _NEARBY_FRAMES, "edge"), 2 * _NEARBY_FRAMES + 1)


def _speech_probabilities(samples: Samples, threads: int) -> NDArray[np.floating]:
    frames = _frames(samples)

    def detect(first: int) -> NDArray[np.floating]:
        warm_up = min(first, _WARM_UP_FRAMES)
        return _detect(frames[first - warm_up : first + _BLOCK_FRAMES])[warm_up:]

    # Not `in_parallel`, whose limit on BLAS is the process's: this may run beside other work.
    with ThreadPoolExecutor(cores(threads)) as pool:
        return np.concatenate([[], *pool.map(detect, range(0, len(frames), _BLOCK_FRAMES))])


def _detect(frames: Samples) -> NDArray[np.floating]:
    block = frames.astype(np.float32)
    block -= _nearby(block.mean(axis=1)).mean(axis=1, keepdims=True)  # a DC offset is no peak
    # The detector misses quiet speech, so each moment is levelled by the peaks around it.
    peaks = np.abs(block).max(axis=1)
    lowest = max(peaks.max() / _MOST_GAIN, 1e-4)
    block *= (0.5 / np.maximum(_nearby(peaks).max(axis=1), lowest))[:, None]
    return np.asarray(load_detector()(block.ravel())).ravel()


def _joined(spans: list[_Frames], shortest_pause: float) -> list[_Frames]:
    joined: list[_Frames] = []
    for start, end in spans:
        if joined and (start - joined[-1][1]) * _FRAME_SECONDS < shortest_pause:
            start = joined.pop()[0]
        joined.append((start, end))
    return joined


def _in_seconds(samples: Samples, spans: list[_Frames]) -> list[Span]:
    parts = (part for span in spans for part in _shorten(samples, *span))
    return [(start * _FRAME_SECONDS, end * _FRAME_SECONDS) for start, end in parts]


def _shorten(samples: Samples, start: int, end: int) -> list[_Frames]:
    """Cut unbroken speech at its quietest moments."""
    longest, parts = int(_LONGEST_SPAN / _FRAME_SECONDS), []
    while end - start > longest:
        first, last = start + longest // 3, min(start + longest, end - longest // 5)
        parts.append((start, cut := _quietest(samples, first, last)))
        start = cut
    return [*parts, (start, end)]


def _quietest(samples: Samples, first: int, last: int) -> int:
    levels = _frames(samples)[first:last].astype(np.float32).std(axis=1)
    return first + 1 + int(np.convolve(levels, np.ones(3), "valid").argmin())
