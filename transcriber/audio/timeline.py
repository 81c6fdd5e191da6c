"""Decode a container packet by packet, keeping true time across gaps and damage."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf
from typing import Any

import av

from transcriber.audio.container import READ_SIZE, Container

# These have no clock: their times are a count of frames, and their lengths may be guesses.
_COUNTED_FORMATS = ("mp3", "aac", "amr", "ac3", "eac3")
# How a recording begins that was joined to the end of another, in formats where that works.
_PART_STARTS = {
    "ogg": re.compile(rb"OggS\x00\x02"),
    **dict.fromkeys(("mp3", "aac"), re.compile(rb"ID3[\x02-\x04]\x00.[\x00-\x7f]{4}", re.DOTALL)),
}
_TAG_BYTES = 128  # of the ID3v1 tag that may end a part
_JITTER = 0.1  # seconds by which timestamps may stray without meaning a gap
_CLOCK_RESET = 60  # in a broadcast stream, a longer jump is a new clock and not a pause
_MIN_LOSS = 0.5  # seconds; a shorter gap is not reported as damage
_DAMAGE_GAP = 2  # seconds; damaged spans closer than this are reported as one
_LENGTH_TOLERANCE = 2  # seconds by which an intact file's header may overstate its length


@dataclass
class _Track:
    """How far the decoding of one audio stream has come."""

    end: float = 0.0  # of the last frame, on our timeline
    shift: float = 0.0  # from the container's clock to ours
    seconds: float = 0.0  # decoded so far
    size: int = 0  # bytes that those took
    rejected: int = 0  # bytes that the decoder refused since the last frame

    def seconds_of(self, size: float) -> float:
        """How long `size` bytes last, at the mean bit rate so far."""
        return size * self.seconds / self.size if self.size else 0.0


def _most_bytes(frames: list[av.AudioFrame]) -> int:
    """More than FLAC needs for these frames: 64-bit samples, and room for headers."""
    return 20_000 + 8 * sum(frame.samples * frame.layout.nb_channels for frame in frames)


class Timeline:
    """Gives each decoded frame its time, and collects in `damage` the spans that were lost."""

    def __init__(self, source: Container, start: float) -> None:
        """`start` is the time at which this part of the file begins."""
        self.container, self.file, self.read_to = source.media, source.file, source.file.tell()
        self.damage: list[tuple[float, float]] = []
        self.next_part: int | None = (
            None  # the byte at which another recording follows, if one does
        )
        self.format = self.container.format.name
        self.counted = self.format in _COUNTED_FORMATS
        self.shift = start - source.origin  # from the container's clock to ours
        self.stated_end = start + source.duration if source.duration else 0.0
        self.tracks = {
            stream.index: _Track(end=start, shift=self.shift)
            for stream in self.container.streams.audio
            if stream.cctx  # phones add a spatial track that nothing else can decode
        }
        self.position = 0  # of the last packet, in bytes
        self.packed = 0  # bytes that came in packets
        self.unpacked: int | None = None  # bytes that did not: headers, padding, damage
        self.skipped = 0.0  # those of the unpacked bytes that were met recently
        self.reached = 0.0  # the latest time in any stream, video included

    def frames(self) -> Iterator[tuple[int, float, av.AudioFrame]]:
        """Yield each track's index, start time and frame."""
        for packet in self._packets():
            if (track := self.tracks.get(packet.stream.index)) is None:
                continue
            try:
                frames = packet.decode()
            except av.FFmpegError:
                if self.counted and self._finds_next_part(self.position + packet.size + _TAG_BYTES):
                    return
                track.rejected += packet.size * (bytes(packet)[:3] != b"TAG")
                continue
            if self.format == "flac" and packet.size > _most_bytes(frames):
                track.rejected += packet.size  # the parser wrapped the damage around a good frame
                continue
            for frame in frames:
                start = self._start_time(track, frame)
                seconds = frame.samples / frame.sample_rate
                # Ogg shows the jump in time only some frames after the jump in the file.
                self.skipped *= 0 if self.counted else max(0, 1 - seconds)
                track.end, track.seconds = start + seconds, track.seconds + seconds
                yield packet.stream.index, start, frame
            track.size += packet.size
        if self.next_part is None:
            self._check_ending()

    def _packets(self) -> Iterator[Any]:
        for _ in range(100):  # a demuxer that keeps failing has nothing more to give
            try:
                for packet in self.container.demux():
                    self._count_bytes(packet)
                    yield packet
                return
            except av.FFmpegError, IndexError:  # IndexError: damage that looks like a new stream
                if self.format == "ogg" and self._finds_next_part(self.file.tell()):
                    return
        end = max((track.end for track in self.tracks.values()), default=0)
        self._add_damage(end, max(end, self.stated_end))

    def _finds_next_part(self, end: int) -> bool:
        """Whether another recording begins between the last packet and the byte `end`."""
        if self.format in _PART_STARTS and any(track.seconds for track in self.tracks.values()):
            resume = self.file.tell()  # the demuxer goes on from there
            self.file.seek(self.position)
            found = _PART_STARTS[self.format].search(self.file.read(max(0, end - self.position)))
            self.file.seek(resume)
            self.next_part = self.position + found.start() if found else None
        return self.next_part is not None

    def _count_bytes(self, packet: Any) -> None:
        if (position := packet.pos) is not None and position >= 0:
            self.position, unpacked = position, position - self.packed
            if self.unpacked is not None:
                self.skipped += max(0, unpacked - self.unpacked)
            self.unpacked = unpacked
        if self.format == "aac":  # its positions do not show what it passed over
            jump, self.read_to = self.file.tell() - self.read_to, self.file.tell()
            self.skipped += jump - READ_SIZE if jump > 2 * READ_SIZE else 0
        self.packed += packet.size
        if packet.pts is not None:
            time_base = packet.time_base
            ticks = packet.pts + (packet.duration or 0)
            seconds = ticks * time_base.numerator / time_base.denominator
            self.reached = max(self.reached, seconds + self.shift)

    def _start_time(self, track: _Track, frame: av.AudioFrame) -> float:
        rejected, unread = track.rejected, track.seconds_of(track.rejected + self.skipped)
        track.rejected = 0
        if self.counted or frame.time is None:
            gap = unread if rejected or (self.counted and unread > _JITTER) else 0.0
        else:
            gap = frame.time + track.shift - track.end
            resets = self.format == "mpegts" and unread < gap / 2
            if gap < -1 or (resets and gap > _CLOCK_RESET and track.size):
                track.shift -= gap
                gap = 0.0
            gap = gap if gap > _JITTER else 0.0
        # A gap with no lost bytes behind it is a pause in recording, not damage.
        if (rejected and (track.size or gap)) or (gap > _MIN_LOSS and unread > gap / 3):
            self._add_damage(track.end, track.end + gap)
        return track.end + gap

    def _check_ending(self) -> None:
        stated = self.stated_end
        for track in self.tracks.values():
            # Tags and rubbish after the last frame are common, and cost no speech.
            lost = min(track.seconds_of(track.rejected), stated - track.end if stated else inf)
            if track.rejected and (not track.size or lost > _MIN_LOSS):
                self._add_damage(track.end, track.end + max(lost, 0))
        # A guessed length agrees with the file's size, so one far beyond it was not guessed.
        bit_rate = getattr(self.container.streams.audio[0].cctx, "bit_rate", 0) or 0
        reliable = not self.counted or stated * bit_rate / 8 > 1.1 * self.container.size
        if reliable and self.reached and stated > self.reached + _LENGTH_TOLERANCE:
            self._add_damage(self.reached, stated)

    def _add_damage(self, start: float, end: float) -> None:
        if self.damage and self.damage[-1][0] <= start < self.damage[-1][1] + _DAMAGE_GAP:
            start, last_end = self.damage.pop()
            end = max(end, last_end)
        self.damage.append((start, end))
