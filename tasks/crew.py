"""Who does the work: a few processes on this machine, or a cluster."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path
from typing import Protocol

from transcriber_tasks.console import Console, shown
from transcriber_tasks.outcome import Outcome
from transcriber_tasks.worker import Worker, WorkerDiedError

from transcriber.errors import TranscriberError
from transcriber.files.locks import clear_leftovers
from transcriber.files.naming import Target
from transcriber.models.devices import cores
from transcriber.settings import Settings

STEPS = ("recognize", "diarize", "merge", "render")
_SHORT_SECONDS = 120  # such a recording cannot fill an engine's batch by itself
_GROUP_SIZE = 8


class Crew(Protocol):
    steps: tuple[str, ...]

    def arrange(self, targets: list[Target]) -> list[Target]:
        """The order in which to run them."""
        ...

    def start(self, targets: list[Target]) -> None:
        """Load the models, unless they are loaded, and get ready for these targets."""
        ...

    def run(self, step: str, target: Target) -> Outcome | None: ...

    def close(self) -> None: ...


def hire(settings: Settings, workers: int, console: Console) -> Crew:
    if settings.scheduler:
        from transcriber_tasks.cluster import ClusterCrew

        return ClusterCrew(settings, console)
    return LocalCrew(settings, workers, console)


def durations(targets: list[Target]) -> dict[Target, float]:
    if len(targets) < 2:
        return dict.fromkeys(targets, 0.0)
    from transcriber.audio import probe_duration

    return {target: probe_duration(target.source) for target in targets}


class LocalCrew:
    steps: tuple[str, ...] = STEPS

    def __init__(self, settings: Settings, size: int, console: Console) -> None:
        self.settings, self.console = settings, console
        self.most = self.size = max(1, min(size, cores(settings.threads)))
        self.workers: list[Worker] = []
        self.companions: dict[Path, list[Target]] = {}
        self.holders: dict[Path, Worker] = {}  # who has a recording's audio
        self.busy: set[Worker] = set()
        self.changed = threading.Condition()
        self.folders: set[Path] = set()
        self.closed = False

    def arrange(self, targets: list[Target]) -> list[Target]:
        seconds = durations(targets)
        # More workers than can be kept busy would leave the longest recording with fewer cores.
        if targets:
            longest = max(seconds.values())
            self.size = min(
                self.most, int(sum(seconds.values()) / longest + 0.2) if longest else len(targets)
            )
        short = [target for target in targets if 0 < seconds[target] <= _SHORT_SECONDS]
        count = -(-len(short) // (_GROUP_SIZE * self.size)) * self.size
        groups = [
            short[i * len(short) // count : (i + 1) * len(short) // count] for i in range(count)
        ]
        groups = [group for group in groups if group]
        groups += [[target] for target in targets if not 0 < seconds[target] <= _SHORT_SECONDS]
        if self.size > 1:
            groups.sort(key=lambda group: -sum(map(seconds.__getitem__, group)))
        self.companions = {first.source: rest for first, *rest in groups}
        # Each worker gets the head of a group before any of them is given a follower.
        rounds = (groups[first : first + self.size] for first in range(0, len(groups), self.size))
        return [t for round in rounds for t in chain.from_iterable(zip_longest(*round)) if t]

    def start(self, targets: list[Target]) -> None:
        self.folders |= {target.markdown.parent for target in targets}
        if not self.workers:
            share, spare = divmod(cores(self.settings.threads), self.size)
            budgets = [share + (index < spare) for index in range(self.size)]
            self.workers = [
                Worker(replace(self.settings, threads=budget))
                for budget in (budgets if self.size > 1 else [self.settings.threads])
            ]
        listener = partial(self.console.progress, "")
        pool = ThreadPoolExecutor(len(self.workers))
        notes, *_ = pool.map(lambda worker: worker.load(listener), self.workers)
        pool.shutdown()
        self.console.clear("")
        for note in notes:
            self.console.say(note)

    def run(self, step: str, target: Target) -> Outcome | None:
        companions = self.companions.pop(target.source, [])
        worker = (
            self._take([target, *companions]) if step == STEPS[0] else self.holders[target.source]
        )
        outcome = self._ask(worker, step, target, companions)
        if outcome:
            with self.changed:
                del self.holders[target.source]
                self.busy.remove(worker)
                self.changed.notify_all()
        return outcome

    def _take(self, group: list[Target]) -> Worker:
        with self.changed:
            holder = self.holders.get(group[0].source)
            able = [holder] if holder else self.workers
            self.changed.wait_for(lambda: not self.busy.issuperset(able))
            worker = next(worker for worker in able if worker not in self.busy)
            self.busy.add(worker)
            self.holders |= {target.source: worker for target in group}
            return worker

    def _ask(
        self, worker: Worker, step: str, target: Target, companions: list[Target]
    ) -> Outcome | None:
        listener = partial(self.console.progress, shown(target.source))
        try:
            self._stop_if_closed()
            if step == STEPS[0]:
                worker.load(listener)
            outcome: Outcome | None = worker.ask((step, target, companions), listener)
            return outcome
        except TranscriberError as error:
            self._stop_if_closed()
            if companions and isinstance(error, WorkerDiedError):  # it may have been their fault
                return self._ask(worker, step, target, [])
            return Outcome("failed", str(error))

    def _stop_if_closed(self) -> None:
        if self.closed:  # after Ctrl-C, doit's other threads must neither go on nor report
            raise KeyboardInterrupt

    def close(self) -> None:
        self.closed = True
        for worker in self.workers:
            worker.stop()
        for folder in self.folders:
            clear_leftovers(folder)
