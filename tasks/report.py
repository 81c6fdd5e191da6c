"""Everything that the user sees: progress bars on a terminal, plain lines anywhere else."""

import io
import sys
import threading
import time
from pathlib import Path
from typing import Any, TextIO

from doit.exceptions import UnmetDependency
from doit.reporter import ConsoleReporter

from transcriber.progress import Download
from transcriber.render.text import printable
from transcriber_tasks import pipes
from transcriber_tasks.meter import Meter, size
from transcriber_tasks.outcome import Outcome

# Attributes of a task that prints for itself: doit neither captures nor announces it.
SELF_REPORTING: dict[str, Any] = {"meta": {"self_reporting": True}, "io": {"capture": False}}

_SECONDS_BETWEEN_LINES = 15  # of progress, where there are no bars


def display_path(path: Path) -> str:
    """Relative to the working folder, if the path lies inside it.

    It then has forward slashes on Windows too, so that a subtask has one name on every system.
    """
    here = Path.cwd()
    return path.relative_to(here).as_posix() if path.is_relative_to(here) else str(path)


def print_any_alphabet() -> None:
    """On Windows, a pipe would get a code page that lacks most alphabets."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


class Reporter(ConsoleReporter):
    """doit's console reporter, without the lines that would repeat what our tasks print."""

    def execute_task(self, task: Any) -> None:
        if not is_self_reporting(task):
            super().execute_task(task)

    def skip_uptodate(self, task: Any) -> None:
        if not is_self_reporting(task):
            super().skip_uptodate(task)

    def add_failure(self, task: Any, fail: Any) -> None:
        is_repeat = isinstance(fail, UnmetDependency) or fail.get_name() == "TaskFailed"
        if not (is_self_reporting(task) and is_repeat):
            super().add_failure(task, fail)


def is_self_reporting(task: Any) -> bool:
    return bool(task.meta == SELF_REPORTING["meta"])


class Console:
    """Prints messages and progress from any thread, with control codes made harmless.

    It keeps the streams that it starts with, as doit replaces them while a user's task runs.
    With `captured`, it prints to whatever replaces them, as doit's JSON reporter needs.
    """

    def __init__(self, captured: bool = False, quiet: bool = False) -> None:
        self._quiet = quiet
        self._stdout: TextIO | None = None if captured else sys.stdout
        self._stderr: TextIO | None = None if captured else sys.stderr
        self._lock = threading.RLock()
        self._bars: Any = None
        self._rows: dict[str, Any] = {}
        self._meters: dict[str, Meter] = {}
        self._last_line_time = time.monotonic()
        self._announced_stages: set[str] = set()

    def say(self, text: str) -> None:
        if not self._quiet:
            self._write(text, self._stdout or sys.stdout)

    def error(self, text: str) -> None:
        self._write(text, self._stderr or sys.stderr)

    def _write(self, text: str, stream: TextIO) -> None:
        with self._lock:
            if self._bars and stream.isatty():
                self._bars.console.out(printable(text), highlight=False)  # above the bars
            else:
                pipes.write(stream, f"{printable(text)}\n")
            self._last_line_time = time.monotonic()

    def start_progress(self, recordings: int = 0) -> None:
        if self._quiet or self._bars or not (self._stdout and self._stdout.isatty()):
            return
        from rich import console, progress, table

        name = table.Column(no_wrap=True, overflow="ellipsis", max_width=48)
        self._bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False, table_column=name),
            progress.BarColumn(),
            progress.TextColumn("{task.fields[figures]}"),
            console=console.Console(file=self._stdout),
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._done, self._recordings = 0, recordings
        self._overall = self._bars.add_task(
            "recordings", total=recordings, visible=recordings > 1, figures=f"0 of {recordings}"
        )
        self._bars.start()

    def progress(self, subject: str, stage: str, fraction: float) -> None:
        """`subject` is a recording, or empty for the setup."""
        text = printable(f"{stage} {subject}".strip())
        with self._lock:
            # A recording's stages share one measure. Each download or conversion has its own.
            name = subject if subject and not isinstance(stage, Download) else f"{subject}/{stage}"
            figures = self._meters.setdefault(name, Meter()).figures(stage, fraction)
            if self._bars:
                if subject not in self._rows:
                    self._rows[subject] = self._bars.add_task(text, total=1, figures="")
                row = self._rows[subject]
                self._bars.update(row, description=text, completed=fraction, figures=figures)
            elif not subject and stage not in self._announced_stages:
                self._announced_stages.add(stage)
                self.say(f"{text}{f' ({size(stage)})' if size(stage) else ''} ...")
            elif time.monotonic() - self._last_line_time > _SECONDS_BETWEEN_LINES:
                self.say(f"{text}: {figures}")

    def clear_progress(self, subject: str) -> None:
        with self._lock:
            self._meters.pop(subject, None)
            if subject in self._rows:
                self._bars.remove_task(self._rows.pop(subject))

    def outcome(self, source: Path, outcome: Outcome) -> None:
        with self._lock:
            self.clear_progress(display_path(source))
            if self._bars:
                self._done += 1
                figures = f"{self._done} of {self._recordings}"
                self._bars.update(self._overall, completed=self._done, figures=figures)
            is_error = outcome.state == "failed" or (self._quiet and outcome.state == "degraded")
            write = self.error if is_error else self.say
            write(f"{outcome.state}: {display_path(source)}: {outcome.message}")
            for line in outcome.details:
                write(f"  {line}")

    def stop_progress(self) -> None:
        with self._lock:
            if self._bars:
                self._bars.stop()
            self._bars, self._rows = None, {}
