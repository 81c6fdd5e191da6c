"""Which files under a folder are recordings."""

import os
from collections.abc import Callable
from pathlib import Path

Stamp = tuple[int, int] | None  # size and modification time; None if there is no such file

_KINDS = (
    "wav mp3 flac ogg oga opus m4a m4b aac wma amr aif aiff caf "
    "mp4 m4v mkv mka avi mov webm wmv ts mts 3gp"
)
EXTENSIONS = tuple(f".{kind}" for kind in _KINDS.split())


def is_recording(name: str) -> bool:
    """Hidden files are not: among them are the `._` companions that macOS writes."""
    return name.lower().endswith(EXTENSIONS) and not name.startswith(".")


def recordings_in(folder: Path, on_error: Callable[[OSError], None] | None = None) -> list[Path]:
    found, seen = [], set()
    for parent, folders, names in os.walk(folder, onerror=on_error, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:  # a link to a folder already visited
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += [Path(parent, name) for name in sorted(names) if is_recording(name)]
    return found


def stamp(path: Path) -> Stamp:
    """What changes while a file is being written."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
