"""Keep the models loaded, and transcribe each recording once it has stopped changing."""

import time
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from transcriber.errors import TranscriberError
from transcriber.files.planning import Target, plan
from transcriber.files.scan import Stamp, stamp
from transcriber.saved.locks import is_held, lock_path
from transcriber.settings import Settings
from transcriber_tasks.batch import Batch, name_passed_over
from transcriber_tasks.execution import create_executor
from transcriber_tasks.minutes import MinutesWriter
from transcriber_tasks.outcome import Outcome
from transcriber_tasks.report import Console, display_path
from transcriber_tasks.request import Request

QUIET_SECONDS = 2.0  # for which a recording must be unchanged
_POLL_SECONDS = 0.5
_IDLE_TO_SCAN_RATIO = 5  # a folder that is slow to scan is polled less often


class Watcher:
    """Polls for recordings. Polling, unlike change events, also works on network shares."""

    def __init__(self, request: Request) -> None:
        self._paths, self._settings = request.paths, request.settings
        self._console = Console(quiet=request.settings.quiet)
        self._executor = create_executor(request.settings, request.workers, self._console)
        self._arrivals = Arrivals(request.settings)
        self._batch: Batch | None = None
        self._others: set[Path] = set()  # files that are not taken for recordings
        self._minuted: set[str] = set()  # digests of transcripts

    def run(self) -> bool:
        """Watch until Ctrl-C. False if watching could not begin."""
        with closing(self), suppress(KeyboardInterrupt):
            try:
                self._start()
            except TranscriberError as error:
                self._console.error(f"Error: {error}")
                return False
            while True:
                self._poll()
        return True

    def close(self) -> None:
        if self._batch:
            self._batch.cancel()
        self._executor.close()
        self._console.stop_progress()

    def _start(self) -> None:
        if missing := [path for path in self._paths if not path.exists()]:
            raise TranscriberError(f"{display_path(missing[0])}: no such file or folder")
        self._console.start_progress()
        self._executor.submit([])
        self._console.stop_progress()
        self._console.say(f"Watching {', '.join(map(display_path, self._paths))}. Ctrl-C stops.")

    def _poll(self) -> None:
        started = time.monotonic()
        others: list[Path] = []
        targets = plan(self._paths, self._settings, others.append)
        due = self._arrivals.due(targets, started)
        name_passed_over([path for path in others if path not in self._others], self._console)
        self._others = set(others)
        if not due:
            pause = max(_POLL_SECONDS, _IDLE_TO_SCAN_RATIO * (time.monotonic() - started))
            if self._settings.minutes:
                self._write_minutes(targets)
            time.sleep(pause)
            return
        batch = self._batch = Batch(self._settings, self._executor, self._console)
        try:
            batch.submit(due)
            for target in due:
                self._arrivals.record(target, batch.wait(target))
        finally:
            batch.summarize()

    def _write_minutes(self, targets: list[Target]) -> None:
        """Each version of a transcript is tried once."""
        writer = MinutesWriter(replace(self._settings, force=False), self._console)
        for target in targets:
            is_new = target.existing and target.existing.digest not in self._minuted
            if target.existing and is_new and target.is_finished and not target.is_leftover:
                self._minuted.add(target.existing.digest)
                if not writer.is_up_to_date(target):
                    writer.write(target)


class Arrivals:
    """Decides which recordings are due, from what earlier polls saw and did."""

    def __init__(self, settings: Settings) -> None:
        self._first_settings = settings
        self._later_settings = replace(settings, force=False, update=False)
        self._seen: dict[Path, tuple[Stamp, float]] = {}  # with the time at which it was first seen
        self._failed: dict[Path, tuple[Stamp, Stamp]] = {}  # recording and Markdown at that time
        self._tried: set[Path] = set()

    def due(self, targets: list[Target], now: float) -> list[Target]:
        return [
            target
            for target in map(self._with_work, targets)
            if not target.is_up_to_date
            if self._is_ready(target, now)
            if target.problem or not is_held(lock_path(target.markdown))
        ]

    def _with_work(self, target: Target) -> Target:
        """`force` and `update` apply to a recording once."""
        if target.source in self._tried:
            return target.with_work(self._later_settings)
        target = target.with_work(self._first_settings)
        if target.is_up_to_date:
            self._tried.add(target.source)
        return target

    def record(self, target: Target, outcome: Outcome) -> None:
        seen, _ = self._seen.pop(target.source)
        self._failed.pop(target.source, None)
        if not outcome.retry:
            self._tried.add(target.source)
            if outcome.state == "failed":
                self._failed[target.source] = seen, stamp(target.markdown)

    def _is_ready(self, target: Target, now: float) -> bool:
        """Whether the recording has been quiet for long enough, and has not failed as it is."""
        source, current = target.source, stamp(target.source)
        if source not in self._seen or self._seen[source][0] != current:
            self._seen[source] = current, now
        has_failed = self._failed.get(source) == (current, stamp(target.markdown))
        return not has_failed and now - self._seen[source][1] >= QUIET_SECONDS
