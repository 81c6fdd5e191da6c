"""Tell a recording from another of the same name, without reading more of it than needed."""

import zlib
from pathlib import Path
from typing import NamedTuple

from transcriber.errors import RecordingError
from transcriber.files.scan import Status, files_of, status_of

_BLOCKS, _BLOCK_SIZE = 32, 4096  # what is sampled from a file; the size is in bytes


class Fingerprint(NamedTuple):
    """A recording's size, its modification time, and two checksums."""

    size: int
    modified: int  # see `time_of`
    sample: int  # of blocks spread over the file: quick, and enough while the size is unchanged
    audio: int  # of all the audio packets, which a change of tags leaves alone

    @classmethod
    def of(cls, path: Path) -> Fingerprint:
        status = status_of(path)
        return cls(status.size, time_of(status), _sample_checksum(path), _audio_checksum(path))

    def matches(self, path: Path) -> bool:
        if status_of(path).size == self.size and _sample_checksum(path) == self.sample:
            return True
        return _audio_checksum(path) == self.audio != 0


def time_of(status: Status) -> int:
    """The low 32 bits of the modification time in microseconds: enough to see it change."""
    return status.modified // 1000 % 2**32


def _sample_checksum(recording: Path) -> int:
    checksum = 0
    for path in files_of(recording):
        size = path.stat().st_size
        with path.open("rb", buffering=0) as file:
            for block in range(_BLOCKS):
                file.seek(size * block // _BLOCKS)
                checksum = zlib.crc32(file.read(_BLOCK_SIZE), checksum)
    return checksum


def _audio_checksum(recording: Path) -> int:
    """0 if the audio cannot be read to its end, as a part of it proves nothing."""
    from transcriber.audio.container import open_container

    checksum = 0
    try:
        for path in files_of(recording):
            with open_container(path) as container:
                for packet in container.media.demux(container.media.streams.audio):
                    checksum = zlib.crc32(bytes(packet), checksum)
    except RecordingError, IndexError:  # the latter, for a track that begins in mid-stream
        return 0
    return checksum
