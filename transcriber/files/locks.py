"""One run at a time works on a transcript, and its files appear whole or not at all."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from transcriber.errors import RecordingError
from transcriber.settings import FORMATS

_PREFIX = ".transcriber-"


def lock_path(markdown: Path) -> Path:
    """Beside the transcript, where other users and machines see it too."""
    digest = hashlib.sha256(os.fsencode(markdown.name)).hexdigest()[:16]
    return markdown.with_name(f"{_PREFIX}{digest}.lock")


class Claim:
    """The system lets go of the lock when its process dies, so no claim outlives a kill."""

    def __init__(self, path: Path) -> None:
        from filelock import FileLock

        self.path = path
        self.lock = FileLock(path, thread_local=False, blocking=False)

    def acquire(self) -> bool:
        """False if another run has it. This also proves that the folder can be written to."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.lock.acquire()
        except TimeoutError:
            return False
        except OSError as error:
            raise RecordingError(f"cannot write to {self.path.parent} ({error.strerror})") from None
        return True

    def publish(self, texts: Mapping[Path, str]) -> None:
        """Write every file, then move them into place in the order given."""
        drafts = {path: self.path.with_suffix(f"{path.suffix}-draft") for path in texts}
        try:
            for path, text in texts.items():
                with drafts[path].open("wb") as file:
                    with suppress(FileNotFoundError):  # a private transcript stays private
                        drafts[path].chmod(path.stat().st_mode)
                    file.write(text.encode())
                    file.flush()
                    os.fsync(file.fileno())
            for path, draft in drafts.items():
                draft.replace(path)
        except OSError as error:
            raise RecordingError(f"cannot write {path} ({error.strerror})") from None

    def release(self) -> None:
        for suffix in (*(f".{extension}-draft" for extension in FORMATS), ".lock"):
            with suppress(OSError):
                self.path.with_suffix(suffix).unlink()
        self.lock.release()


def clear_leftovers(folder: Path) -> None:
    """Remove what killed runs left in a folder, and nothing that a living one is using."""
    for path in folder.glob(f"{_PREFIX}*.lock"):
        with suppress(RecordingError):
            if (claim := Claim(path)).acquire():
                claim.release()
