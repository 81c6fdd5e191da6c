"""doit's `run` command, taught `--force`, a quiet Ctrl-C, and to leave our reporting to us.

It replaces doit's own wherever this package is installed, so other workflows must not notice it.
"""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from doit import cmd_run
from doit.cmd_base import ModuleTaskLoader
from doit.doit_cmd import DoitMain
from doit.reporter import ConsoleReporter

INTERRUPTED = 130
FORCE = {
    "name": "force",
    "long": "force",
    "type": bool,
    "default": False,
    "help": "redo finished transcripts",
}
OURS = {"meta": {"transcriber": True}, "io": {"capture": False}, "verbosity": 2}


@dataclass
class Invocation:
    """What task creators need from the running command, which doit does not hand them."""

    options: dict[str, Any] = field(default_factory=dict)
    cleanup: ExitStack = field(default_factory=ExitStack)
    is_ours: bool = False


_invocations = [Invocation()]  # the first stands in for commands such as `list`


def invocation() -> Invocation:
    _invocations[-1].is_ours = True
    return _invocations[-1]


class Run(cmd_run.Run):
    name = "run"
    cmd_options = (*cmd_run.Run.cmd_options, FORCE)

    def execute(self, params: dict[str, Any], args: list[str]) -> int:
        if "--force" in args:  # after the name of a task, such as the `run` of `-n 1 run`
            params["force"] = True
        _invocations.append(current := Invocation(params))
        try:
            with current.cleanup:
                return int(super().execute(params, args))
        except KeyboardInterrupt:
            if not current.is_ours:
                raise
            return INTERRUPTED
        finally:
            _invocations.pop()


class Reporter(ConsoleReporter):
    """Our tasks speak for themselves; the user's other tasks are reported as usual."""

    def execute_task(self, task: Any) -> None:
        if task.meta != OURS["meta"]:
            super().execute_task(task)

    def skip_uptodate(self, task: Any) -> None:
        if task.meta != OURS["meta"]:
            super().skip_uptodate(task)

    def add_failure(self, task: Any, fail: Any) -> None:
        if task.meta != OURS["meta"] or fail.get_name() == "TaskError":
            super().add_failure(task, fail)


DOIT_CONFIG = {
    "default_tasks": ["transcribe"],
    "continue": True,
    "reporter": Reporter,
    "backend": "sqlite3",
    "dep_file": ":memory:",  # transcripts are the only state
}


def run_tasks(creator: Callable[[], Any], workers: int) -> int:
    """Run `transcribe` without a dodo.py, and return its status."""
    loader = ModuleTaskLoader({"DOIT_CONFIG": DOIT_CONFIG, "task_transcribe": creator})
    return int(DoitMain(loader, config_filenames=()).run(["run", "-n", str(workers)]))
