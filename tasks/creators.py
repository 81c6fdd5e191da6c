"""doit's front door: variables become settings, and settings become tasks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from doit import doit_cmd, get_initial_workdir, task_params
from doit.exceptions import InvalidDodoFile
from transcriber_tasks.batch import batch_tasks
from transcriber_tasks.doit_run import FORCE, OURS, invocation

from transcriber.errors import OptionError
from transcriber.settings import Settings, command_line_settings

_FETCH = {
    "name": "fetch",
    "long": "fetch",
    "type": bool,
    "default": False,
    "help": "download what the given options need",
}


def _request() -> tuple[list[Path], Settings, int]:
    """The recordings, settings and number of workers that the command line asks for."""
    variables = dict(doit_cmd._CMDLINE_VARS or {})  # get_var cannot list the misspelt ones
    folder, options = Path(get_initial_workdir() or Path.cwd()), invocation().options
    given = variables.pop("recordings", None)
    if options.get("force") or options.get("always"):
        variables["force"] = True
    try:
        if given == "":
            raise OptionError("recordings= needs a file or a folder")
        settings = command_line_settings(variables, folder)
    except OptionError as error:
        raise InvalidDodoFile(str(error)) from None
    recordings = folder / Path(given).expanduser() if given else Path.cwd() / "recordings"
    return [recordings], settings, options.get("num_process", 0)


@task_params([FORCE])  # only so that doit accepts the flag; `Run` has already read it
def task_transcribe(force: bool) -> Iterator[dict[str, Any]]:
    """Transcribe the recordings that have no transcript yet."""
    yield from batch_tasks(*_request())
    # After `-n 1`, doit reads `run` as the name of a task.
    yield {
        "basename": "run",
        "actions": None,
        "task_dep": ["transcribe"],
        "doc": "The same as transcribe.",
        **OURS,
    }


def task_watch() -> dict[str, Any]:
    """Keep the models loaded, and transcribe each recording that arrives."""
    request = _request()

    def watch() -> bool:
        from transcriber_tasks.watch import watch

        return watch(*request) == 0

    return {"actions": [watch], **OURS}


def task_models() -> dict[str, Any]:
    """List the models; with --fetch, download what the given options need."""
    settings = _request()[1]

    def models(fetch: bool) -> bool:
        from transcriber_tasks.catalogue import show_models

        return show_models(settings, fetch) == 0

    return {"actions": [models], "params": [_FETCH], **OURS}
