"""Slow intermediate results, kept between runs. Delete the folder after changing their code."""

import os
import pickle
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import platformdirs

FOLDER = Path(
    os.environ.get("TRANSCRIBER_BENCH_CACHE") or platformdirs.user_cache_path("transcriber-bench")
)

Result = TypeVar("Result")


def cached(
    name: str, recordings: Sequence[Path], compute: Callable[[list[Path]], Iterable[Result]]
) -> list[Result]:
    """Each recording's result. `compute` gets those that have none yet, so a run can resume."""
    files = {path: FOLDER / name / f"{path.parent.name}-{path.stem}.pickle" for path in recordings}
    (FOLDER / name).mkdir(parents=True, exist_ok=True)
    if missing := [path for path in recordings if not files[path].exists()]:
        for path, result in zip(missing, compute(missing), strict=True):
            files[path].write_bytes(pickle.dumps(result))
    return [pickle.loads(files[path].read_bytes()) for path in recordings]
