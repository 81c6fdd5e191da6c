"""Put audio that is not on disk into a private temporary file, as the decoder needs to seek."""

import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from transcriber.errors import RecordingError

Recording = str | Path | BinaryIO | NDArray[Any]

_MOST_CHANNELS = 64


@contextmanager
def on_disk(recording: Recording, sample_rate: int) -> Iterator[tuple[Path, Path]]:
    """The file to read, and the path that the transcript is to name."""
    if isinstance(recording, str | Path):
        yield (Path(recording).expanduser(),) * 2
        return
    with TemporaryDirectory(prefix="transcriber-") as folder:
        path, name = Path(folder, "audio"), getattr(recording, "name", None)
        if isinstance(recording, np.ndarray):
            _write_samples(path, recording, sample_rate)
        elif hasattr(recording, "read") and not isinstance(recording, io.TextIOBase):
            with path.open("wb") as file:
                shutil.copyfileobj(recording, file)
        else:
            raise RecordingError("give a path, a file opened in binary mode, or a NumPy array")
        yield path, Path(name.strip("<>") if isinstance(name, str) else "audio")


def _write_samples(path: Path, samples: NDArray[Any], rate: int) -> None:
    from scipy.io import wavfile

    is_known = samples.dtype.kind == "f" or samples.dtype in (np.int16, np.int32)
    has_channels = samples.ndim == 2 and 0 < samples.shape[1] <= _MOST_CHANNELS
    if not (is_known and (samples.ndim == 1 or has_channels)):
        raise RecordingError(
            "samples are floats, int16 or int32, shaped (time,) or (time, channels), "
            f"and these are {samples.dtype} shaped {samples.shape}"
        )
    wavfile.write(path, rate, samples.astype(np.float32) if samples.dtype.kind == "f" else samples)
