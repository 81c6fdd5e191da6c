"""One run at a time works on a transcript."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Self

from transcriber.errors import RecordingError
from transcriber.settings import FORMATS

_PREFIX = ".transcriber-"


def lock_path(markdown: Path) -> Path:
    """Beside the transcript, where other users and machines see it too."""
    digest = hashlib.sha256(os.fsencode(f"{markdown.stem}.md")).hexdigest()[:16]
    return markdown.with_name(f"{_PREFIX}{digest}.lock")


def draft_path(path: Path, folder: Path) -> Path:
    """Where one of a transcript's files is written before it is moved into place."""
    return folder / lock_path(path).with_suffix(f"{path.suffix}-draft").name


class TranscriptLock:
    """The right to write one recording's transcript files. Leaving a `with` block releases it.

    The system frees the lock when its process dies, so a killed run blocks no other.
    """

    def __init__(self, path: Path) -> None:
        from filelock import FileLock

        self.path = path
        self._lock = FileLock(path, thread_local=False, blocking=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def acquire(self) -> bool:
        """False if another run has it. This also proves that the folder can be written to."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except TimeoutError:
            return False
        except OSError as error:
            raise RecordingError(f"cannot write to {self.path.parent} ({error.strerror})") from None
        return True

    def release(self) -> None:
        """Remove the lock file and any drafts, if the lock is held."""
        if not self._lock.is_locked:
            return
        for suffix in (*(f".{kind}-draft" for kind in (*FORMATS, "record")), ".lock"):
            with suppress(OSError):
                self.path.with_suffix(suffix).unlink()
        self._lock.release()


def is_locked(markdown: Path) -> bool:
    """Whether a running process is working on this transcript."""
    path = lock_path(markdown)
    with suppress(RecordingError), TranscriptLock(path) as lock:
        return os.path.exists(path) and not lock.acquire()  # noqa: PTH110  Path's own may raise
    return False


def clear_leftovers(folder: Path) -> None:
    """Remove what killed runs left in a folder, and nothing that a running one is using."""
    for path in folder.glob(f"{_PREFIX}*.lock"):
        with suppress(RecordingError), TranscriptLock(path) as lock:
            lock.acquire()
