"""Find the speech in a recording."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from transcriber.audio import RATE, Samples
from transcriber.models.devices import in_parallel

Span = tuple[float, float]  # start and end, in seconds

_FRAME = 512  # samples for each of the detector's decisions
_FRAME_SECONDS = _FRAME / RATE
_BLOCK_FRAMES = round(60 / _FRAME_SECONDS)
_WARM_UP_FRAMES = 60  # the detector is recurrent, so each block starts about 2 s early

# Tuned values.
_ONSET, _OFFSET = 0.4, 0.2  # probabilities; lower than usual, as missed speech is lost for good
_SHORTEST_PAUSE = 0.15  # seconds
_SHORTEST_SPEECH = 0.1  # seconds
_LONGEST_SPAN = 10.0  # seconds; so that clips can be filled, and split again for a retry
_LEVEL_FRAMES = 45  # on each side of a frame, whose peak sets its gain


def find_speech(samples: Samples, threads: int) -> list[Span]:
    probabilities = _speech_probabilities(samples, threads)
    spans: list[list[int]] = []
    edges = np.flatnonzero(np.diff(probabilities > _OFFSET, prepend=False, append=False))
    for start, end in edges.reshape(-1, 2).tolist():
        if probabilities[start:end].max() < _ONSET:
            continue
        if spans and (start - spans[-1][1]) * _FRAME_SECONDS < _SHORTEST_PAUSE:
            spans[-1][1] = end
        else:
            spans.append([start, end])
    return [
        (start * _FRAME_SECONDS, end * _FRAME_SECONDS)
        for span in spans
        for start, end in _shorten(samples, *span)
        if (end - start) * _FRAME_SECONDS >= _SHORTEST_SPEECH
    ]


def _speech_probabilities(samples: Samples, threads: int) -> NDArray[np.float32]:
    from faster_whisper.vad import get_vad_model

    detector = get_vad_model()
    frames = samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME)

    def detect(first: int) -> NDArray[np.float32]:
        lead_in = min(first, _WARM_UP_FRAMES)
        block = frames[first - lead_in : first + _BLOCK_FRAMES].astype(np.float32)
        # The detector misses quiet speech, so each moment is levelled by the peaks around it.
        peaks = np.abs(block).max(axis=1)
        nearby = sliding_window_view(np.pad(peaks, _LEVEL_FRAMES), 2 * _LEVEL_FRAMES + 1).max(
            axis=1
        )
        block *= (0.5 / np.maximum(nearby, max(peaks.max() / 20, 1e-4)))[:, None]
        return np.asarray(detector(block.ravel())).ravel()[lead_in:]

    return np.concatenate([[], *in_parallel(detect, range(0, len(frames), _BLOCK_FRAMES), threads)])


def _shorten(samples: Samples, start: int, end: int) -> list[tuple[int, int]]:
    """Cut unbroken speech at its quietest moments. Positions are frames."""
    longest, parts = int(_LONGEST_SPAN / _FRAME_SECONDS), []
    while end - start > longest:
        first, last = start + longest // 3, min(start + longest, end - longest // 5)
        frames = samples[first * _FRAME : last * _FRAME].astype(np.float32).reshape(-1, _FRAME)
        cut = first + 1 + int(np.convolve(frames.std(axis=1), np.ones(3), "valid").argmin())
        parts.append((start, cut))
        start = cut
    return [*parts, (start, end)]
