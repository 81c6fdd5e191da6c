"""Write a transcript's files whole, and keep a copy of whatever they would destroy."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from transcriber.errors import RecordingError
from transcriber.models.moving import move
from transcriber.saved.locks import draft_path


def write_files(
    markdown: Path, contents: Mapping[Path, bytes], kept: Sequence[Path], check: Callable[[], None]
) -> dict[Path, Path]:
    """Returns the copy of each file kept. `check` may raise, just before anything is replaced."""
    # A link stays a link: the file that it points to is replaced.
    places = {path: Path(os.path.realpath(path)) for path in contents}
    drafts = {path: draft_path(path, places[path].parent) for path in contents}
    for number in count(1):  # the first that is free for all of them
        copies = {path: path.with_suffix(f".kept-{number}{path.suffix}") for path in kept}
        if not any(map(os.path.lexists, copies.values())):
            break
    try:
        for path, content in contents.items():
            if path == markdown and b"\r\n" in content_of(path):  # as an editor saved it
                content = content.replace(b"\n", b"\r\n")
            _write(drafts[path], content, path, markdown)
        check()
        for path, copy in copies.items():
            _write(copy, path.read_bytes(), path)
            with suppress(OSError):
                shutil.copystat(path, copy)
        for path in contents:
            move(drafts[path], places[path])
    except OSError as error:
        raise RecordingError(f"cannot write {path} ({error.strerror})") from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
    return copies


def content_of(path: Path) -> bytes:
    """Empty if there is no such file."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise RecordingError(f"cannot read {path.name} ({error.strerror})") from None


def check_writable(path: Path) -> None:
    if os.path.isdir(path) or (os.path.exists(path) and not os.access(path, os.W_OK)):  # noqa: PTH110, PTH112
        raise RecordingError(f"cannot write {path} (it is a folder, or read-only)")


def _write(path: Path, content: bytes, *models: Path) -> None:
    """The file is as private as the most private of `models`, and its owner can write it."""
    modes = [model.stat().st_mode for model in models if model.exists()]
    with path.open("wb") as file:
        with suppress(PermissionError, IndexError):  # FAT has no modes, and there may be no model
            path.chmod(modes[0] & modes[-1] | 0o600)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
