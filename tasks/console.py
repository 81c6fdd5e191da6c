"""Everything that the user sees: bars on a terminal, plain lines anywhere else."""

import io
import sys
import threading
import time
from pathlib import Path
from typing import Any, TextIO

from transcriber_tasks.outcome import Outcome

from transcriber.render.text import printable

_SECONDS_BETWEEN_LINES = 15


def shown(path: Path) -> str:
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


class Console:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.bars: Any = None
        self.rows: dict[str, Any] = {}
        self.last_line = time.monotonic()
        self.announced: set[str] = set()
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")

    def say(self, text: str) -> None:
        self._write(text, sys.stdout)

    def error(self, text: str) -> None:
        self._write(text, sys.stderr)

    def _write(self, text: str, stream: TextIO) -> None:
        with self.lock:  # under live bars, rich has taken over both streams
            print(printable(text), file=stream, flush=True)
            self.last_line = time.monotonic()

    def begin(self, recordings: int) -> None:
        if not sys.stdout.isatty():
            return
        from rich import progress
        from rich.table import Column

        name = Column(no_wrap=True, overflow="ellipsis", max_width=48)
        self.bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False, table_column=name),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            transient=True,
            refresh_per_second=4,
        )
        self.overall = self.bars.add_task("recordings", total=recordings, visible=recordings > 1)
        self.bars.start()

    def progress(self, subject: str, stage: str, fraction: float) -> None:
        """`subject` is a recording, or empty for the setup."""
        text = printable(f"{stage} {subject}".strip())
        with self.lock:
            if self.bars:
                if subject not in self.rows:
                    self.rows[subject] = self.bars.add_task(text, total=1)
                self.bars.update(self.rows[subject], description=text, completed=fraction)
            elif not subject and stage not in self.announced:
                self.announced.add(stage)
                self.say(f"{text} ...")
            elif time.monotonic() - self.last_line > _SECONDS_BETWEEN_LINES:
                self.say(f"{text}: {fraction:.0%}")

    def clear(self, subject: str) -> None:
        with self.lock:
            if subject in self.rows:
                self.bars.remove_task(self.rows.pop(subject))

    def finished(self, source: Path, outcome: Outcome) -> None:
        with self.lock:
            self.clear(shown(source))
            if self.bars:
                self.bars.advance(self.overall)
            write = self.error if outcome.state == "failed" else self.say
            write(f"{outcome.state}: {shown(source)}: {outcome.message}")
            for line in outcome.details:
                write(f"  {line}")

    def end(self) -> None:
        with self.lock:
            if self.bars:
                self.bars.stop()
            self.bars, self.rows = None, {}
