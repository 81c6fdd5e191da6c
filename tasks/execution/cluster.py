"""Process recordings on a Dask cluster, as one Dask task each."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any
from uuid import uuid4

from transcriber.errors import TranscriberError, describe
from transcriber.files.planning import Target
from transcriber.saved.locks import clear_leftovers, lock_path
from transcriber.settings import Settings
from transcriber_tasks.execution import cluster_worker
from transcriber_tasks.execution.grouping import probe_durations
from transcriber_tasks.outcome import Outcome
from transcriber_tasks.report import Console

_CONNECT_SECONDS = 5
_CLOSE_SECONDS = 2
_CHECK_SECONDS = 2  # between checks that the cluster still has a worker
_SECONDS_WITHOUT_WORKERS = 60
_MOST_SUBMISSIONS = 3  # of one recording; Dask itself tries each on several workers


class ClusterExecutor:
    """Submits recordings to a scheduler. After a lost connection, the next `submit` reconnects."""

    def __init__(self, settings: Settings, console: Console) -> None:
        self._settings, self._console = settings, console
        self._client: Any = None
        self._unfit: set[str] = set()  # addresses of workers that cannot load the models
        self._outstanding: dict[Any, Target] = {}  # by future
        self._finished: SimpleQueue[Any] = SimpleQueue()  # futures
        self._submissions: Counter[Target] = Counter()
        self._failure = ""  # why the connection was given up

    def submit(self, targets: Sequence[Target]) -> None:
        try:
            if self._client is None or self._client.status != "running":
                self._connect()
            if len(targets) > 1:  # longest first, so that the workers finish together
                durations = self._result(self._client.submit(probe_durations, targets, pure=False))
                targets = sorted(targets, key=durations.__getitem__, reverse=True)
            for rank, target in enumerate(targets):
                self._submit(target, priority=-rank)
        except Exception as error:
            self._give_up(error)
            self._outstanding = {f: t for f, t in self._outstanding.items() if t not in targets}
            raise TranscriberError(self._failure) from None

    def next_outcome(self) -> tuple[Target, Outcome]:
        while self._client:
            try:
                future = self._next_finished()
                if outcome := self._outcome_of(future):
                    return self._conclude(future, outcome)
            except Exception as error:
                self._give_up(error)
        failed = Outcome("failed", self._failure, retry=True)
        return self._conclude(next(iter(self._outstanding)), failed)

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            with suppress(TimeoutError, OSError):  # the scheduler may be gone
                client.close(timeout=_CLOSE_SECONDS)  # it cancels what no client wants

    def _give_up(self, error: Exception) -> None:
        expected = isinstance(error, TranscriberError)
        self._failure = str(error) if expected else f"the cluster failed ({describe(error)})"
        self._submissions.clear()
        self.close()

    def _connect(self) -> None:
        """Connect, and load the models on every worker."""
        try:
            from distributed import Client
        except ImportError:
            raise TranscriberError('scheduler needs Dask: pip install ".[cluster]"') from None
        self.close()
        self._unfit.clear()
        address = self._settings.scheduler
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except Exception as error:
            raise TranscriberError(
                f"cannot reach the scheduler {address} ({describe(error)})"
            ) from None
        self._wait_for_a_worker()
        loads = [
            self._client.submit(cluster_worker.load, self._settings, workers=[worker], pure=False)
            for worker in self._fit_workers()
        ]
        for note in {note for load in loads for note in self._result(load)}:
            self._console.say(note)

    def _fit_workers(self) -> list[str]:
        return [address for address in self._client.nthreads() if address not in self._unfit]

    def _wait_for_a_worker(self) -> None:
        deadline = time.monotonic() + _SECONDS_WITHOUT_WORKERS
        while not self._fit_workers():
            if time.monotonic() > deadline:
                raise TranscriberError(
                    f"the cluster had no worker for {_SECONDS_WITHOUT_WORKERS} s"
                )
            self._console.progress("", "waiting for a worker", 0)
            time.sleep(0.2)

    def _result(self, future: Any) -> Any:
        while True:
            try:
                return future.result(timeout=_CHECK_SECONDS)
            except TimeoutError:
                self._wait_for_a_worker()

    def _submit(self, target: Target, **options: Any) -> None:
        key = f"transcribe-{uuid4().hex}"
        future = self._client.submit(
            cluster_worker.transcribe, self._settings, target, key=key, **options
        )
        self._submissions[target] += 1
        self._outstanding[future] = target
        future.add_done_callback(self._finished.put)

    def _next_finished(self) -> Any:
        while True:
            try:
                future = self._finished.get(timeout=_CHECK_SECONDS)
            except Empty:
                self._wait_for_a_worker()
                continue
            if future in self._outstanding:  # and not left from an earlier connection
                return future

    def _outcome_of(self, future: Any) -> Outcome | None:
        """None if the recording was submitted again."""
        from distributed import KilledWorker

        target = self._outstanding[future]
        try:
            outcome: Outcome = self._result(future)
            return outcome
        except KilledWorker:
            # Dask also blames tasks that were only queued on the worker. Those left no lock.
            if lock_path(target.markdown).exists():
                clear_leftovers(target.markdown.parent)
                return Outcome("failed", "every worker that took it died")
            return self._resubmit(future, "its workers kept dying before they began on it")
        except cluster_worker.UnfitWorkerError as error:  # it joined after the others had loaded
            if error.address not in self._unfit:
                self._console.error(f"Warning: {error}")
            self._unfit.add(error.address)
            if others := self._fit_workers():
                return self._resubmit(future, str(error), workers=others)
            return Outcome("failed", str(error))
        except Exception as error:
            if future.status != "error":  # the connection failed, and not this recording's task
                raise
            return Outcome("failed", describe(error))

    def _resubmit(self, future: Any, reason: str, **options: Any) -> Outcome | None:
        target = self._outstanding[future]
        if self._submissions[target] >= _MOST_SUBMISSIONS:
            return Outcome("failed", reason)
        self._submit(target, **options)
        del self._outstanding[future]
        return None

    def _conclude(self, future: Any, outcome: Outcome) -> tuple[Target, Outcome]:
        target = self._outstanding.pop(future)
        del self._submissions[target]
        return target, outcome
