"""Speakers of a recording with several channels. A person is taken to stay on one channel."""

import re
from collections.abc import Sequence
from dataclasses import replace

from transcriber import progress
from transcriber.audio import Audio
from transcriber.diarization.diarizer import Diarizer
from transcriber.transcript import Diarization, Interval, Word, speaker_counts
from transcriber.voice_features import VoiceFeatures

# What recorders call a track when nobody has named it.
_DEFAULT_TITLE = re.compile(
    r"(?i)(audio|sound|track|channel|stream|speaker|mono|stereo|surround|default|handler|[\W\d_])*"
)


def diarize_channels(
    diarizer: Diarizer,
    audio: Audio,
    speaking: Sequence[bool],
    speakers: int | range | None,
    voices: Sequence[VoiceFeatures | None],
) -> list[Diarization]:
    """One result for each channel. `speakers` counts the voices of all of them together."""

    def analyse(index: int, count: int | range | None) -> Diarization:
        if not speaking[index]:
            return Diarization([], [])
        with progress.part(index / len(speaking), (index + 1) / len(speaking)):
            return diarizer.analyse(audio.channels[index], count, audio.cues[index], voices[index])

    channels, allowed = range(len(speaking)), speaker_counts(speakers) if speakers else None
    if sum(speaking) == 1 or not allowed:
        return [analyse(index, speakers) for index in channels]
    if allowed[-1] <= sum(speaking):
        return [analyse(index, 1) for index in channels]
    found = [analyse(index, None) for index in channels]
    # The channels with the most voices, and then the most speech, make up the difference.
    for index in sorted(channels, key=lambda index: _size(found[index]), reverse=True):
        total = sum(_size(one)[0] for one in found)
        if missing := min(max(total, allowed[0]), allowed[-1]) - total:
            found[index] = analyse(index, max(1, _size(found[index])[0] + missing))
    return found


def one_voice(words: Sequence[Word]) -> Diarization:
    """For a channel that is known to be one person's."""
    intervals = [Interval(word.start, word.end, 0) for word in words]
    return Diarization(intervals, intervals)


def named_after(found: Diarization, title: str) -> Diarization:
    """A track's only voice takes its title, unless `voices` has named it."""
    clusters = {interval.cluster for interval in found.intervals}
    if len(clusters) != 1 or found.names or _DEFAULT_TITLE.fullmatch(title):
        return found
    return replace(found, names=dict.fromkeys(clusters, title.strip()))


def _size(found: Diarization) -> tuple[int, float]:
    """The number of voices, and the seconds of speech."""
    seconds = sum(interval.end - interval.start for interval in found.intervals)
    return len({interval.cluster for interval in found.intervals}), seconds
