"""Download files from the Hugging Face hub, going on from where an earlier try stopped.

The hub client's own downloads start again from nothing, and keep a second copy in its cache.
"""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from time import monotonic

from huggingface_hub import RepoFile, constants, hf_hub_url
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from transcriber import progress
from transcriber.errors import ModelError, NetworkError
from transcriber.models.connection import Connection, retried
from transcriber.models.moving import move

_REPORT_SECONDS = 0.25  # between reports of progress
_SPARE_SPACE = 0.5  # of the download's size, for the converted model


def download(repo: str, revision: str | None, patterns: Sequence[str], folder: Path) -> None:
    """Put the repository's files that match `patterns` into `folder`, verified."""
    validate_repo_id(repo)  # a mistyped path is not sent to the hub
    connection, api = Connection(), f"{constants.ENDPOINT}/api/models/{repo}"
    commit = revision or next(connection.json_pages(api))["sha"]
    files = [
        RepoFile(**entry)
        for page in connection.json_pages(f"{api}/tree/{commit}?recursive=true")
        for entry in page
        if entry["type"] == "file" and any(fnmatchcase(entry["path"], p) for p in patterns)
    ]
    if not files:
        raise ModelError("it has none of the model's files")
    # A part is named by its content's id, so one of an older revision is never continued.
    parts = [folder / f"{index}-{Path(f.blob_id).name}.part" for index, f in enumerate(files)]
    folder.mkdir(parents=True, exist_ok=True)
    total = sum(file.size for file in files)
    _check_space(folder, total * (1 + _SPARE_SPACE) - sum(map(_size, folder.rglob("*"))))
    stage = progress.Download(f"downloading {Path(repo).name}", total)

    def report() -> None:
        progress.report(stage, sum(map(_size, parts)) / max(1, total))

    for file, part in zip(files, parts, strict=True):
        if not (target := (folder / file.path).resolve()).is_relative_to(folder.resolve()):
            raise ModelError(f"it lists a file outside itself, {file.path}")
        if file.lfs and target.exists():  # complete, but its conversion was interrupted
            move(target, part)
        address = hf_hub_url(repo, file.path, revision=commit)
        _complete(file, part, partial(_append, connection, address, part, file.size, report))
        report()
    for file, part in zip(files, parts, strict=True):
        (folder / file.path).parent.mkdir(parents=True, exist_ok=True)
        move(part, folder / file.path)
    for stale in folder.glob("*.part"):
        stale.unlink()


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _complete(file: RepoFile, part: Path, append: Callable[[], None]) -> None:
    if _size(part) > file.size:
        part.unlink()
    resumed = _size(part)
    retried(append, partial(_size, part))
    if _size(part) > file.size or (file.lfs and sha256(part) != file.lfs.sha256):
        part.unlink()
        if not resumed:
            raise ModelError(f"{file.path} does not match its published size or SHA-256")
        _complete(file, part, append)


def _append(
    connection: Connection, address: str, part: Path, size: int, report: Callable[[], None]
) -> None:
    """One try. Bytes are saved as they arrive, so a dropped link loses none."""
    with part.open("ab") as output:
        if output.tell() >= size:
            return
        with connection.get(address, output.tell()) as response:
            if response.status_code != 206:  # the whole file, even if only its end was asked for
                output.truncate(0)
            due = 0.0
            for chunk in response.iter_bytes():
                if monotonic() >= due:
                    report()
                    due = monotonic() + _REPORT_SECONDS
                output.write(chunk)
                output.flush()  # progress is read from the size of the file
    if _size(part) < size:
        raise NetworkError("the connection ended early", is_passing=True)


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _check_space(folder: Path, needed: float) -> None:
    if needed > (free := shutil.disk_usage(folder).free):
        raise ModelError(
            f"it needs {needed / 1e6:.0f} MB in {folder.parent}, and {free / 1e6:.0f} MB are free"
        )
