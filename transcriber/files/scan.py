"""Which files under a folder are recordings."""

import mimetypes
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

Stamp = tuple[int, int] | None  # size and modification time; None if there is no such file

TRANSCRIPT_ENDING = "-transcript.md"

_KINDS = (
    "wav wave bwf rf64 w64 aif aiff aifc caf au snd voc sph flac wv ape tta tak shn dsf dff "
    "mp3 mp2 mpa mpga aac adts m4a m4b m4r ogg oga opus spx weba wma mpc oma ra "
    "ac3 eac3 ec3 dts mka amr awb 3ga gsm qcp dss "
    "mp4 m4v mov qt mkv webm ogv ogm avi divx wmv asf wtv flv f4v f4a 3gp 3gpp 3g2 "
    "mpg mpeg mpe vob ts mts m2ts m2t mxf dv rm rmvb nut"
)
EXTENSIONS = tuple(f".{kind}" for kind in _KINDS.split())
_RECALL_ON_DATA_ACCESS = 0x400000  # a file attribute of Windows


def is_recording(name: str) -> bool:
    """Hidden files are not: among them are the `._` companions that macOS writes."""
    return name.lower().endswith(EXTENSIONS) and not name.startswith(".")


def looks_like_recording(path: Path) -> bool:
    """For a file that a search passed over: one that is hidden, or has an unknown extension."""
    if path.name.lower().endswith(EXTENSIONS):
        return not path.name.startswith("._")
    kind = mimetypes.guess_type(path.name)[0] or ""
    is_vague = kind.startswith(("audio/", "video/")) or kind.endswith(("octet-stream", "x-trash"))
    if (kind and not is_vague) or path.name.startswith(".") or not os.path.isfile(path):  # noqa: PTH113
        return False
    import filetype

    try:
        return (filetype.guess_mime(path) or "").startswith(("audio/", "video/"))
    except OSError:
        return False


def files_in(folder: Path, on_error: Callable[[OSError], None] | None = None) -> Iterator[Path]:
    """Every file, in order of name, but none in a hidden folder."""
    seen = set()
    for parent, folders, names in os.walk(folder, onerror=on_error, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:  # a link to a folder already visited
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names))


def recordings_in(
    folder: Path,
    on_error: Callable[[OSError], None] | None = None,
    on_other: Callable[[Path], None] | None = None,
) -> list[Path]:
    found = []
    for path in files_in(folder, on_error):
        if is_recording(path.name):
            found.append(path)
        elif on_other:
            on_other(path)
    return found


def is_excluded(path: Path, patterns: Sequence[str]) -> bool:
    """Whether a pattern matches the end of a relative path, or of one of its folders."""
    parts = (path, *path.parents[:-1]) if patterns else ()
    return any(
        PurePath(str(p).lower()).match(pattern.lower()) for p in parts for pattern in patterns
    )


def files_of(recording: Path) -> list[Path]:
    """A recording is one file, or with `tracks` a folder that has a file for each person."""
    return recordings_in(recording) if os.path.isdir(recording) else [recording]  # noqa: PTH112


class Status(NamedTuple):
    """Of all of a recording's files. Times are in nanoseconds."""

    size: int
    modified: int
    changed: int  # a file that is renamed or unpacked into place keeps its modification time
    is_online_only: bool  # as in OneDrive, where opening the file downloads all of it


def status_of(recording: Path) -> Status:
    found = [path.stat() for path in files_of(recording)]
    modified = max((one.st_mtime_ns for one in found), default=0)
    changed = max([modified, *(one.st_ctime_ns for one in found)])
    online = any(getattr(one, "st_file_attributes", 0) & _RECALL_ON_DATA_ACCESS for one in found)
    return Status(sum(one.st_size for one in found), modified, changed, online)


def stamp(path: Path) -> Stamp:
    """What changes while a file is being written."""
    try:
        return status_of(path)[:2]
    except OSError:
        return None
