"""Where recordings are processed: in worker processes on this machine, or on a Dask cluster."""

from transcriber.settings import Settings
from transcriber_tasks.execution.executor import Executor
from transcriber_tasks.report import Console


def create_executor(settings: Settings, workers: int, console: Console) -> Executor:
    """Nothing is started or connected until recordings are submitted."""
    if settings.scheduler:
        from transcriber_tasks.execution.cluster import ClusterExecutor

        return ClusterExecutor(settings, console)
    from transcriber_tasks.execution.local import LocalExecutor

    return LocalExecutor(settings, workers, console)
