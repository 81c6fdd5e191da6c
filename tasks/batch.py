"""One run's recordings: hand them to an executor, collect their outcomes, and sum them up."""

import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from transcriber.errors import RecordingError, TranscriberError
from transcriber.files.planning import Target
from transcriber.files.scan import looks_like_recording
from transcriber.saved.locks import clear_leftovers
from transcriber.settings import Settings
from transcriber_tasks.execution.executor import Executor
from transcriber_tasks.execution.runner import revise
from transcriber_tasks.invocation import DEGRADED, FAILED
from transcriber_tasks.outcome import Outcome
from transcriber_tasks.report import Console, display_path

_MOST_NAMED = 20  # recordings listed in one line of the summary


class Batch:
    """Tracks recordings from submission to outcome. Several threads may wait on it."""

    def __init__(self, settings: Settings, executor: Executor, console: Console) -> None:
        self._settings, self._executor, self._console = settings, executor, console
        self._skipped: list[Target] = []
        self._submitted: set[Target] = set()
        self._lock = threading.RLock()
        self._outcomes: dict[Target, Outcome] = {}
        self._cancelled = False
        self.error = ""  # why the models could not be loaded

    @property
    def is_empty(self) -> bool:
        return not (self._submitted or self._skipped)

    @property
    def status(self) -> int:
        """The exit status: the highest of any recording."""
        states = {outcome.state for outcome in list(self._outcomes.values())}
        if self.error or "failed" in states:
            return FAILED
        return DEGRADED if "degraded" in states else 0

    def skip(self, targets: Sequence[Target]) -> None:
        """Count these recordings as already finished."""
        self._skipped += targets
        _clear_leftovers(targets)

    def submit(self, targets: Sequence[Target]) -> None:
        """Load the models if need be, and start on these recordings. A failure sets `error`."""
        self._submitted.update(targets)
        if usable := [
            target for target in targets if not target.problem and target.work != "rewrite"
        ]:
            _clear_leftovers(usable)
            self._console.start_progress(len(usable))
            try:
                self._executor.submit(usable)
            except TranscriberError as error:
                self.error = str(error)
                if not self._cancelled:
                    self._console.error(f"Error: {error}")
        for target in targets:
            if target.problem:
                self._record(target, Outcome("failed", target.problem))
            elif target.work == "rewrite" and not (self.error or self._cancelled):
                self._record(target, revise(target, self._settings))

    def wait(self, target: Target) -> Outcome:
        """Report outcomes as they arrive, until this recording has one."""
        while target not in self._outcomes:
            with self._lock:
                if self.error or self._cancelled:
                    return Outcome("failed", self.error or "the run was stopped", retry=True)
                if target not in self._submitted:  # doit can add tasks to a run as it goes
                    self.submit([target])
                elif target not in self._outcomes:
                    self._record(*self._executor.next_outcome())
        return self._outcomes[target]

    def cancel(self) -> None:
        """Call this before closing the executor, so that abandoned recordings do not fail."""
        self._cancelled = True

    def _record(self, target: Target, outcome: Outcome) -> None:
        if self._cancelled:
            return
        self._console.outcome(target.source, outcome)
        self._outcomes[target] = outcome

    def summarize(self, has_minutes: bool = False) -> None:
        self._console.stop_progress()
        if self.is_empty:
            self._console.say("No recordings found.")
            return
        counts = Counter(outcome.state for outcome in list(self._outcomes.values()))
        counts["skipped"] += len(self._skipped)
        parts = [f"{counts[state]} {state}" for state in ("done", "skipped", "degraded", "failed")]
        if left := counts["postponed"] + len(self._submitted) - len(self._outcomes):
            parts.append(f"{left} left for the next run")
        self._console.say(", ".join(parts) + ".")
        targets = [*self._skipped, *self._submitted]
        if self._settings.clean and not any(target.files().exports for target in targets):
            self._console.say("The Markdown stays verbatim: for a clean copy, add formats=docx.")
        if self._skipped:
            self._explain_skipped(has_minutes)

    def _explain_skipped(self, has_minutes: bool) -> None:
        settings, say = self._settings, self._console.say
        if has_minutes:  # this advice would read as if it were for them
            pass
        elif not all(target.is_named for target in self._skipped):
            say("To redo skipped recordings, add force=1 (doit) or --force (transcribe).")
        elif settings.formats == ("md",):
            say("To export a transcript, add formats=docx (doit) or --formats docx (transcribe).")
        plain = [t.source for t in self._skipped if t.existing and t.existing.lacks_speakers]
        if plain and settings.diarize:
            say(f"Skipped, but without speakers: {names(plain)}")
            say("To add speakers and keep the text, add update=1 or --update.")
        may_differ = (
            settings.replace or settings.speakers or settings.voices
        ) and not settings.update
        if behind := [t.source for t in self._skipped if may_differ and _needs_update(t, settings)]:
            say(f"Skipped, but without the speakers, names or replacements given: {names(behind)}")
            say("To apply them and keep your corrections, add update=1 or --update.")


def _needs_update(target: Target, settings: Settings) -> bool:
    with suppress(RecordingError):
        return target.revision(settings).needs_update
    return False


def name_passed_over(others: Sequence[Path], console: Console) -> None:
    """Of the files that a search did not take for recordings, name those that look like one."""
    if paths := [path for path in others if looks_like_recording(path)]:
        console.say(f"Passed over; rename them, or name them outright: {names(paths)}")


def names(paths: Sequence[Path]) -> str:
    more = f" and {len(paths) - _MOST_NAMED} more" if len(paths) > _MOST_NAMED else ""
    return ", ".join(map(display_path, paths[:_MOST_NAMED])) + more


def _clear_leftovers(targets: Sequence[Target]) -> None:
    for folder in {target.markdown.parent for target in targets}:
        clear_leftovers(folder)
