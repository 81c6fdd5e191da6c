"""The running doit command, which doit does not pass to task creators.

This is the only module that uses doit's private parts, and the reason for the bound on its version.
"""

import copy
import inspect
import re
from collections.abc import Callable
from functools import wraps
from itertools import pairwise
from pathlib import Path
from typing import Any

from doit import Globals, doit_cmd, loader
from doit.cmd_base import DoitCmdBase
from doit.control import TaskControl
from doit.dependency import Dependency
from doit.runner import MThreadRunner
from doit.task import Task

from transcriber_tasks.report import Reporter, is_self_reporting, print_any_alphabet
from transcriber_tasks.waiting import WakingQueue

DEGRADED, FAILED, INTERRUPTED = 1, 2, 130  # exit statuses
FORCE_FLAG = {
    "name": "force",
    "long": "force",
    "type": bool,
    "default": False,
    "help": "redo finished transcripts",
}
NO_DATABASE = {"backend": "sqlite3", "dep_file": ":memory:"}

_built_in_creators: set[Callable[..., Any]] = set()
_invocations: dict[DoitCmdBase, Invocation] = {}


def built_in[Creator: Callable[..., Any]](creator: Creator) -> Creator:
    """Mark a task creator as this project's, whose tasks keep nothing in doit's database."""
    _built_in_creators.add(creator)
    return creator


def current_invocation() -> Invocation:
    """The doit command that is loading tasks. Call it from a task creator."""
    frame = inspect.currentframe()
    while frame and frame.f_code is not DoitCmdBase.execute.__code__:
        frame = frame.f_back
    if frame is None:
        raise RuntimeError("transcriber's tasks can only be created by a doit command")
    command = frame.f_locals["self"]
    if command not in _invocations:
        _invocations[command] = Invocation(
            command, frame.f_locals["params"], frame.f_locals["args"]
        )
    return _invocations[command]


