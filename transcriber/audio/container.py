"""Open a recording's container, and read what its header states."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import av

from transcriber.errors import RecordingError
from transcriber.transcript import RATE

READ_SIZE = 4096  # bytes
_PLACEHOLDER_RANGE = 1 << 16  # a WAV that was streamed states a size this near to 2 or 4 GB


class UnreadableError(RecordingError):
    """FFmpeg cannot open the file."""


@dataclass(frozen=True)
class Container:
    """An open recording, or one part of a file into which several were joined."""

    media: Any  # PyAV's container
    file: BinaryIO
    duration: float  # seconds that the header states, or 0

    @property
    def origin(self) -> float:
        """The time on the container's clock that a player shows as 0."""
        return float(self.media.start_time or 0) / av.time_base


@contextmanager
def open_container(path: Path, offset: int = 0) -> Iterator[Container]:
    """`offset` is the byte at which a joined part begins. Raises RecordingError."""
    try:
        if not path.is_file():
            raise RecordingError("not a file" if path.exists() else "no such file")
        if not path.stat().st_size:
            raise RecordingError("the file is empty")
        with path.open("rb") as file:
            head, size = file.read(12), file.seek(0, os.SEEK_END)
            file.seek(0)
            wav_size = int.from_bytes(head[4:8], "little") + 8 if head[8:] == b"WAVE" else size
            options = {
                # With an open file and no protocol, a playlist cannot reach any file or address.
                "protocol_whitelist": "none",
                "skip_initial_bytes": str(offset),
            }
            # A recorder that crashed, or passed 4 GB, leaves more than its WAV header states.
            if size > wav_size + RATE:
                options["ignore_length"] = "1"
            if head[8:] == b"AVI ":  # read by its index, which keeps true times across damage
                options["fflags"] = "+sortdts"
            with av.open(file, "r", container_options=options, buffer_size=READ_SIZE) as media:
                if not media.streams.audio:
                    raise RecordingError("it has no audio track")
                yield Container(media, file, _stated_duration(media, size, wav_size))
    except av.FFmpegError as error:
        raise UnreadableError(f"not a recording, or cut off ({error.strerror})") from None
    except OSError as error:
        raise RecordingError(f"cannot be read ({error.strerror})") from None


def _stated_duration(media: Any, size: int, wav_size: int) -> float:
    ticks, start = media.duration or 0, media.start_time or 0
    if "matroska" in media.format.name and 0 < start < ticks:  # it states the time of its end
        ticks -= start
    is_placeholder = any(abs(wav_size - limit) < _PLACEHOLDER_RANGE for limit in (1 << 31, 1 << 32))
    if wav_size > size and not is_placeholder:  # FFmpeg shortens the duration to fit the file
        ticks *= wav_size / size
    return float(ticks / av.time_base)
