"""The `transcribe` command."""

import argparse
import os
import sys
from collections.abc import Iterator
from functools import cache
from glob import glob
from importlib.metadata import version
from pathlib import Path

from doit.cmd_base import ModuleTaskLoader
from doit.doit_cmd import DoitMain

from transcriber.errors import OptionError
from transcriber.render.text import printable
from transcriber.settings import OPTIONS, command_line_settings, switch
from transcriber_tasks.invocation import FAILED, INTERRUPTED, built_in, current_invocation
from transcriber_tasks.report import print_any_alphabet
from transcriber_tasks.request import Request
from transcriber_tasks.watch import Watcher
from transcriber_tasks.workflow import DOIT_CONFIG, TaskDict, TranscribeGraph

_FIRST_UNUSUAL = "split_channels"  # the options before it are the everyday ones
_EXPANDS_WILDCARDS = sys.platform == "win32"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "transcribe",
        usage="transcribe [options] RECORDING ...",
        description="Turn recordings into Markdown that says who said what and when.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "recordings",
        nargs="*",
        help="files and folders, or transcripts to export; - is standard input",
    )
    everyday, others = map(parser.add_argument_group, ("everyday options", "other options"))
    group = everyday
    for name, option in OPTIONS.items():
        group = others if name == _FIRST_UNUSUAL else group
        if option["only"] != "config file":
            action = argparse.BooleanOptionalAction if option["parse"] is switch else "store"
            group.add_argument(f"--{name.replace('_', '-')}", action=action, help=option["help"])
    for flag, text in {
        "--review": "correct and search the transcripts in the browser",
        "--stdout": "print each transcript, and write no file",
        "--watch": "go on with recordings that arrive",
        "--models": "list the models",
        "--fetch": "download what these options need",
    }.items():
        everyday.add_argument(flag, action="store_true", help=f"{text} (default: off)")
    others.add_argument(
        "-n", "--workers", type=int, default=1, help="recordings at once (default: 1)"
    )
    parser.add_argument(
        "--version", action="version", version=f"transcriber {version('transcriber')}"
    )
    return parser


def _paths(name: str) -> list[Path]:
    """Windows' shells leave it to the program to expand `*.mp3`."""
    path = Path(name).expanduser().absolute()
    if not _EXPANDS_WILDCARDS or not {"*", "?"} & set(name):
        return [path]
    pattern = str(path).replace("[", "[[]")  # there, a bracket is an ordinary character
    return sorted(map(Path, glob(pattern))) or [path]  # noqa: PTH207  Path's takes no drive


def main() -> int:
    print_any_alphabet()
    parser = _parser()
    # Flags may stand between files, but that parser forgets `--`, which a name like -a.mp3 needs.
    given = vars(parser.parse_args() if "--" in sys.argv else parser.parse_intermixed_args())
    paths = [path for name in given["recordings"] if name != "-" for path in _paths(name)]
    reads_stdin = "-" in given["recordings"]
    prints = given["stdout"] or reads_stdin
    try:
        typed = {name: given[name] for name in OPTIONS if given.get(name) is not None}
        settings = command_line_settings(typed, Path.cwd())
        request = Request(paths, settings, given["workers"])
    except OptionError as error:
        parser.error(printable(str(error)))
    if given["workers"] < 1:
        parser.error("-n takes a whole number, 1 or more")
    if not (given["recordings"] or settings.tracks or given["models"] or given["fetch"]):
        parser.error("name a recording or a folder")
    if given["recordings"] and settings.tracks:
        parser.error("give recordings or --tracks, not both")
    if prints and (given["watch"] or settings.update or settings.scheduler):
        parser.error("--stdout and - go with neither --watch, --update nor --scheduler")
    if given["review"] and (prints or given["watch"]):
        parser.error("--review goes with neither --stdout, - nor --watch")
    if settings.minutes and (prints or given["review"]):
        parser.error("--minutes goes with neither --stdout, - nor --review")
    if prints and "formats" in typed and len(settings.formats) > 2:
        parser.error("--stdout prints one format")
    # Otherwise a worker process would import Python files from the working folder as it starts.
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        if given["models"] or given["fetch"]:
            from transcriber_tasks.models import show_models

            return 0 if show_models(settings, given["fetch"]) else FAILED
        if given["review"]:
            from transcriber_tasks.review import serve

            return serve(request)
        if given["watch"]:
            return 0 if Watcher(request).run() else FAILED
        if prints:
            from transcriber_tasks.printing import print_transcripts

            kind = settings.formats[0] if "formats" in typed else "md"
            return print_transcripts(request, kind, reads_stdin)
        return _run_workflow(request)
    except KeyboardInterrupt:
        return INTERRUPTED


def _run_workflow(request: Request) -> int:
    """Run the task graph without a dodo.py or any doit config file."""
    graph = cache(lambda: TranscribeGraph(request, current_invocation()))

    @built_in
    def task_transcribe() -> Iterator[TaskDict]:
        return graph().tasks()

    @built_in
    def task_minutes() -> Iterator[TaskDict] | None:
        return graph().minutes_tasks(request.settings) if request.settings.minutes else None

    creators = {"task_transcribe": task_transcribe, "task_minutes": task_minutes}
    loader = ModuleTaskLoader({"DOIT_CONFIG": DOIT_CONFIG, **creators})
    return int(DoitMain(loader, config_filenames=()).run(["run", "transcribe"]))
