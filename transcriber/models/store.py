"""Find a model on this machine, or fetch it: once, verified and atomically."""

import json
import shutil
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import product
from pathlib import Path

import platformdirs
from filelock import FileLock

from transcriber.errors import ModelError, NetworkError, describe
from transcriber.models.catalogue import FORMAT_VERSION, PUBLISHERS, REVISIONS, PinnedFile
from transcriber.models.moving import move

_MANIFEST, _VERIFIED = "checksums.json", "verified.txt"


class DownloadError(ModelError):
    """A model is not on this machine, and cannot be fetched.

    `is_passing` says that the hub was reached but kept failing, so that a later try may succeed.
    It is false if the model is refused or absent, or the machine is offline.
    """

    def __init__(self, message: str, is_passing: bool = False) -> None:
        super().__init__(message)
        self.is_passing = is_passing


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
    candidates = (models_folder(models_dir) / part for part in (name, _folder_name(name)))
    return next((path for path in candidates if path.exists()), None)


def _folder_name(repo: str) -> str:
    """Only the catalogue's publishers go without their name, as others reuse their models'."""
    owner, _, name = repo.rpartition("/")
    return name if owner in PUBLISHERS else repo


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
    variants = product(("", "-int8", "-float16", "-float32"), ("", f"-{FORMAT_VERSION}"))
    entries = (entry(source + precision + version) for precision, version in variants)
    return bool(local_model(source, models_dir)) or any(path.is_dir() for path in entries)


def cached(key: str, make: Callable[[Path], None]) -> Path:
    """The cache's folder for `key`. If it is absent or damaged, `make` fills a new one first."""
    folder = entry(key)
    if is_intact(folder):
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if is_intact(folder):  # another run made it while this one waited
            return folder
        draft = Path(f"{folder}.partial")
        for stale in (draft, folder):
            shutil.rmtree(stale, ignore_errors=True)
            if stale.exists():  # Windows keeps a file that a running program has loaded
                raise ModelError(f"{stale} is damaged, and is in use or read-only; delete it")
        draft.mkdir()
        try:
            make(draft)
            files = (path for path in draft.rglob("*") if path.is_file())
            checksums = {path.relative_to(draft).as_posix(): checksum(path) for path in files}
            (draft / _MANIFEST).write_text(json.dumps(checksums))
            move(draft, folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return folder


def checksum(path: Path) -> int:
    value = 0
    with path.open("rb") as file:
        for block in iter(partial(file.read, 1 << 20), b""):
            value = zlib.crc32(block, value)
    return value


def is_intact(folder: Path) -> bool:
    """Checksums take a second, so they are compared again only after a file has changed."""
    try:
        checksums = json.loads((folder / _MANIFEST).read_bytes())
        statuses = [(folder / name).stat() for name in checksums]
        stamps = str([(status.st_size, status.st_mtime_ns) for status in statuses])
        if (verified := folder / _VERIFIED).exists() and verified.read_text() == stamps:
            return True
        if any(checksum(folder / name) != value for name, value in checksums.items()):
            return False
    except OSError, ValueError:
        return False
    with suppress(OSError):  # the cache may be read-only
        verified.write_text(stamps)
    return True


def pinned_file(model: PinnedFile, models_dir: Path | None) -> Path:
    """Whichever source gave the file, it is cached under one name."""

    def make(target: Path) -> None:
        _fetch_pinned(model, target / model.name, models_dir)

    return local_model(model.name, models_dir) or cached(model.name, make) / model.name


def _fetch_pinned(model: PinnedFile, target: Path, models_dir: Path | None) -> None:
    from transcriber.models import hub

    name = model.name_on_hub or model.name
    address = f"{model.repo}/resolve/{model.revision}/{name}"
    try:
        with _download_folder(model.name) as folder, _explained(model.name, address, models_dir):
            hub.download(model.repo, model.revision, [name], folder)
            if hub.sha256(folder / name) != model.sha256:
                shutil.rmtree(folder)
                raise ModelError("its SHA-256 is not the published one")
            move(folder / name, target)
    except DownloadError as error:
        # Both sources are on one hub, so a fault of the network would only be met twice.
        if not model.second_source or isinstance(error.__cause__, NetworkError):
            raise
        _fetch_pinned(model.second_source, target, models_dir)


@contextmanager
def files_of(source: str, patterns: Sequence[str], models_dir: Path | None) -> Iterator[Path]:
    """A folder with a model's files: the user's own, or a download that is deleted after use."""
    if local := local_model(source, models_dir):
        yield local
        return
    from transcriber.models import hub  # slow to import, and most runs download nothing

    with _download_folder(source) as folder:
        with _explained(_folder_name(source), source, models_dir):
            hub.download(source, REVISIONS.get(source), patterns, folder)
        yield folder


def cached_download(key: str, repo: str, patterns: Sequence[str], models_dir: Path | None) -> Path:
    """A model that is used as it is published."""

    def make(target: Path) -> None:
        with files_of(repo, patterns, models_dir) as folder:
            move_files(folder, target)

    return local_model(repo, models_dir) or cached(key, make)


def move_files(download: Path, target: Path) -> None:
    for path in download.iterdir():
        move(path, target / path.name)


@contextmanager
def _download_folder(name: str) -> Iterator[Path]:
    """It is kept after a failure, for the next try to go on from."""
    folder = entry(f"{name}.download")
    with FileLock(f"{folder}.lock"):
        yield folder
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _explained(name: str, address: str, models_dir: Path | None) -> Iterator[None]:
    """Turn any failure of a download into one message, which says where to put the model."""
    from huggingface_hub import constants

    try:
        yield
    except Exception as error:
        is_passing = isinstance(error, NetworkError) and error.is_passing
        advice = "Try again later, or fetch" if is_passing else "Fetch"
        raise DownloadError(
            f"cannot download {name} from {constants.ENDPOINT}/{address} "
            f"({describe(error).split('. ')[0]}). "
            f"{advice} it another way and save it as {models_folder(models_dir) / name}",
            is_passing,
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
