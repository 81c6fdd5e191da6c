"""Find a model on this machine, or fetch it: once, verified and atomically."""

import hashlib
import json
import os
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import platformdirs
from filelock import FileLock

from transcriber import progress
from transcriber.errors import ModelError, describe
from transcriber.models.catalogue import REVISIONS, PinnedFile

_MANIFEST, _VERIFIED = "checksums.json", "verified.txt"


class DownloadError(ModelError):
    """A model is not on this machine, and cannot be fetched."""


def cache_folder() -> Path:
    return platformdirs.user_cache_path("transcriber", False)


def models_folder(models_dir: Path | None) -> Path:
    """The user's own models. They are used as they are, and never changed."""
    return models_dir or platformdirs.user_data_path("transcriber", False) / "models"


def local_model(name: str, models_dir: Path | None) -> Path | None:
    """`name` itself if it is a path, or the entry of the models folder that is named like it."""
    if Path(name).is_absolute():
        if not Path(name).exists():
            raise ModelError(f"the model {name} does not exist")
        return Path(name)
    candidates = (models_folder(models_dir) / part for part in (name, Path(name).name))
    return next((path for path in candidates if path.exists()), None)


def entry(key: str) -> Path:
    return cache_folder() / key.replace("/", "--")


def key(source: str, variant: str, models_dir: Path | None) -> str:
    """The cache's name for a conversion. A model on disk may change, so its time counts."""
    if not (local := local_model(source, models_dir)):
        return f"{source}-{variant}"
    newest = max((path.stat().st_mtime_ns for path in local.glob("model*")), default=0)
    return f"{local.name}-{newest}-{variant}"


def is_present(source: str, models_dir: Path | None) -> bool:
    """Whether a model is on this machine, in any precision."""
    entries = (entry(source + suffix) for suffix in ("", "-int8", "-float16", "-float32"))
    return bool(local_model(source, models_dir)) or any(path.is_dir() for path in entries)


def cached(key: str, make: Callable[[Path], None]) -> Path:
    """The cache's folder for `key`. If it is absent or damaged, `make` fills a new one first."""
    folder = entry(key)
    if _is_intact(folder):
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if _is_intact(folder):  # another run made it while this one waited
            return folder
        draft = Path(f"{folder}.partial")
        for stale in (draft, folder):
            shutil.rmtree(stale, ignore_errors=True)
        draft.mkdir()
        try:
            make(draft)
            shutil.rmtree(draft / ".cache", ignore_errors=True)  # the hub client's bookkeeping
            files = (path for path in draft.rglob("*") if path.is_file())
            checksums = {path.relative_to(draft).as_posix(): checksum(path) for path in files}
            (draft / _MANIFEST).write_text(json.dumps(checksums))
            draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return folder


def checksum(path: Path) -> int:
    value = 0
    with path.open("rb") as file:
        for block in iter(partial(file.read, 1 << 20), b""):
            value = zlib.crc32(block, value)
    return value


def _is_intact(folder: Path) -> bool:
    """Checksums take a second, so they are compared again only after a file has changed."""
    try:
        checksums = json.loads((folder / _MANIFEST).read_bytes())
        statuses = [(folder / name).stat() for name in checksums]
        stamps = str([(status.st_size, status.st_mtime_ns) for status in statuses])
        if (verified := folder / _VERIFIED).exists() and verified.read_text() == stamps:
            return True
        if any(checksum(folder / name) != value for name, value in checksums.items()):
            return False
    except (OSError, ValueError):
        return False
    with suppress(OSError):  # the cache may be read-only
        verified.write_text(stamps)
    return True


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def pinned_file(model: PinnedFile, models_dir: Path | None) -> Path:
    def download(folder: Path) -> None:
        from huggingface_hub import hf_hub_download, hf_hub_url

        name = model.name_on_hub or model.name
        address = hf_hub_url(model.repo, name, revision=model.revision)
        with _downloading(model.name, address, models_dir) as options:
            hf_hub_download(model.repo, name, revision=model.revision, local_dir=folder, **options)
            if sha256(folder / name) != model.sha256:
                raise ModelError("its SHA-256 is not the published one")
        (folder / name).replace(folder / model.name)

    return local_model(model.name, models_dir) or cached(model.name, download) / model.name


def snapshot(repo: str, patterns: list[str], models_dir: Path | None) -> Path:
    """Files of a repository, through the hub's own cache, which resumes and is shared."""
    from huggingface_hub import constants, snapshot_download

    with _downloading(Path(repo).name, f"{constants.ENDPOINT}/{repo}", models_dir) as options:
        fetch = partial(snapshot_download, repo, allow_patterns=patterns, **options)
        folder = Path(fetch())
        # The hub's cache names large files by their SHA-256.
        blobs = (path.resolve() for pattern in patterns for path in folder.glob(pattern))
        if any(len(blob.name) == 64 and sha256(blob) != blob.name for blob in blobs):
            fetch(force_download=True)
    return folder


@contextmanager
def checkpoint(source: str, patterns: list[str], models_dir: Path | None) -> Iterator[Path]:
    """The folder of a model that is to be converted. A download is deleted once it has been."""
    if local := local_model(source, models_dir):
        yield local
        return
    from huggingface_hub import constants, snapshot_download

    folder, revision = entry(f"{source}.download"), REVISIONS.get(source)
    with _downloading(Path(source).name, f"{constants.ENDPOINT}/{source}", models_dir) as options:
        snapshot_download(
            source, revision=revision, allow_patterns=patterns, local_dir=folder, **options
        )
        # Offline, the client returns whatever an interrupted download left.
        if not all(any(folder.glob(pattern)) for pattern in patterns):
            raise ModelError("some of its files are missing")
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def link_files(source: Path, target: Path) -> None:
    """Give `target` the files of a snapshot, without a second copy where the disk allows it."""
    for path in (path for path in source.rglob("*") if path.is_file()):
        twin = target / path.relative_to(source)
        twin.parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(path.resolve(), twin)
        except OSError:
            shutil.copyfile(path, twin)


@contextmanager
def _downloading(name: str, address: str, models_dir: Path | None) -> Iterator[dict[str, Any]]:
    """Options for the hub client that report its progress; its failures become one message."""
    from huggingface_hub import logging
    from tqdm import tqdm

    tell = partial(progress.listener.get(), f"downloading {name}")  # the client uses threads

    class Bar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            self.counts_bytes = options.get("unit") == "B"
            super().__init__(*args, **options | {"disable": True})

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if self.counts_bytes and self.total:
                tell(min(1.0, self.n / self.total))

    logging.set_verbosity_error()  # it would ask for a token that is not needed
    try:
        yield {"tqdm_class": Bar}
    except Exception as error:
        raise DownloadError(
            f"cannot download {name} from {address} ({describe(error).split('. ')[0]}). "
            f"Fetch it another way and put it in {models_folder(models_dir)} under that name."
        ) from error


@contextmanager
def loading(path: Path) -> Iterator[None]:
    """Name the model when a runtime cannot load it."""
    try:
        yield
    except ModelError:
        raise
    except Exception as error:
        raise ModelError(f"cannot load the model {path} ({describe(error)[:300]})") from error
