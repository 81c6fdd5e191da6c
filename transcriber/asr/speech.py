"""Find the speech in a recording and pack it into clips that fill an engine's window."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from transcriber.audio import RATE, Samples, normalize
from transcriber.models.devices import in_parallel

Span = tuple[float, float]

_FRAME = 512  # samples for each of the detector's decisions
_FRAME_SECONDS = _FRAME / RATE
_BLOCK_FRAMES = 1875  # a minute
_STARTS_ABOVE, _STOPS_BELOW = 0.4, 0.2  # lower than usual: missed speech is lost for good
_SHORTEST_PAUSE = 0.15
_SHORTEST_SPEECH = 0.1
_LONGEST_SPAN = 10.0  # so that clips can be filled, and split again for a retry
_MARGIN = 0.4  # audio kept on each side of speech
_SYLLABLE = 0.12
_LONGEST_JOIN = 15.0  # a word timed to the wrong side of a longer pause would be far off
_GOOD_FILL = 0.85


def find_speech(samples: Samples, threads: int) -> list[Span]:
    odds = _speech_odds(samples, threads)
    spans: list[list[int]] = []
    edges = np.flatnonzero(np.diff(odds > _STOPS_BELOW, prepend=False, append=False))
    for start, end in edges.reshape(-1, 2).tolist():
        if odds[start:end].max() < _STARTS_ABOVE:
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


def _speech_odds(samples: Samples, threads: int) -> Samples:
    from faster_whisper.vad import get_vad_model

    detector = get_vad_model()
    frames = samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME)

    def detect(first: int) -> Samples:
        lead_in = min(first, 60)  # the detector has a memory
        block = frames[first - lead_in : first + _BLOCK_FRAMES].astype(np.float32)
        # The detector misses quiet speech, so each moment is levelled by the peaks around it.
        peaks = np.abs(block).max(axis=1)
        nearby = sliding_window_view(np.pad(peaks, 45), 91).max(axis=1)
        block *= (0.5 / np.maximum(nearby, max(peaks.max() / 20, 1e-4)))[:, None]
        return np.asarray(detector(block.ravel())).ravel()[lead_in:]

    return np.concatenate([[], *in_parallel(detect, range(0, len(frames), _BLOCK_FRAMES), threads)])


def _shorten(samples: Samples, start: int, end: int) -> list[tuple[int, int]]:
    """Cut unbroken speech at its quietest moments. Positions are frames."""
    longest, pieces = int(_LONGEST_SPAN / _FRAME_SECONDS), []
    while end - start > longest:
        first, last = start + longest // 3, min(start + longest, end - longest // 5)
        frames = samples[first * _FRAME : last * _FRAME].astype(np.float32).reshape(-1, _FRAME)
        cut = first + 1 + int(np.convolve(frames.std(axis=1), np.ones(3), "valid").argmin())
        pieces.append((start, cut))
        start = cut
    return [*pieces, (start, end)]


@dataclass(frozen=True)
class Stretch:
    """Speech, and the audio around it that no neighbour has a claim to."""

    speech: Span
    audio: Span


@dataclass(frozen=True, eq=False)
class Clip:
    """Stretches of one recording, played back to back."""

    recording: Samples
    stretches: list[Stretch]

    @property
    def span(self) -> Span:
        return self.stretches[0].speech[0], self.stretches[-1].speech[1]

    @cached_property
    def offsets(self) -> list[float]:
        """Where each stretch starts in the clip, and where the last one ends."""
        return [0.0, *accumulate(s.audio[1] - s.audio[0] for s in self.stretches)]

    @property
    def seconds(self) -> float:
        return self.offsets[-1]

    def samples(self) -> Samples:
        bounds = ((round(time * RATE) for time in stretch.audio) for stretch in self.stretches)
        return normalize(np.concatenate([self.recording[start:end] for start, end in bounds]))

    def locate(self, start: float, end: float) -> Span:
        """Move a word's times to the recording, without the pause that it may have swallowed."""
        first, last = (
            min(max(bisect_right(self.offsets, time) - 1, 0), len(self.stretches) - 1)
            for time in (start, end)
        )
        options = []
        for index in range(first, max(first, last) + 1):
            stretch = self.stretches[index]
            shift = stretch.audio[0] - self.offsets[index]
            low, high = max(start + shift, stretch.speech[0]), min(end + shift, stretch.speech[1])
            # A word in a margin moves to the edge of the speech.
            inside = min(low, stretch.speech[1] - 0.1), max(high, stretch.speech[0] + 0.1)
            options.append((min(high - low, _SYLLABLE), index, inside))
        return max(options)[2]  # starts run early, so the last stretch with a share of it wins

    def split(self, index: int) -> tuple["Clip", "Clip"]:
        before, after = self.stretches[:index], self.stretches[index:]
        return Clip(self.recording, before), Clip(self.recording, after)

    def halves(self) -> tuple["Clip", "Clip"]:
        """Split at a long pause near the middle. It takes two stretches or more."""

        def merit(index: int) -> float:
            off_centre = abs(self.offsets[index] / self.seconds - 0.5)
            return min(_pause_before(self.stretches, index), 1.0) - 3 * off_centre

        return self.split(max(range(1, len(self.stretches)), key=merit))


def _pause_before(stretches: list[Stretch], index: int) -> float:
    return stretches[index].speech[0] - stretches[index - 1].speech[1]


def pack(recording: Samples, speech: list[Span], seconds: float) -> list[Clip]:
    """Clips of up to `seconds`, each ending at the longest pause that leaves it well filled."""
    borders = [(before[1] + after[0]) / 2 for before, after in pairwise(speech)]
    limits = zip([0.0, *borders], [*borders, len(recording) / RATE], strict=True)
    stretches = [
        Stretch((start, end), (max(low, start - _MARGIN), min(high, end + _MARGIN)))
        for (start, end), (low, high) in zip(speech, limits, strict=False)
    ]
    offsets = Clip(recording, stretches).offsets
    clips, first = [], 0
    while first < len(stretches):
        end = max(first + 1, bisect_right(offsets, offsets[first] + seconds) - 1)
        breaks = (i for i in range(first + 1, end) if _pause_before(stretches, i) > _LONGEST_JOIN)
        if cut := next(breaks, 0):
            end = cut
        elif end < len(stretches):
            filled = bisect_right(offsets, offsets[first] + _GOOD_FILL * seconds)
            cuts = range(end, min(filled, end) - 1, -1)
            end = max(cuts, key=lambda index: min(_pause_before(stretches, index), 0.5))
        clips.append(Clip(recording, stretches[first:end]))
        first = end
    return clips
