"""One run at a time works on a transcript."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from transcriber.errors import BusyError, RecordingError
from transcriber.settings import FORMATS

_PREFIX = ".transcriber-"


def lock_path(markdown: Path) -> Path:
    """Beside the transcript, where other users and machines see it too."""
    digest = hashlib.sha256(os.fsencode(f"{markdown.stem}.md")).hexdigest()[:16]
    return markdown.with_name(f"{_PREFIX}{digest}.lock")


def draft_path(path: Path, folder: Path) -> Path:
    """Where one of a transcript's files is written before it is moved into place."""
    return folder / lock_path(path).with_suffix(f"{path.suffix}-draft").name


@contextmanager
def holding(lock: Path) -> Iterator[None]:
    """Raises BusyError if another run has the lock. The system frees that of a killed run."""
    from filelock import FileLock

    file_lock = FileLock(lock, thread_local=False, blocking=False)
    try:
        lock.parent.mkdir(parents=True, exist_ok=True)
        file_lock.acquire()
    except TimeoutError:
        raise BusyError("another run is working on it") from None
    except OSError as error:
        raise RecordingError(f"cannot write to {lock.parent} ({error.strerror})") from None
    try:
        yield
    finally:
        for suffix in (*(f".{kind}-draft" for kind in (*FORMATS, "record")), ".lock"):
            with suppress(OSError):
                lock.with_suffix(suffix).unlink()
        file_lock.release()


def is_held(lock: Path) -> bool:
    """Whether a running process has the lock. If not, what a killed one left is removed."""
    if os.path.exists(lock):  # noqa: PTH110  Path's own may raise
        try:
            with holding(lock):
                pass
        except RecordingError as error:
            return isinstance(error, BusyError)
    return False


def clear_leftovers(folder: Path) -> None:
    """Remove what killed runs left in a folder, and nothing that a running one is using."""
    for lock in folder.glob(f"{_PREFIX}*.lock"):
        is_held(lock)
