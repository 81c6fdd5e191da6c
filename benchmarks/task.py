"""`doit bench`. It imports nothing heavy, as every doit command loads it."""

import subprocess
import sys
from typing import Any

from transcriber_tasks.invocation import built_in, current_invocation
from transcriber_tasks.report import SELF_REPORTING


@built_in
def task_bench() -> dict[str, Any] | None:
    """Measure speed and accuracy beside the peers; name parts to run only those."""
    if current_invocation().runs_every_task:
        return None

    def bench(parts: list[str]) -> bool:
        return subprocess.call([sys.executable, "-m", "benchmarks", *parts]) == 0

    return {"actions": [bench], "pos_arg": "parts", **SELF_REPORTING}
