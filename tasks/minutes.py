"""One run's minutes: ask the user's model server, one transcript at a time, and report."""

import os
import threading
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from transcriber import progress
from transcriber.errors import ChangedError, ModelError, RecordingError, describe
from transcriber.files.planning import Target
from transcriber.minutes.document import Draft
from transcriber.minutes.files import State, minutes_path, state_of, write_minutes
from transcriber.saved import TranscriptFiles
from transcriber.settings import Settings, remote_host
from transcriber.transcript import Transcript
from transcriber_tasks.batch import names
from transcriber_tasks.invocation import FAILED
from transcriber_tasks.outcome import Outcome, drafted
from transcriber_tasks.report import Console, display_path
from transcriber_tasks.waiting import interruptible

if TYPE_CHECKING:
    from transcriber.minutes.client import Server


def _files(target: Target) -> TranscriptFiles:
    """The transcript as it is on disk, which may be newer than the run's plan."""
    return TranscriptFiles(target.markdown, folder=target.folder)


def _state(target: Target) -> State:
    if not os.path.lexists(minutes_path(target.files())):  # most have none, and are not read
        return "missing"
    try:
        return state_of(_files(target))
    except RecordingError:
        return "edited"


def name_stale_minutes(targets: Sequence[Target], console: Console) -> None:
    """Minutes may still hold what was since taken out of the transcript."""
    if paths := [minutes_path(t.files()) for t in targets if _state(t) == "stale"]:
        console.say(
            f"Of an earlier transcript; to redo, add minutes=1 or --minutes: {names(paths)}"
        )


class MinutesWriter:
    """Several threads may call it. After a fault of the server, it asks for no more."""

    def __init__(self, settings: Settings, console: Console) -> None:
        self._settings, self._console = settings, console
        self._lock = threading.Lock()
        self._counts = Counter[str]()
        self._current: set[Path] = set()
        self._has_stopped = False

    def is_up_to_date(self, target: Target) -> bool:
        if not self._settings.force and _state(target) == "current":
            self._current.add(target.markdown)
            return True
        return False

    def write(self, target: Target) -> bool:
        """False if it failed."""
        with self._lock:
            if self._has_stopped:
                self._counts["failed"] += 1
                return False
            self._console.start_progress()
            outcome = self._attempt(target)
            self._console.stop_progress()
            self._console.outcome(target.source, outcome)
            self._counts[outcome.state] += 1
            return outcome.state != "failed"

    @property
    def status(self) -> int:
        return FAILED if self._counts["failed"] else 0

    def summarize(self) -> None:
        self._console.stop_progress()
        skipped = self._counts["skipped"] + len(self._current)
        done, failed = self._counts["done"], self._counts["failed"]
        self._console.say(f"Minutes: {done} done, {skipped} skipped, {failed} failed.")

    @cached_property
    def _server(self) -> Server:
        from transcriber.minutes.client import Server

        address, model = self._settings.llm, self._settings.llm_model
        if host := remote_host(address, model):  # said even under `quiet`
            self._console.error(f"The transcripts' text goes off this machine, to {host}.")
        return Server(address, model)

    def _draft(self, transcript: Transcript) -> Draft:
        from transcriber.minutes.drafting import draft

        return interruptible(partial(draft, transcript, self._server))

    def _attempt(self, target: Target) -> Outcome:
        files = _files(target)
        name = minutes_path(files).name
        try:
            if state_of(files) == "edited" and not self._settings.force:
                advice = "rename or delete it to get new ones"
                return Outcome("skipped", f"{name} has your edits, and is left as it is; {advice}")
            if not files.transcript.turns:
                return Outcome("skipped", "no minutes, as nobody speaks")
            with progress.reported_to(partial(self._console.progress, display_path(target.source))):
                return drafted(name, *write_minutes(files, self._draft))
        except ChangedError as error:
            return Outcome("skipped", f"no minutes: {error}")
        except Exception as error:  # one transcript's failure must not end the batch
            self._has_stopped = isinstance(error, ModelError)
            return Outcome("failed", f"no minutes: {describe(error)}")
