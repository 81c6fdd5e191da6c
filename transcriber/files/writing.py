"""Write a transcript's files whole, and keep a copy of whatever they would destroy."""

import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from transcriber.errors import RecordingError
from transcriber.files.header import is_unedited, without_checksums
from transcriber.files.locks import draft_path
from transcriber.files.marks import is_marked, mark
from transcriber.files.naming import Target
from transcriber.models.moving import move


def write_files(target: Target, contents: Mapping[str, bytes]) -> dict[Path, Path]:
    """Write these formats, under the transcript's lock. Returns the copy of each file kept."""
    kinds = sorted(contents, key=lambda kind: kind == "md")  # last, as it marks the end
    # A link stays a link: the file that it points to is replaced.
    places = {kind: Path(os.path.realpath(target.output(kind))) for kind in kinds}
    drafts = {kind: draft_path(target.markdown, kind, places[kind].parent) for kind in kinds}
    try:
        for kind in kinds:
            _write_draft(drafts[kind], contents[kind], places[kind])
        markdown_time = drafts.get("md", target.markdown).stat().st_mtime_ns
        copies = _keep([target.output(k) for k in kinds if _must_keep(target, k, contents[k])])
        for kind in kinds:
            if kind != "md":
                with suppress(OSError):  # some shares refuse to set times
                    mark(drafts[kind], markdown_time)
            move(drafts[kind], places[kind])
    except OSError as error:
        raise RecordingError(f"cannot write {target.output(kind)} ({error.strerror})") from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
    return copies


def check_writable(path: Path) -> None:
    try:
        if path.is_dir() or (path.exists() and not os.access(path, os.W_OK)):
            raise RecordingError(f"cannot write {path} (it is a folder, or read-only)")
    except OSError as error:
        raise RecordingError(f"cannot write {path} ({error.strerror})") from None


def _write_draft(draft: Path, content: bytes, place: Path) -> None:
    with draft.open("wb") as file:
        with suppress(FileNotFoundError):  # a private transcript stays private
            draft.chmod(place.stat().st_mode)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _must_keep(target: Target, kind: str, new: bytes) -> bool:
    path = target.output(kind)
    if not path.exists() or (old := path.read_bytes()) in (b"", new):
        return False
    if kind != "md":
        return not (target.is_finished and is_marked(path))
    return not (target.is_finished and (is_unedited(path) or _undated(old) == _undated(new)))


def _undated(markdown: bytes) -> str:
    text = without_checksums(markdown.decode(errors="replace"))
    return re.sub(r"\*\*Date\*\*: \d{4}-\d\d-\d\d \d\d:\d\d:\d\d\n", "", text, count=1)


def _keep(paths: list[Path]) -> dict[Path, Path]:
    """Copy the files of one transcript, under the first number that is free for all of them."""
    for number in count(1):
        copies = {path: path.with_suffix(f".kept-{number}{path.suffix}") for path in paths}
        if not any(map(os.path.lexists, copies.values())):
            break
    for path, copy in copies.items():
        _write_draft(copy, path.read_bytes(), path)
        with suppress(OSError):
            shutil.copystat(path, copy)
    return copies
