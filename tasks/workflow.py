"""The task graph: one shared setup, and a subtask for each recording."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from doit.exceptions import InvalidDodoFile, TaskFailed

from transcriber.errors import OptionError
from transcriber.files.planning import Target, plan
from transcriber.minutes import minutes_path
from transcriber.settings import Settings
from transcriber_tasks.batch import Batch, name_passed_over
from transcriber_tasks.execution import create_executor
from transcriber_tasks.invocation import (
    FAILED,
    FORCE_FLAG,
    NO_DATABASE,
    Invocation,
    built_in,
    current_invocation,
)
from transcriber_tasks.minutes import MinutesWriter, name_stale_minutes
from transcriber_tasks.report import SELF_REPORTING, Console, display_path
from transcriber_tasks.request import Request, read_request, variables_help
from transcriber_tasks.watch import Watcher

TaskDict = dict[str, Any]

DOIT_CONFIG: dict[str, Any] = {**NO_DATABASE}  # the usual one is opened for the user's tasks

_SETUP = "transcribe_setup"
_FETCH_FLAG = {
    "name": "fetch",
    "long": "fetch",
    "type": bool,
    "default": False,
    "help": "download what the given options need",
}


@built_in
def task_transcribe() -> Iterator[TaskDict] | TaskDict:
    """Transcribe the recordings that have no transcript yet."""
    invocation = current_invocation()
    if invocation.command == "forget" and (
        invocation.names("transcribe") or not invocation.has_user_tasks
    ):
        Console().error(
            "A transcript counts as finished while its Markdown exists, whatever doit forgets. "
            "To redo it, add force=1."
        )
    try:
        return _graph(invocation).tasks()
    except OptionError as error:
        return _invalid_task("transcribe", error, invocation)


@built_in
def task_minutes() -> Iterator[TaskDict] | TaskDict | None:
    """Write the minutes of each transcript, with the language model that you run."""
    invocation = current_invocation()
    try:
        graph, settings = _graph(invocation), read_request(invocation, "minutes").settings
    except OptionError as error:
        return None if invocation.runs_every_task else _invalid_task("minutes", error, invocation)
    is_unneeded = invocation.runs_every_task or invocation.runs_only("transcribe")
    return None if is_unneeded and not settings.minutes else graph.minutes_tasks(settings)


@cache
def _graph(invocation: Invocation) -> TranscribeGraph:
    return TranscribeGraph(read_request(invocation, "transcribe"), invocation)


@built_in
def task_watch() -> TaskDict | None:
    """Keep the models loaded, and transcribe each recording that arrives."""

    def create(request: Request) -> TaskDict:
        watcher = Watcher(request)
        invocation = current_invocation()
        invocation.finalizers.append(watcher.close)
        return {"actions": [lambda: _checked(watcher.run(), invocation)], "params": [FORCE_FLAG]}

    return _optional_task("watch", create)


@built_in
def task_review() -> TaskDict | None:
    """Correct and search the transcripts in the browser."""

    def create(request: Request) -> TaskDict:
        invocation = current_invocation()

        def review() -> bool:
            from transcriber_tasks.review import serve

            return _checked(serve(request, invocation.finalizers.append) == 0, invocation)

        return {"actions": [review]}

    return _optional_task("review", create)


@built_in
def task_models() -> TaskDict | None:
    """List the models; with --fetch, download what the given options need."""

    def create(request: Request) -> TaskDict:
        invocation = current_invocation()

        def models(fetch: bool) -> bool:
            from transcriber_tasks.models import show_models

            return _checked(show_models(request.settings, fetch), invocation)

        return {"actions": [models], "params": [_FETCH_FLAG]}

    return _optional_task("models", create)


def transcripts() -> dict[str, Path]:
    """The Markdown transcript of each recording, written yet or not, for use in a task creator.

    Each key is the name of the recording's subtask, and so is a valid name for one of yours. A task
    that has the path as a `file_dep` runs after the recording has been transcribed.
    """
    try:
        request = read_request(current_invocation(), "transcribe")
    except OptionError as error:
        raise InvalidDodoFile(str(error)) from None
    return {
        _subtask_name(target): Path(display_path(target.markdown))
        for target in plan(request.paths, request.settings)
        if not (target.problem or target.is_leftover)
    }


class TranscribeGraph:
    """The tasks for one request. Creating them reads transcripts, but no unchanged recording."""

    def __init__(self, request: Request, invocation: Invocation) -> None:
        self._settings, self._invocation = request.settings, invocation
        self._others: list[Path] = []
        targets = plan(request.paths, request.settings, self._others.append)
        self._targets = {_subtask_name(t): t.with_work(request.settings) for t in targets}
        console = self._console = Console(invocation.reports_json, request.settings.quiet)
        self._executor = create_executor(request.settings, request.workers, console)
        self._batch = Batch(request.settings, self._executor, console)
        self._start_lock = threading.Lock()
        self._started = False
        invocation.finalizers.append(self._finalize)

    def tasks(self) -> Iterator[TaskDict]:
        yield {
            "basename": _SETUP,
            "doc": "Load the models, if any recording needs them.",
            "actions": [self._set_up],
            "uptodate": [all(target.is_up_to_date for target in self._targets.values())],
            **SELF_REPORTING,
        }
        common = {"params": [FORCE_FLAG], **SELF_REPORTING}
        # `doit help` prints only a task's first line and its flags, so a flag lists the variables.
        flag = FORCE_FLAG | {"help": f"{FORCE_FLAG['help']}\n\n{variables_help()}\n"}
        first = [_SETUP, "minutes"] if self._settings.minutes else [_SETUP]
        group = {"name": None, "doc": task_transcribe.__doc__, "task_dep": first}
        yield group | common | {"params": [flag]}
        for name, target in self._targets.items():
            up_to_date = target.is_up_to_date
            files = target.files()
            formats = () if target.problem else ("md",) if up_to_date else self._settings.formats
            yield {
                "name": name,
                "actions": [(self._transcribe, [target])],
                "targets": [text for kind in formats for text in _spellings(files.path(kind))],
                "uptodate": [_UpToDate(target)],
                "task_dep": [] if up_to_date else [_SETUP],
                **common,
            }

    def minutes_tasks(self, settings: Settings) -> Iterator[TaskDict]:
        """All transcripts come first, so that the two models do not compete for the machine."""
        writer = MinutesWriter(settings, self._console)
        common = {"params": [FORCE_FLAG | {"help": "redo the minutes"}], **SELF_REPORTING}
        every = [f"transcribe:{name}" for name in self._targets]
        yield {"name": None, "doc": task_minutes.__doc__, "task_dep": every, **common}
        for name, target in self._targets.items():
            if not (target.problem or target.is_leftover):
                yield {
                    "name": name,
                    "actions": [(writer.write, [target])],
                    "targets": _spellings(minutes_path(target.files())),
                    "uptodate": [lambda target=target: writer.is_up_to_date(target)],
                    "task_dep": [f"transcribe:{name}"],
                    **common,
                }
        self._invocation.finalizers.append(partial(self._finalize_minutes, writer))

    def _finalize_minutes(self, writer: MinutesWriter) -> int:
        if not self._invocation.reports_json and "minutes" in self._selected_groups:
            writer.summarize()
        return writer.status

    @property
    def _selected_groups(self) -> set[str]:
        return {name.partition(":")[0] for name in self._invocation.selected}

    def _selected(self, up_to_date: bool) -> list[Target]:
        return [
            target
            for name, target in self._targets.items()
            if f"transcribe:{name}" in self._invocation.selected
            and target.is_up_to_date == up_to_date
        ]

    def _set_up(self) -> TaskFailed | None:
        """Load the models, and start on the recordings that this run selects."""
        with self._start_lock:
            if not self._started:
                self._started = True
                self._batch.submit(self._selected(up_to_date=False))
        return TaskFailed(self._batch.error, report=False) if self._batch.error else None

    def _transcribe(self, target: Target) -> TaskFailed | None:
        self._set_up()  # does nothing, unless `doit --single` left the setup out
        outcome = self._batch.wait(target)
        return TaskFailed(outcome.message, report=False) if outcome.state == "failed" else None

    def _finalize(self) -> int:
        self._batch.cancel()
        self._executor.close()
        self._batch.skip(self._selected(up_to_date=True))
        is_selected = "transcribe" in self._invocation.selected or not self._batch.is_empty
        if is_selected and not self._invocation.reports_json:  # nothing may follow the JSON
            self._batch.summarize(has_minutes := "minutes" in self._selected_groups)
            if not has_minutes:
                name_stale_minutes([*self._selected(True), *self._selected(False)], self._console)
            name_passed_over(self._others, self._console)
        return self._batch.status


@dataclass(frozen=True, repr=False)
class _UpToDate:
    """A subtask's `uptodate` check. `doit info` prints it when it is false."""

    target: Target

    def __call__(self) -> bool:
        return self.target.is_up_to_date

    def __repr__(self) -> str:
        target, name = self.target, display_path(self.target.markdown)
        if target.work != "transcribe":
            return f"{name} is to be updated, or an export is missing or of another version"
        if target.is_finished:
            return "force was given"
        state = "is not of this recording" if target.existing else "is not written yet"
        return target.problem or f"{name} {state}"


