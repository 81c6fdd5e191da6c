"""Keep the models loaded, and transcribe each recording once it has stopped changing."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from transcriber_tasks.batch import Batch
from transcriber_tasks.console import Console, shown
from transcriber_tasks.crew import Crew, hire
from transcriber_tasks.doit_run import INTERRUPTED, run_tasks

from transcriber.errors import TranscriberError
from transcriber.files.naming import Target, plan
from transcriber.files.scan import stamp
from transcriber.settings import Settings

_QUIET_SECONDS = 2.0
_POLL_SECONDS = 0.5

_Stamp = tuple[int, int] | None


def watch(paths: Sequence[Path], settings: Settings, workers: int) -> int:
    """Runs until Ctrl-C. Polling, unlike change events, also works on network shares."""
    console = Console()
    with closing(hire(settings, workers, console)) as crew, suppress(KeyboardInterrupt):
        try:
            if missing := [path for path in paths if not path.exists()]:
                raise TranscriberError(f"{shown(missing[0])}: no such file or folder")
            console.begin(0)
            crew.start([])
        except TranscriberError as error:
            console.error(f"Error: {error}")
            return 1
        finally:
            console.end()
        console.say(f"Watching {', '.join(map(shown, paths))}. Ctrl-C stops.")
        arrivals = _Arrivals(settings.force)
        while True:
            started = time.monotonic()
            due = arrivals.due(plan(paths, settings))
            time.sleep(0 if due else max(_POLL_SECONDS, 5 * (time.monotonic() - started)))
            if due and not _transcribe(due, settings, workers, crew, console, arrivals):
                break
    return 0


class _Arrivals:
    def __init__(self, force: bool) -> None:
        self.force = force
        self.seen: dict[Path, tuple[_Stamp, float]] = {}  # and since when it has been so
        self.tried: dict[Path, _Stamp] = {}
        self.written: dict[Path, _Stamp] = {}  # the transcripts made here, as they were left

    def due(self, targets: list[Target]) -> list[Target]:
        now, due = time.monotonic(), []
        for target in targets:
            source = target.source
            # A copy that only paused goes on growing; its transcript is redone, unless edited.
            ours = source in self.written and self.written[source] == stamp(target.markdown)
            forced = self.force and source not in self.tried
            if target.existing and not (ours or forced):
                continue
            current = stamp(source)
            if source not in self.seen or self.seen[source][0] != current:
                self.seen[source] = current, now
            quiet = now - self.seen[source][1] >= _QUIET_SECONDS
            if quiet and (source not in self.tried or self.tried[source] != current):
                self.tried[source] = current
                due.append(target)
        return due


def _transcribe(
    due: list[Target],
    settings: Settings,
    workers: int,
    crew: Crew,
    console: Console,
    arrivals: _Arrivals,
) -> bool:
    batch = Batch(due, replace(settings, force=True), crew, console)

    def task_transcribe() -> Iterator[dict[str, Any]]:
        yield from batch.tasks()

    status = run_tasks(task_transcribe, workers)
    for target in due:
        if (outcome := batch.outcomes.get(target.source)) and outcome.state in ("done", "degraded"):
            arrivals.written[target.source] = stamp(target.markdown)
    return status != INTERRUPTED
