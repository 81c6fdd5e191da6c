"""Process recordings in worker processes on this machine."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from queue import SimpleQueue

from transcriber.errors import describe
from transcriber.files.planning import Target
from transcriber.models.devices import cores
from transcriber.saved.locks import clear_leftovers
from transcriber.settings import Settings
from transcriber_tasks.execution.grouping import group_recordings, useful_workers
from transcriber_tasks.execution.worker import Worker, WorkerDiedError
from transcriber_tasks.outcome import Outcome
from transcriber_tasks.report import Console, display_path
from transcriber_tasks.waiting import WakingQueue, result_of


class LocalExecutor:
    """Runs groups of recordings on up to `max_workers` processes, which divide the CPU budget."""

    def __init__(self, settings: Settings, max_workers: int, console: Console) -> None:
        self._settings, self._console = settings, console
        self._workers = [Worker() for _ in range(min(max_workers, cores(settings.threads)))]
        self._idle: SimpleQueue[tuple[Worker, Settings]] = SimpleQueue()
        self._threads: ThreadPoolExecutor | None = None  # one for each loaded worker
        self._outcomes: WakingQueue[tuple[Target, Outcome]] = WakingQueue()
        self._folders: set[Path] = set()

    def submit(self, targets: Sequence[Target]) -> None:
        durations = dict.fromkeys(targets, 0.0)
        if len(targets) > 1:
            durations = self._workers[0].probe_durations(targets)
        if self._threads is None and targets:
            del self._workers[useful_workers(durations) :]
        groups = group_recordings(durations, len(self._workers))
        # One worker reads each group ahead. Of several, it is not known which will take it.
        ahead = iter(groups if len(self._workers) == 1 else ())
        first = next(ahead, [])
        if self._threads is None:
            self._threads = ThreadPoolExecutor(len(self._workers))
            self._load_models(self._threads, _needs_recognizer(targets), first)
        self._folders |= {target.markdown.parent for target in targets}
        for group in groups:
            self._threads.submit(self._run_on_idle_worker, group, next(ahead, []))

    def next_outcome(self) -> tuple[Target, Outcome]:
        return self._outcomes.get()

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
        if self._threads:
            self._threads.shutdown(cancel_futures=True)
        for folder in self._folders:
            clear_leftovers(folder)

    def _load_models(
        self, threads: ThreadPoolExecutor, recognizer: bool, first: list[Target]
    ) -> None:
        count = len(self._workers)
        share, spare = divmod(cores(self._settings.threads), count)
        budgets = [share + (index < spare) for index in range(count)]
        if count == 1:
            budgets = [self._settings.threads]  # 0 stays 0, which leaves it to the libraries
        listener = partial(self._console.progress, "")

        def load(worker: Worker, budget: int) -> list[str]:
            settings = replace(self._settings, threads=budget)
            self._idle.put((worker, settings))
            return worker.load(settings, recognizer, listener, first)

        loads = [threads.submit(load, *pair) for pair in zip(self._workers, budgets, strict=True)]
        notes, *_ = map(result_of, loads)
        self._console.clear_progress("")
        for note in notes:
            self._console.say(note)

    def _run_on_idle_worker(self, group: list[Target], upcoming: list[Target]) -> None:
        worker, settings = self._idle.get()
        self._run(worker, settings, group, upcoming)
        self._idle.put((worker, settings))

    def _run(
        self, worker: Worker, settings: Settings, group: list[Target], upcoming: list[Target]
    ) -> None:
        """Queue one outcome for each recording, whatever happens to the worker."""
        remaining = list(group)

        def listener(stage: str, fraction: float) -> None:
            self._console.progress(display_path(remaining[0].source), stage, fraction)

        try:
            worker.load(settings, _needs_recognizer(group), listener)
            for outcome in worker.run(group, listener, upcoming):
                self._outcomes.put((remaining.pop(0), outcome))
        except Exception as error:
            for target in remaining:
                if isinstance(error, WorkerDiedError) and len(group) > 1:  # find the one at fault
                    self._run(worker, settings, [target], [])
                else:
                    self._outcomes.put((target, Outcome("failed", describe(error))))


def _needs_recognizer(targets: Sequence[Target]) -> bool:
    """With no recording yet, as when watching, it will be needed."""
    return {target.work for target in targets} != {"diarizer"}
