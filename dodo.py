from benchmarks.task import task_bench  # noqa: F401
from transcriber_tasks import *  # noqa: F403
