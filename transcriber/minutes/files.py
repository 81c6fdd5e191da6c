"""`NAME-minutes.md`. A comment in it shows which transcript it is of, and whether it was edited."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from transcriber.errors import ChangedError, RecordingError
from transcriber.files.scan import TRANSCRIPT_ENDING
from transcriber.minutes.document import Draft, Minutes, entries, render
from transcriber.render.markdown import relative_source
from transcriber.saved import TranscriptFiles
from transcriber.saved.locks import holding, lock_path
from transcriber.saved.record import digest
from transcriber.saved.writing import check_writable, content_of, write_files
from transcriber.transcript import Transcript

MINUTES_ENDING = "-minutes.md"
_CHECKSUMS = re.compile(rb"<!-- transcript (\w+), text (\w+) -->\s*")

# "stale" and "edited" are of an earlier transcript. A file that is not ours counts as edited.
State = Literal["missing", "current", "stale", "edited"]


def minutes_path(files: TranscriptFiles) -> Path:
    name = files.markdown.name.removesuffix(TRANSCRIPT_ENDING).removesuffix(".md")
    return files.folder / f"{name}{MINUTES_ENDING}"


def state_of(files: TranscriptFiles) -> State:
    if not (content := content_of(minutes_path(files))).strip():
        return "missing"
    if not (found := _CHECKSUMS.search(content)):
        return "edited"
    if found[1].decode() == files.header.digest:
        return "current"
    return "stale" if _is_unedited(content) else "edited"


def read_minutes(files: TranscriptFiles) -> Minutes | None:
    """None if there are none."""
    try:
        text = content_of(minutes_path(files)).decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise RecordingError(f"{minutes_path(files).name} is not UTF-8; save it as UTF-8") from None
    return Minutes(entries(text), state_of(files) == "current") if text.strip() else None


def write_minutes(
    files: TranscriptFiles, make: Callable[[Transcript], Draft]
) -> tuple[Draft, dict[Path, Path]]:
    """Returns the draft, and the copy that is kept if the minutes had been edited."""
    path, before = minutes_path(files), content_of(minutes_path(files))

    def check() -> None:
        files.check()
        if content_of(path) != before:
            raise ChangedError(f"{path.name} was edited in the meantime, and is kept")

    with holding(lock_path(path)):
        check_writable(path)
        draft = make(files.transcript)
        text = render(draft, files.transcript, relative_source(files.markdown, files.folder))
        comment = f"<!-- transcript {files.header.digest}, text {digest(text.encode())} -->"
        content = text.replace("\n\n---\n", f"\n\n{comment}\n\n---\n", 1).encode()
        kept = [path] if before.strip() and not _is_unedited(before) else []
        return draft, write_files(files.markdown, {path: content}, kept, check)


def _is_unedited(content: bytes) -> bool:
    found = _CHECKSUMS.search(content)
    return bool(found and found[2].decode() == digest(content.replace(found[0], b"", 1)))
