"""Decode a recording's tracks to 16 kHz."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from transcriber.audio.channels import arrange
from transcriber.audio.container import UnreadableError, open_container
from transcriber.audio.samples import Samples
from transcriber.audio.stereo import StereoCues
from transcriber.audio.timeline import Timeline
from transcriber.errors import RecordingError
from transcriber.transcript import RATE

MAX_HOURS = 24
_BLOCK = 4 * RATE  # samples resampled at a time


@dataclass(frozen=True)
class Audio:
    """A decoded recording."""

    channels: list[Samples]  # float16: half the memory, and as exact for quiet speech as for loud
    damage: list[tuple[float, float]]  # start and end, in seconds, of what could not be decoded
    titles: list[str]  # of each channel's track; empty unless it names that channel alone
    cues: list[StereoCues | None] = field(default_factory=list)  # where a channel mixes a pair

    def __post_init__(self) -> None:
        self.cues.extend([None] * (len(self.channels) - len(self.cues)))

    @property
    def duration(self) -> float:
        return max(map(len, self.channels)) / RATE


def load_audio(path: str | Path) -> NDArray[np.float32]:
    """The recording as 16 kHz mono samples, with all its tracks mixed."""
    channels = decode(Path(path).expanduser(), split_channels=False).channels
    return np.asarray(sum(channel.astype(np.float32) for channel in channels))


def decode(path: Path, split_channels: bool | None = None) -> Audio:
    """The channels that are to be recognised apart; see `arrange`."""
    tracks, damage, titles = _Tracks(), [], dict[int, str]()
    offset: int | None = 0
    while offset is not None:
        try:
            with open_container(path, offset) as container:
                _check_length(container.duration)
                timeline = Timeline(container, tracks.length / RATE)
                _resample(timeline, tracks)
                for stream in container.media.streams.audio:
                    titles.setdefault(stream.index, stream.metadata.get("title", ""))
        except UnreadableError:
            if not offset:
                raise
            damage.append((tracks.length / RATE,) * 2)  # what follows only looked like a recording
            break
        damage += timeline.damage
        offset = timeline.next_part
    if not tracks.channels and (damage or not timeline.tracks):
        raise RecordingError("none of its audio can be decoded")
    groups, owners, centres = list[list[Samples]](), [], []
    for track, channels in tracks.finish().items():
        if track in tracks.surround:
            centres.append(len(groups))
            groups.append([channels.pop(2)])
            owners.append(track)
        groups.append(channels)
        owners.append(track)
    arranged = arrange(groups, split_channels, centres)
    names = ["" if one.track is None else titles.get(owners[one.track], "") for one in arranged]
    unique = [name if names.count(name) == 1 else "" for name in names]
    return Audio([one.samples for one in arranged], damage, unique, [one.cues for one in arranged])


def probe_duration(path: Path) -> float:
    """The length that the header states, or 0 if it states none or cannot be read."""
    try:
        with open_container(path) as container:
            return container.duration
    except RecordingError:
        return 0.0


def _check_length(seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise RecordingError(f"longer than the limit of {MAX_HOURS} hours; split it first")


def _resample(timeline: Timeline, tracks: _Tracks) -> None:
    resamplers: dict[int, _Resampler] = {}
    for track, time, frame in timeline.frames():
        _check_length(time)
        if track not in resamplers or not resamplers[track].continues(time, frame):
            if track in resamplers:
                resamplers[track].push(None)
            resamplers[track] = _Resampler(tracks, track, time, frame)
        resamplers[track].push(frame)
    for resampler in resamplers.values():
        resampler.push(None)


class _Tracks:
    """Collects blocks, at any position, into each track's channels."""

    def __init__(self) -> None:
        self.channels: dict[int, list[Samples]] = defaultdict(list)
        # Tracks whose third channel is the centre. It has the dialogue, so it is set apart.
        self.surround: set[int] = set()
        self.length = 0

    def add(self, track: int, position: int, block: Samples) -> None:
        block = np.nan_to_num(block, posinf=0, neginf=0).clip(-32768, 32768)
        end, channels = position + block.shape[1], self.channels[track]
        self.length = max(self.length, end)
        # Where a track changes between mono and stereo, the mono part goes to both sides.
        while len(channels) < len(block):
            channels.append(channels[0].copy() if channels else np.zeros(0, np.float16))
        for index, channel in enumerate(channels):
            if len(channel) < end:
                channel.resize(end + end // 32, refcheck=False)  # in place: never two copies
            channel[position:end] = block[index % len(block)]

    def finish(self) -> dict[int, list[Samples]]:
        for channels in self.channels.values():
            for channel in channels:
                channel.resize(self.length, refcheck=False)
        return dict(sorted(self.channels.items())) or {0: [np.zeros(0, np.float16)]}


class _Resampler:
    """Resamples one stretch of a track that has no gap and no change of format."""

    def __init__(self, tracks: _Tracks, track: int, time: float, frame: av.AudioFrame) -> None:
        self.tracks, self.track, self.next_time = tracks, track, time
        self.position = round(time * RATE)
        self.format = self._format(frame)
        if [channel.name for channel in frame.layout.channels][2:3] == ["FC"]:
            tracks.surround.add(track)
        # Packed, because PyAV cannot read the planes of eight channels or more.
        self.resampler = av.AudioResampler("flt", rate=RATE, frame_size=_BLOCK)

    @staticmethod
    def _format(frame: av.AudioFrame) -> tuple[int, str, str]:
        return frame.sample_rate, frame.layout.name, frame.format.name

    def continues(self, time: float, frame: av.AudioFrame) -> bool:
        return abs(time - self.next_time) < 1e-3 and self._format(frame) == self.format

    def push(self, frame: av.AudioFrame | None) -> None:
        if frame is not None:
            self.next_time += frame.samples / frame.sample_rate
            frame.pts = None
        for block in self.resampler.resample(frame):
            samples: Any = block.to_ndarray().reshape(block.samples, -1).T
            self.tracks.add(self.track, self.position, samples)
            self.position += block.samples
