"""`doit bench`. It imports nothing heavy, as every doit command loads it."""

import subprocess
import sys
from typing import Any

from transcriber_tasks.doit_run import OURS


def task_bench() -> dict[str, Any]:
    """Measure speed and accuracy beside the peers; name parts to run only those."""

    def bench(parts: list[str]) -> bool:
        return subprocess.call([sys.executable, "-m", "benchmarks", *parts]) == 0

    return {"actions": [bench], "pos_arg": "parts", **OURS}
