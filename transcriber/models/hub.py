"""Download files from the Hugging Face hub, going on from where an earlier try stopped.

The hub client's own downloads start again from nothing, and keep a second copy in its cache.
"""

import hashlib
import shutil
import threading
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from transcriber import progress
from transcriber.errors import ModelError
from transcriber.models.moving import move

_LISTING_SECONDS = 10  # an offline machine must not wait long before it falls back
_SPARE_SPACE = 0.5  # of the download's size, for the converted model


def download(repo: str, revision: str | None, patterns: Sequence[str], folder: Path) -> None:
    """Put the repository's files that match `patterns` into `folder`, verified."""
    from huggingface_hub import HfApi, RepoFile, logging

    logging.set_verbosity_error()  # it would ask for a token that is not needed
    api = HfApi()
    commit = api.model_info(repo, revision=revision, timeout=_LISTING_SECONDS).sha
    files = [
        entry
        for entry in api.list_repo_tree(repo, recursive=True, revision=commit)
        if isinstance(entry, RepoFile) and any(fnmatchcase(entry.path, p) for p in patterns)
    ]
    if not files:
        raise ModelError("it has none of the model's files")
    # A part is named by its content's id, so one of an older revision is never continued.
    parts = [folder / f"{index}-{Path(f.blob_id).name}.part" for index, f in enumerate(files)]
    folder.mkdir(parents=True, exist_ok=True)
    total = sum(file.size for file in files)
    _check_space(folder, total * (1 + _SPARE_SPACE) - sum(map(_size, folder.rglob("*"))))
    listener, name = progress.listener.get(), Path(repo).name

    def report() -> None:
        listener(f"downloading {name}", sum(map(_size, parts)) / max(1, total))

    for file, part in zip(files, parts, strict=True):
        if not (target := (folder / file.path).resolve()).is_relative_to(folder.resolve()):
            raise ModelError(f"it lists a file outside itself, {file.path}")
        if file.lfs and target.exists():  # complete, but its conversion was interrupted
            move(target, part)
        _complete(repo, commit, file, part, report)
        report()
    for file, part in zip(files, parts, strict=True):
        (folder / file.path).parent.mkdir(parents=True, exist_ok=True)
        move(part, folder / file.path)
    for stale in folder.glob("*.part"):
        stale.unlink()


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _complete(
    repo: str, revision: str | None, file: Any, part: Path, report: Callable[[], None]
) -> None:
    from huggingface_hub import hf_hub_url
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
    from tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, *_: Any, **__: Any) -> None:
            super().__init__(disable=True)

        def update(self, n: float | None = 1) -> None:
            report()

    Bar.set_lock(threading.RLock())  # its own is a semaphore, which a killed worker would leak
    if _size(part) > file.size:
        part.unlink()
    resumed = _size(part)
    with part.open("ab") as output:
        address, headers = hf_hub_url(repo, file.path, revision=revision), build_hf_headers()
        options = {"resume_size": resumed, "expected_size": file.size, "tqdm_class": Bar}
        http_get(address, output, headers=headers, **options)
    if file.lfs and sha256(part) != file.lfs.sha256:
        part.unlink()
        if not resumed:
            raise ModelError(f"the SHA-256 of {file.path} is not the published one")
        _complete(repo, revision, file, part, report)


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _check_space(folder: Path, needed: float) -> None:
    if needed > (free := shutil.disk_usage(folder).free):
        raise ModelError(
            f"it needs {needed / 1e6:.0f} MB in {folder.parent}, and {free / 1e6:.0f} MB are free"
        )
