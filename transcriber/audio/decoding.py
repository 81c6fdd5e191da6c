"""Open a recording, resample its tracks to 16 kHz and mix their channels."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from numpy.typing import NDArray

from transcriber.audio.timeline import READ_SIZE, Timeline
from transcriber.errors import RecordingError
from transcriber.transcript import RATE

MAX_HOURS = 24
Samples = NDArray[np.floating[Any]]  # audio at RATE
_BLOCK = 4 * RATE  # samples resampled at a time
_PEAK = 0.7  # of full scale, after `normalize`
_INVERTED_CORRELATION = -0.5  # below this, a channel is wired the wrong way round
_DUPLICATE_CORRELATION = 0.98  # above this, two channels carry one signal


@dataclass(frozen=True)
class Audio:
    """A decoded recording."""

    channels: list[Samples]  # float16: half the memory, and as exact for quiet speech as for loud
    damage: list[tuple[float, float]]  # start and end, in seconds, of what could not be decoded

    @property
    def duration(self) -> float:
        return max(map(len, self.channels)) / RATE


def load_audio(path: str | Path) -> NDArray[np.float32]:
    """The recording as 16 kHz mono samples, with all its tracks mixed."""
    return np.asarray(sum(c.astype(np.float32) for c in decode(Path(path).expanduser()).channels))


def decode(path: Path, split_channels: bool = False) -> Audio:
    """One channel for each track, or with `split_channels` for each channel of each track."""
    with _open(path) as (container, file):
        if _stated_duration(container) > MAX_HOURS * 3600:
            raise _too_long()
        timeline, mixer = Timeline(container, file), _Mixer(split_channels)
        resamplers: dict[int, _Resampler] = {}
        for track, time, frame in timeline.frames():
            if time > MAX_HOURS * 3600:
                raise _too_long()
            if track not in resamplers or not resamplers[track].continues(time, frame):
                if track in resamplers:
                    resamplers[track].push(None)
                resamplers[track] = _Resampler(mixer, track, time, frame)
            resamplers[track].push(frame)
        for resampler in resamplers.values():
            resampler.push(None)
    if not resamplers and (timeline.damage or not timeline.tracks):
        raise RecordingError("none of its audio can be decoded")
    return Audio(mixer.finish(), timeline.damage)


def probe_duration(path: Path) -> float:
    """The length that the header states, or 0 if it states none or cannot be read."""
    try:
        with _open(path) as (container, _):
            return _stated_duration(container)
    except RecordingError:
        return 0.0


def normalize(samples: Samples) -> NDArray[np.float32]:
    """Bring quiet speech to the level that the models were trained on."""
    floats = samples.astype(np.float32)
    floats *= _PEAK / max(float(np.abs(floats).max(initial=0)), 1e-5)
    return floats


def _stated_duration(container: Any) -> float:
    return float(container.duration or 0) / av.time_base


def _too_long() -> RecordingError:
    return RecordingError(f"longer than the limit of {MAX_HOURS} hours; split it first")


def _demuxer_options(file: BinaryIO) -> dict[str, str]:
    head, size = file.read(12), file.seek(0, os.SEEK_END)
    file.seek(0)
    # A recorder that crashed, or passed 4 GB, leaves more audio than its WAV header states.
    outgrown = head[8:] == b"WAVE" and size > int.from_bytes(head[4:8], "little") + RATE
    # Given an open file and no protocol, a playlist cannot reach other files or addresses.
    return {"protocol_whitelist": "none", "ignore_length": str(int(outgrown))}


@contextmanager
def _open(path: Path) -> Iterator[tuple[Any, BinaryIO]]:
    try:
        if not path.is_file():
            raise RecordingError("not a file" if path.exists() else "no such file")
        if not path.stat().st_size:
            raise RecordingError("the file is empty")
        with (
            path.open("rb") as file,
            av.open(
                file,
                "r",
                container_options=_demuxer_options(file),
                buffer_size=READ_SIZE,
                metadata_errors="ignore",
            ) as container,
        ):
            if not container.streams.audio:
                raise RecordingError("it has no audio track")
            yield container, file
    except av.FFmpegError as error:
        raise RecordingError(f"not a recording, or cut off ({error.strerror})") from None
    except OSError as error:
        raise RecordingError(f"cannot be read ({error.strerror})") from None


class _Mixer:
    """Collects blocks, at any position, into a channel for each track or each of its channels."""

    def __init__(self, split: bool) -> None:
        self.split = split
        self.channels: dict[tuple[int, int], Samples] = {}
        self.length = 0

    def add(self, track: int, position: int, block: Samples) -> None:
        block = np.nan_to_num(block, posinf=0, neginf=0)
        end = position + block.shape[1]
        self.length = max(self.length, end)
        for index, row in enumerate(block if self.split else [downmix(block)]):
            channel = self.channels.setdefault((track, index), np.zeros(0, np.float16))
            if len(channel) < end:
                channel.resize(end + end // 32, refcheck=False)  # in place: never two copies
            channel[position:end] = row.clip(-32768, 32768)

    def finish(self) -> list[Samples]:
        kept: list[Samples] = []
        for _, channel in sorted(self.channels.items()):
            channel.resize(self.length, refcheck=False)
            if channel.any() and not any(_is_duplicate(channel, other) for other in kept):
                kept.append(channel)
        return kept or [np.zeros(self.length, np.float16)]


class _Resampler:
    """Resamples one stretch of a track that has no gap and no change of format."""

    def __init__(self, mixer: _Mixer, track: int, time: float, frame: av.AudioFrame) -> None:
        self.mixer, self.track, self.next_time = mixer, track, time
        self.position = round(time * RATE)
        self.format = self._format(frame)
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
            self.mixer.add(self.track, self.position, np.ascontiguousarray(samples))
            self.position += block.samples


def downmix(channels: Samples) -> Samples:
    """Average the channels, inverting any that would cancel the loudest."""
    products = np.einsum("it,jt->ij", channels, channels)
    loudest, norms = products.diagonal().argmax(), np.sqrt(products.diagonal())
    signs = np.where(products[loudest] < _INVERTED_CORRELATION * norms * norms[loudest], -1, 1)
    return np.asarray(np.einsum("i,it->t", (signs / len(signs)).astype(np.float32), channels))


def _is_duplicate(first: Samples, second: Samples) -> bool:
    """Whether two channels carry one signal, as both sides of most stereo files do."""
    a, b = (channel[::16].astype(np.float32) for channel in (first, second))
    return bool(abs(a @ b) > _DUPLICATE_CORRELATION * np.linalg.norm(a) * np.linalg.norm(b))
