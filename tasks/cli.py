"""The `transcribe` command."""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from doit.cmd_base import ModuleTaskLoader
from doit.doit_cmd import DoitMain

from transcriber.errors import OptionError
from transcriber.render.text import printable
from transcriber.settings import OPTIONS, command_line_settings, switch
from transcriber_tasks.invocation import INTERRUPTED, built_in, current_invocation
from transcriber_tasks.request import Request
from transcriber_tasks.watch import Watcher
from transcriber_tasks.workflow import DOIT_CONFIG, TaskDict, TranscribeGraph


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "transcribe",
        description="Turn recordings into Markdown that says who said what and when.",
        allow_abbrev=False,
    )
    parser.add_argument("recordings", nargs="*", type=Path, help="files and folders")
    for name, option in OPTIONS.items():
        if option["only"] != "config file":
            action = argparse.BooleanOptionalAction if option["parse"] is switch else "store"
            parser.add_argument(f"--{name.replace('_', '-')}", action=action, help=option["help"])
    parser.add_argument("-n", "--workers", type=int, default=1, help="recordings at once")
    parser.add_argument("--watch", action="store_true", help="go on with recordings that arrive")
    parser.add_argument("--models", action="store_true", help="list the models")
    parser.add_argument("--fetch", action="store_true", help="download what these options need")
    return parser


def main() -> int:
    parser = _parser()
    # Flags may stand between files, but that parser forgets `--`, which a name like -a.mp3 needs.
    given = vars(parser.parse_args() if "--" in sys.argv else parser.parse_intermixed_args())
    paths = [path.expanduser().absolute() for path in given["recordings"]]
    try:
        typed = {name: given[name] for name in OPTIONS if given.get(name) is not None}
        settings = command_line_settings(typed, Path.cwd())
    except OptionError as error:
        parser.error(printable(str(error)))
    if given["workers"] < 1:
        parser.error("-n takes a whole number, 1 or more")
    if not (paths or given["models"] or given["fetch"]):
        parser.error("name a recording or a folder")
    request = Request(paths, settings, given["workers"])
    # Otherwise a worker process would import Python files from the working folder as it starts.
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        if given["models"] or given["fetch"]:
            from transcriber_tasks.models import show_models

            return 0 if show_models(settings, given["fetch"]) else 1
        if given["watch"]:
            return 0 if Watcher(request).run() else 1
        return _run_workflow(request)
    except KeyboardInterrupt:
        return INTERRUPTED


def _run_workflow(request: Request) -> int:
    """Run the task graph without a dodo.py or any doit config file."""

    @built_in
    def task_transcribe() -> Iterator[TaskDict]:
        return TranscribeGraph(request, current_invocation()).tasks()

    loader = ModuleTaskLoader({"DOIT_CONFIG": DOIT_CONFIG, "task_transcribe": task_transcribe})
    return int(DoitMain(loader, config_filenames=()).run(["run", "transcribe"]))
