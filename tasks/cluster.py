"""Hand each recording to a Dask cluster, whose workers run the same station as a local one."""

import threading
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from transcriber_tasks.console import Console
from transcriber_tasks.crew import STEPS, durations
from transcriber_tasks.outcome import Outcome

from transcriber import progress
from transcriber.errors import TranscriberError, describe
from transcriber.files.locks import clear_leftovers, lock_path
from transcriber.files.naming import Target
from transcriber.settings import Settings

if TYPE_CHECKING:
    from transcriber_tasks.station import Station

_CONNECT_SECONDS = 5
_SECONDS_WITHOUT_WORKERS = 60


class UnfitWorkerError(TranscriberError):
    """Its arguments are the worker's address and the message."""

    def __str__(self) -> str:
        return f"on worker {self.args[0]}: {self.args[1]}"


class ClusterCrew:
    steps: tuple[str, ...] = ("transcribe",)  # a recording stays on one worker, in one Dask task

    def __init__(self, settings: Settings, console: Console) -> None:
        self.settings, self.console = settings, console
        self.client: Any = None
        self.futures: dict[Path, Any] = {}
        self.unfit: set[str] = set()

    def arrange(self, targets: list[Target]) -> list[Target]:
        return sorted(targets, key=durations(targets).__getitem__, reverse=True)

    def start(self, targets: list[Target]) -> None:
        if self.client is None:
            self.client = self._connect()
            self._wait_for_a_worker()
            checks = [
                self.client.submit(_preflight, self.settings, workers=[address], pure=False)
                for address in self._fit_workers()
            ]
            for note in {note for check in checks for note in self._result(check)}:
                self.console.say(note)
        for rank, target in enumerate(targets):
            self._submit(target, priority=-rank)

    def _connect(self) -> Any:
        try:
            from distributed import Client
        except ImportError:
            raise TranscriberError('scheduler needs Dask: pip install ".[cluster]"') from None
        address = self.settings.scheduler
        try:
            return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except Exception as error:
            raise TranscriberError(
                f"cannot reach the scheduler {address} ({describe(error)})"
            ) from None

    def _fit_workers(self) -> list[str]:
        return [address for address in self.client.nthreads() if address not in self.unfit]

    def _wait_for_a_worker(self) -> None:
        deadline = time.monotonic() + _SECONDS_WITHOUT_WORKERS
        while not self._fit_workers():
            if time.monotonic() > deadline:
                self.close()  # so that the other recordings do not each wait as long
                raise TranscriberError(
                    f"the cluster had no worker for {_SECONDS_WITHOUT_WORKERS} s"
                )
            self.console.progress("", "waiting for a worker", 0)
            time.sleep(0.2)

    def _submit(self, target: Target, **options: Any) -> None:
        key = f"transcribe-{uuid4().hex}"
        self.futures[target.source] = self.client.submit(
            _transcribe, self.settings, target, key=key, **options
        )

    def _result(self, future: Any) -> Any:
        from distributed import KilledWorker

        while True:
            try:
                return future.result(timeout=2)
            except TimeoutError:
                self._wait_for_a_worker()
            except (TranscriberError, KilledWorker):
                raise
            except Exception as error:
                raise TranscriberError(f"the cluster failed ({describe(error)})") from None

    def run(self, step: str, target: Target) -> Outcome:
        from distributed import KilledWorker

        while True:
            try:
                outcome: Outcome = self._result(self.futures.pop(target.source))
                return outcome
            except KilledWorker:
                # Dask also blames what was merely queued there. Only the culprit left its claim.
                if lock_path(target.markdown).exists():
                    clear_leftovers(target.markdown.parent)
                    return Outcome("failed", "every worker that took it died")
                self._submit(target)
            except UnfitWorkerError as error:  # it joined after the preflight
                if error.args[0] not in self.unfit:
                    self.console.error(f"Warning: {error}")
                self.unfit.add(error.args[0])
                if not (others := self._fit_workers()):
                    return Outcome("failed", str(error))
                self._submit(target, workers=others)
            except TranscriberError as error:
                return Outcome("failed", str(error))

    def close(self) -> None:
        if self.client:
            self.client.close(timeout=2)  # the scheduler cancels what no client wants


# The rest runs on the workers.

_one_at_a_time = threading.Lock()
_loaded: list[tuple[Settings, "Station"]] = []


def _station(settings: Settings) -> "Station":
    from distributed import get_worker
    from transcriber_tasks.station import Station

    worker = get_worker()
    settings = replace(settings, threads=settings.threads or worker.state.nthreads)
    if not _loaded or _loaded[0][0] != settings:
        _loaded.clear()
        try:
            _loaded.append((settings, Station(settings)))
        except Exception as error:
            raise UnfitWorkerError(worker.address, describe(error)) from None
    return _loaded[0][1]


def _preflight(settings: Settings) -> list[str]:
    with _one_at_a_time:
        return _station(settings).notes()


class _Cancelled(BaseException):
    """Not an Exception, which the steps would take for a fault of the recording."""


def _transcribe(settings: Settings, target: Target) -> Outcome | None:
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def stop_if_cancelled(*_: object) -> None:
        if task.state == "cancelled":
            raise _Cancelled

    with _one_at_a_time:
        if not target.source.exists():
            return Outcome("failed", f"worker {worker.name} cannot see {target.source}")
        station, listening = _station(settings), progress.listener.set(stop_if_cancelled)
        try:
            for step in STEPS:
                stop_if_cancelled()
                if outcome := station.run(step, target):
                    return outcome
        except _Cancelled:
            station.drop(target)
        finally:
            progress.listener.reset(listening)
        return None
