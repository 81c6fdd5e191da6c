"""A batch of recordings as doit tasks: one shared setup, then a subtask for each."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from transcriber_tasks.console import Console, shown
from transcriber_tasks.crew import Crew, hire
from transcriber_tasks.doit_run import OURS, invocation
from transcriber_tasks.outcome import Outcome

from transcriber.errors import TranscriberError
from transcriber.files.locks import clear_leftovers
from transcriber.files.naming import Target, plan
from transcriber.settings import Settings

_MOST_NAMED = 20


def batch_tasks(
    paths: Sequence[Path], settings: Settings, workers: int
) -> Iterator[dict[str, Any]]:
    console = Console()
    crew = hire(settings, workers, console)
    batch = Batch(plan(paths, settings), settings, crew, console)
    yield from batch.tasks()
    invocation().cleanup.callback(crew.close)


def _name(path: Path) -> str:
    """doit cannot take = or undecodable bytes in a name, nor one name twice."""
    return "".join(
        c if c.isprintable() and c not in "=%" else quote(c, errors="surrogatepass")
        for c in shown(path)
    )


class Batch:
    def __init__(
        self, targets: list[Target], settings: Settings, crew: Crew, console: Console
    ) -> None:
        self.targets, self.settings, self.crew, self.console = targets, settings, crew, console
        self.refused = [target for target in targets if target.problem]
        usable = [target for target in targets if not target.problem]
        self.finished = [t for t in usable if t.existing and not settings.force]
        self.pending = crew.arrange([t for t in usable if settings.force or not t.existing])
        self.outcomes: dict[Path, Outcome] = {}
        self.ready: bool | None = None  # None until the setup has run
        self.lock = threading.Lock()

    def tasks(self) -> Iterator[dict[str, Any]]:
        command = invocation()
        command.cleanup.callback(self._summarize)
        command.options["par_type"] = "thread"  # doit's threads only wait for the crew
        if command.options.get("num_process") == 1:
            command.options["num_process"] = 0
        yield {"basename": "setup", "actions": [self.setup], "doc": "Load the models.", **OURS}
        doc = "Transcribe the recordings that have no transcript yet."
        yield {"name": None, "task_dep": ["setup"], "doc": doc, **OURS}
        for target in self.refused:
            yield self._subtask(target, [partial(self._refuse, target)])
        for target in self.pending:
            yield self._subtask(target, [self._action(step, target) for step in self.crew.steps])
        for target in self.finished:
            yield self._subtask(target, []) | {"uptodate": [True]}

    def _subtask(self, target: Target, actions: list[Callable[[], bool]]) -> dict[str, Any]:
        markdown = [] if target.problem else [_name(target.markdown)]
        return {"name": _name(target.source), "actions": actions, "targets": markdown, **OURS}

    def _action(self, step: str, target: Target) -> Callable[[], bool]:
        def action() -> bool:
            if target.source in self.outcomes:  # an earlier step ended it
                return True
            if not self.setup():
                return False
            outcome = self.crew.run(step, target)
            return outcome is None or self._record(target, outcome)

        action.__name__ = action.__qualname__ = step
        return action

    def setup(self) -> bool:
        """Subtasks wait here rather than on a task_dep, which would shuffle their order."""
        with self.lock:
            if self.ready is None:
                self.ready = False
                for folder in {t.markdown.parent for t in self.finished + self.pending}:
                    clear_leftovers(folder)
                try:
                    if self.pending:
                        self.console.begin(len(self.pending))
                        self.crew.start(self.pending)
                    self.ready = True
                except TranscriberError as error:
                    self.console.error(f"Error: {error}")
            return self.ready

    def _refuse(self, target: Target) -> bool:
        return self._record(target, Outcome("failed", target.problem))

    def _record(self, target: Target, outcome: Outcome) -> bool:
        self.outcomes[target.source] = outcome
        self.console.finished(target.source, outcome)
        return outcome.is_good

    def _summarize(self) -> None:
        self.console.end()
        if self.ready is None:
            return
        counts = Counter(outcome.state for outcome in self.outcomes.values())
        counts["skipped"] += len(self.finished)
        parts = [f"{counts[state]} {state}" for state in ("done", "skipped", "degraded", "failed")]
        left = counts["postponed"] + sum(t.source not in self.outcomes for t in self.pending)
        parts += [f"{left} left for the next run"] * bool(left)
        self.console.say(", ".join(parts) + "." if self.targets else "No recordings found.")
        if not self.finished:
            return
        self.console.say("To redo skipped recordings, add force=1 (doit) or --force (transcribe).")
        if self.settings.diarize:
            self._name_skipped("speakers", lambda t: bool(t.existing and t.existing.lacks_speakers))
        for extension in self.settings.formats[:-1]:
            self._name_skipped(extension, lambda t, kind=extension: not t.output(kind).exists())  # type: ignore[misc]

    def _name_skipped(self, what: str, lacks: Callable[[Target], bool]) -> None:
        if names := [shown(target.source) for target in self.finished if lacks(target)]:
            more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
            self.console.say(f"Skipped, but without {what}: {', '.join(names[:_MOST_NAMED])}{more}")
