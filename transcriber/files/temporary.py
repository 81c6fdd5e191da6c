"""Put audio that is not on disk into a temporary file, as the decoder needs to seek.

The system deletes that file when its process ends, so not even a kill leaves a copy.
"""

import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from transcriber.errors import RecordingError

Recording = str | Path | BinaryIO | NDArray[Any]

_MOST_CHANNELS = 64
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_TEMPORARY", 0) | getattr(os, "O_BINARY", 0)


class _TemporaryPath(Path):
    def open(self, *_: Any, **__: Any) -> Any:
        """Windows needs the flag to share such a file, and macOS shares the position."""
        file = os.fdopen(os.open(self, _READ_FLAGS), "rb")
        file.seek(0)
        return file


@contextmanager
def on_disk(recording: Recording, sample_rate: int) -> Iterator[tuple[Path, Path]]:
    """The file to read, and the path that the transcript is to name."""
    if isinstance(recording, str | Path):
        yield (Path(recording).expanduser(),) * 2
        return
    with TemporaryFile(prefix="transcriber-") as file:
        if isinstance(recording, np.ndarray):
            _write_samples(file, recording, sample_rate)
        elif hasattr(recording, "read") and not isinstance(recording, io.TextIOBase):
            shutil.copyfileobj(recording, file)
        else:
            raise RecordingError("give a path, a file opened in binary mode, or a NumPy array")
        file.flush()
        path = _TemporaryPath(file.name if os.name == "nt" else f"/dev/fd/{file.fileno()}")
        name = getattr(recording, "name", None)
        yield path, Path(name.strip("<>") if isinstance(name, str) else "audio")


def _write_samples(file: IO[bytes], samples: NDArray[Any], rate: int) -> None:
    from scipy.io import wavfile

    is_known = samples.dtype.kind == "f" or samples.dtype in (np.int16, np.int32)
    has_channels = samples.ndim == 2 and 0 < samples.shape[1] <= _MOST_CHANNELS
    if not (is_known and (samples.ndim == 1 or has_channels)):
        raise RecordingError(
            "samples are floats, int16 or int32, shaped (time,) or (time, channels), "
            f"and these are {samples.dtype} shaped {samples.shape}"
        )
    wavfile.write(file, rate, samples.astype(np.float32) if samples.dtype.kind == "f" else samples)
