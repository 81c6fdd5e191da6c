"""The `transcribe` command."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from transcriber_tasks.batch import batch_tasks
from transcriber_tasks.doit_run import INTERRUPTED, run_tasks

from transcriber.errors import OptionError
from transcriber.render.text import printable
from transcriber.settings import OPTIONS, command_line_settings, switch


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
    paths, workers = (
        [path.expanduser().absolute() for path in given["recordings"]],
        given["workers"],
    )
    try:
        typed = {name: given[name] for name in OPTIONS if given.get(name) is not None}
        settings = command_line_settings(typed, Path.cwd())
    except OptionError as error:
        parser.error(printable(str(error)))
    if workers < 1:
        parser.error("-n takes a whole number, 1 or more")
    if not (paths or given["models"] or given["fetch"]):
        parser.error("name a recording or a folder")

    def task_transcribe() -> Iterator[dict[str, Any]]:
        yield from batch_tasks(paths, settings, workers)

    try:
        if given["models"] or given["fetch"]:
            from transcriber_tasks.catalogue import show_models

            return show_models(settings, given["fetch"])
        if given["watch"]:
            from transcriber_tasks.watch import watch

            return watch(paths, settings, workers)
        return run_tasks(task_transcribe, workers)
    except KeyboardInterrupt:
        return INTERRUPTED
