from transcriber_tasks import *  # noqa: F403

from benchmarks.task import task_bench  # noqa: F401