class Invocation:
    """Reads one doit command, and adjusts it in the ways that DOIT_CONFIG cannot.

    A run that reaches none of our tasks is left as doit would make it.
    """

    def __init__(self, command: Any, options: Any, arguments: list[str]) -> None:
        print_any_alphabet()
        self._command, self._options, self._arguments = command, options, arguments
        creators = loader._get_task_creators(command.loader.namespace, ())
        self._user_creators = [ref for _, ref, _ in creators if ref not in _built_in_creators]
        self.selected: set[str] = set()  # the tasks that the run reaches, once it has begun
        self.finalizers: list[Callable[[], int | None]] = []  # end a run; may raise its status
        if self.has_user_tasks and options["dep_file"] == NO_DATABASE["dep_file"]:
            self._open_default_database()
        if self.command == "run":
            command.sel_tasks = self._selection()
            execute = command._execute
            command._execute = wraps(execute)(lambda **given: self._run(execute, given))
        if self.command == "forget" and command.sel_tasks is None:
            # doit 0.37 raises TypeError when there are no default tasks to forget.
            options["forget_all"] |= not options["forget_disable_default"]

    @property
    def command(self) -> str:
        """`run`, `list`, `forget` and so on."""
        return str(self._command.name)

    @property
    def variables(self) -> dict[str, str]:
        """Every name=value argument. doit's `get_var` cannot list them."""
        return dict(doit_cmd._CMDLINE_VARS or {})

    @property
    def workers(self) -> int:
        return max(1, int(self._options.get("num_process", 0)))

    @property
    def reports_json(self) -> bool:
        return bool(self._options.get("reporter") == "json")

    @property
    def has_user_tasks(self) -> bool:
        return bool(self._user_creators)

    @property
    def runs_every_task(self) -> bool:
        """Whether this is a bare `doit`, with no default tasks configured."""
        return self.command == "run" and self._command.sel_tasks is None

    def runs_only(self, task: str) -> bool:
        """Whether the run selects this task and no other."""
        selected = [name for name in self._command.sel_tasks or () if not name.startswith("-")]
        return self.command == "run" and selected == [task]

    def names(self, task: str) -> bool:
        """Whether the command line names the task or one of its subtasks."""
        return any(argument.partition(":")[0] == task for argument in self._arguments)

    def forces(self, task: str) -> bool:
        """Whether `--force` was given to the task or to doit itself, and not to another task."""
        flagged = {
            name.partition(":")[0]
            for name, flag in pairwise(self._arguments)
            if flag.startswith("--f") and "--force".startswith(flag)  # doit accepts abbreviations
        }
        return bool(flagged & {task, "run"} or any(map(self._options.get, ("force", "always"))))

    def user_code_mentions(self, variable: str) -> bool:
        """Whether dodo.py, or a module with one of the user's tasks, has this name in quotes."""
        files = {inspect.getsourcefile(creator) for creator in self._user_creators}
        files.add(self._command.loader.namespace.get("__file__"))
        quoted = re.compile(f"""["']{re.escape(variable)}["']""")
        return any(
            quoted.search(Path(file).read_text("utf-8", "replace")) for file in files if file
        )

    def _run(self, execute: Callable[..., int], options: dict[str, Any]) -> int:
        tasks = self._reached_tasks()
        self.selected = {t.name for t in tasks if not self._command.dep_manager.status_is_ignore(t)}
        # Delayed tasks and calc_dep can bring ours into the run later.
        if not any(is_self_reporting(task) or task.loader or task.calc_dep for task in tasks):
            # Under spawn, doit pickles every task, and ours cannot be pickled.
            names = {task.name for task in tasks}
            self._command.task_list = [t for t in self._command.task_list if t.name in names]
            return execute(**options)
        options["par_type"] = "thread"  # our subtasks share one executor
        MThreadRunner.Queue = WakingQueue
        options["num_process"] = self.workers if self.workers > 1 else 0
        if "continue" not in self._options._non_default_keys:
            options["continue_"] = True  # one recording's failure does not stop the others
        if options["reporter"] == "console":
            options["reporter"] = Reporter
        try:
            status = execute(**options)
        except KeyboardInterrupt:
            status = INTERRUPTED
        finally:
            statuses = [finalize() or 0 for finalize in self.finalizers]
        return max([status, *statuses])

    def _reached_tasks(self) -> list[Task]:
        """The selected tasks and all that they depend on."""
        copies = [copy.copy(task) for task in self._command.task_list]  # selecting changes a task
        for task in copies:
            task.task_dep = list(task.task_dep)
        control = TaskControl(copies, self._options["auto_delayed_regex"])
        control.process(self._command.sel_tasks)
        reached: dict[str, Task] = {}
        unvisited = list(control.selected_tasks)
        while unvisited:
            if (name := unvisited.pop()) not in reached:
                reached[name] = task = control.tasks[name]
                unvisited += task.task_dep + task.setup_tasks
        return list(reached.values())

    def _selection(self) -> list[str] | None:
        arguments = self._arguments
        if arguments[:1] == ["run"]:  # in `doit -n 1 run`, doit takes the command for a task
            arguments = arguments[2:] if arguments[1:2] == ["--force"] else arguments[1:]
        selection: list[str] | None = arguments or self._options.get("default_tasks")
        return selection

    def _open_default_database(self) -> None:
        """The one that doit would have opened without our DOIT_CONFIG."""
        command = self._command
        for name, ours in NO_DATABASE.items():
            if self._options[name] == ours:
                self._options[name] = command.cmdparser[name].default
        command.dep_manager.close()
        command.dep_manager = Globals.dep_manager = Dependency(
            command.get_backends()[self._options["backend"]],
            self._options["dep_file"],
            command.get_checker_cls(self._options["check_file_uptodate"]),
            command.get_codec_cls(self._options["codec_cls"]),
        )
