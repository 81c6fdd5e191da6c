"""A clip: stretches of a recording's speech, played back to back for an engine."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from transcriber.asr.detection import Span, find_speech
from transcriber.audio import RATE, Samples, normalize

# Tuned values.
_MARGIN = 0.4  # seconds of audio kept on each side of speech
_SYLLABLE = 0.12  # seconds of a word that place it in a stretch
_LEVEL_RANGE = 4  # 12 dB: the most by which a stretch stays under the loudest in its clip


@dataclass(frozen=True, eq=False)
class Stretch:
    """Speech, and the audio around it that belongs to no neighbour."""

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

    @property
    def speech_seconds(self) -> float:
        return sum(stretch.speech[1] - stretch.speech[0] for stretch in self.stretches)

    def samples(self) -> Samples:
        """Its audio. Models skip speech that is far quieter than the rest, so that is raised."""

        def cut(span: Span) -> Samples:
            return self.recording[round(span[0] * RATE) : round(span[1] * RATE)].astype(np.float32)

        parts = [cut(stretch.audio) for stretch in self.stretches]
        peaks = [np.ptp(speech) if len(speech := cut(s.speech)) else 0 for s in self.stretches]
        least = max(peaks) / _LEVEL_RANGE
        for part, peak in zip(parts, peaks, strict=True):
            part -= part.sum() / max(1, len(part))
            if 0 < peak < least:
                np.clip(part * (least / peak), -max(peaks) / 2, max(peaks) / 2, out=part)
        return normalize(np.concatenate(parts))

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

    def between(self, start: float, end: float) -> Clip:
        """The part of this clip between two times of the recording. It may have no stretches."""

        def cut(span: Span) -> Span:
            return max(span[0], start), min(span[1], end)

        parts = (Stretch(cut(stretch.speech), cut(stretch.audio)) for stretch in self.stretches)
        return Clip(self.recording, [part for part in parts if part.speech[0] < part.speech[1]])

    def halves(self) -> tuple[Clip, Clip]:
        """Split at a long pause near the middle. It takes two stretches or more."""

        def merit(index: int) -> float:
            off_centre = abs(self.offsets[index] / self.seconds - 0.5)
            pause = stretches[index].speech[0] - stretches[index - 1].speech[1]
            return min(pause, 1.0) - 3 * off_centre

        stretches = self.stretches
        middle = max(range(1, len(stretches)), key=merit)
        return Clip(self.recording, stretches[:middle]), Clip(self.recording, stretches[middle:])


def joined(clips: Sequence[Clip]) -> Clip:
    """Clips of one channel, in order, as one."""
    return Clip(clips[0].recording, [stretch for clip in clips for stretch in clip.stretches])


def detected_speech(recording: Samples, threads: int) -> Clip:
    """What the detector takes for speech."""
    return whole_clip(recording, find_speech(recording, threads))


def whole_clip(recording: Samples, speech: list[Span]) -> Clip:
    """All of a recording's speech as one clip, for `cut` to divide."""
    borders = [(before[1] + after[0]) / 2 for before, after in pairwise(speech)]
    limits = zip([0.0, *borders], [*borders, len(recording) / RATE], strict=True)
    stretches = [
        Stretch((start, end), (max(low, start - _MARGIN), min(high, end + _MARGIN)))
        for (start, end), (low, high) in zip(speech, limits, strict=False)
    ]
    return Clip(recording, stretches)