def _spellings(path: Path) -> list[str]:
    """doit compares paths as text, and on Windows a user's task may have either kind of slash."""
    shown = display_path(path)
    return sorted({shown, str(Path(shown))})


def _subtask_name(target: Target) -> str:
    """doit cannot take = or undecodable bytes in a name, nor one name twice."""
    return "".join(
        c if c.isprintable() and c not in "=%" else quote(c, errors="surrogatepass")
        for c in display_path(target.source)
    )


def _optional_task(name: str, create: Callable[[Request], TaskDict]) -> TaskDict | None:
    """A task that a bare `doit` does not run."""
    invocation = current_invocation()
    if invocation.runs_every_task:
        return None
    try:
        return create(read_request(invocation, name)) | SELF_REPORTING
    except OptionError as error:
        return _invalid_task(name, error, invocation)


def _checked(succeeded: bool, invocation: Invocation) -> bool:
    """doit's status for a failed task is 1, which here means a degraded transcript."""
    if not succeeded:
        invocation.finalizers.append(lambda: FAILED)
    return succeeded


def _invalid_task(name: str, error: OptionError, invocation: Invocation) -> TaskDict:
    """A bad option stops our task, but not the user's tasks, for which it may be meant."""
    if invocation.names(name) or not invocation.has_user_tasks:
        raise InvalidDodoFile(str(error))
    return {"actions": [lambda: TaskFailed(str(error))]}
