"""The functions that run on a Dask worker."""

import threading
from dataclasses import replace
from typing import TYPE_CHECKING

from transcriber import progress
from transcriber.errors import TranscriberError, describe
from transcriber.files.planning import Target
from transcriber.settings import Settings
from transcriber_tasks.outcome import Outcome

if TYPE_CHECKING:
    from transcriber_tasks.execution.runner import RecordingRunner

_one_at_a_time = threading.Lock()  # a recording uses all of the worker's cores
_runner: RecordingRunner | None = None


class UnfitWorkerError(TranscriberError):
    """A worker cannot load the models."""

    def __init__(self, address: str, reason: str) -> None:
        super().__init__(address, reason)
        self.address, self.reason = address, reason

    def __str__(self) -> str:
        return f"on worker {self.address}: {self.reason}"


class _Cancelled(BaseException):
    """Not an Exception, which the pipeline would take for a fault of the recording."""


def load(settings: Settings) -> list[str]:
    """Load the models, unless they are loaded. Returns notes for the user."""
    with _one_at_a_time:
        return _runner_for(settings).notes


def transcribe(settings: Settings, target: Target) -> Outcome:
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def stop_if_cancelled(*_: object) -> None:
        if task.state == "cancelled":  # Dask cannot interrupt a running task
            raise _Cancelled

    with _one_at_a_time:
        if not target.source.exists():
            return Outcome("failed", f"worker {worker.name} cannot see {target.source}")
        runner = _runner_for(settings)
        try:
            with progress.reported_to(stop_if_cancelled):
                (outcome,) = runner.run([target])
            return outcome
        except _Cancelled:
            return Outcome("postponed", "it was cancelled")


def _runner_for(settings: Settings) -> RecordingRunner:
    from distributed import get_worker

    from transcriber_tasks.execution.runner import RecordingRunner

    global _runner
    worker = get_worker()
    settings = replace(settings, threads=settings.threads or worker.state.nthreads)
    if _runner is None or _runner.settings != settings:
        _runner = None  # free the old models before loading the new
        try:
            _runner = RecordingRunner(settings)
        except Exception as error:
            raise UnfitWorkerError(worker.address, describe(error)) from None
    return _runner
