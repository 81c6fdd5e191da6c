"""Slow intermediate results, kept between runs for as long as the code that made them is."""

import ast
import os
import pickle
import zlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import platformdirs

FOLDER = Path(
    os.environ.get("TRANSCRIBER_BENCH_CACHE") or platformdirs.user_cache_path("transcriber-bench")
)
ROOT = Path(__file__).parents[1]


def folder(name: str, code: Iterable[Path]) -> Path:
    """`code` are the files and folders that decide the results. Comments do not count."""
    checksum = 0
    for path in (file for one in code for file in sorted(one.rglob("*")) or [one]):
        if path.suffix == ".py":
            checksum = zlib.crc32(ast.dump(ast.parse(path.read_bytes())).encode(), checksum)
        elif path.suffix == ".npz":
            checksum = zlib.crc32(path.read_bytes(), checksum)
    (found := FOLDER / f"{name}-{checksum:08x}").mkdir(parents=True, exist_ok=True)
    return found


def cached[Result](
    place: Path, recordings: Sequence[Path], compute: Callable[[list[Path]], Iterable[Result]]
) -> list[Result]:
    """Each recording's result. `compute` gets those that have none yet, so a run can resume."""
    files = {path: place / f"{path.parent.name}-{path.stem}.pickle" for path in recordings}
    if missing := [path for path in recordings if not files[path].exists()]:
        for path, result in zip(missing, compute(missing), strict=True):
            files[path].write_bytes(pickle.dumps(result))
    return [pickle.loads(files[path].read_bytes()) for path in recordings]
