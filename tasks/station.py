"""What a worker does with the recordings handed to it, locally or on a cluster."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from transcriber_tasks.outcome import Outcome

from transcriber.errors import RecordingError, describe
from transcriber.files.locks import Claim, lock_path
from transcriber.files.naming import Target
from transcriber.files.scan import stamp
from transcriber.pipeline import Job, Pipeline
from transcriber.render import to_text
from transcriber.render.markdown import read_header
from transcriber.render.text import sentence
from transcriber.settings import Settings
from transcriber.transcript import Transcript

_CHANGED = Outcome("postponed", "it changed while it was being processed, and will be retried")


@dataclass
class _Work:
    target: Target
    claim: Claim
    stamp: tuple[int, int] | None
    seconds: dict[str, float] = field(default_factory=dict)
    outcome: Outcome | None = None
    job: Job = field(init=False)
    transcript: Transcript = field(init=False)


class Station:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.pipeline = settings, Pipeline(settings)
        self.work: dict[Path, _Work] = {}

    def notes(self) -> list[str]:
        return self.pipeline.recognizer.notes

    def run(self, step: str, target: Target, companions: Sequence[Target] = ()) -> Outcome | None:
        """Take a recording one step on; None if there is more to do.

        `companions` are short recordings, due soon, that are recognised in the same batch.
        """
        if target.source not in self.work:
            self._recognize([target, *companions])
        work = self.work[target.source]
        if step != "recognize":
            action = {"diarize": self._diarize, "merge": self._merge, "render": self._render}[step]
            self._attempt(step, action, work)
        if work.outcome:
            self.drop(target)
        return work.outcome

    def drop(self, target: Target) -> None:
        if (work := self.work.pop(target.source, None)) and work.claim.lock.is_locked:
            work.claim.release()

    def _attempt(self, step: str, action: Callable[[_Work], Outcome | None], work: _Work) -> None:
        started = time.perf_counter()
        try:
            work.outcome = action(work)
        except Exception as error:  # one recording's trouble must not end the batch
            changed = stamp(work.target.source) != work.stamp
            work.outcome = _CHANGED if changed else Outcome("failed", describe(error))
        work.seconds[step] = time.perf_counter() - started

    def _recognize(self, targets: list[Target]) -> None:
        group = [_Work(t, Claim(lock_path(t.markdown)), stamp(t.source)) for t in targets]
        for work in group:
            self.work[work.target.source] = work
            self._attempt("read", self._read, work)
        readable, started = [work for work in group if not work.outcome], time.perf_counter()
        try:
            self.pipeline.recognize([work.job for work in readable])
        except Exception:  # find out whose fault it is
            for work in readable:
                self._attempt("recognize", lambda one: self.pipeline.recognize([one.job]), work)
        for work in readable:
            work.seconds["recognize"] = (time.perf_counter() - started) / len(readable)

    def _read(self, work: _Work) -> Outcome | None:
        target = work.target
        if not work.claim.acquire():
            return Outcome("skipped", "another run is working on it")
        if read_header(target.markdown) not in (None, target.existing):
            return Outcome("skipped", "another run has just done it")
        for path in map(target.output, self.settings.formats):
            try:
                if path.is_dir() or (path.exists() and not os.access(path, os.W_OK)):
                    raise RecordingError(f"cannot write {path} (it is a folder, or read-only)")
            except OSError as error:
                raise RecordingError(f"cannot write {path} ({error.strerror})") from None
        work.job = self.pipeline.read(target.source)
        return _CHANGED if stamp(target.source) != work.stamp else None

    def _diarize(self, work: _Work) -> None:
        self.pipeline.diarize(work.job)

    def _merge(self, work: _Work) -> None:
        work.transcript = self.pipeline.merge(work.job)

    def _render(self, work: _Work) -> Outcome:
        target, transcript = work.target, work.transcript
        texts = {
            target.output(kind): to_text(transcript, kind, target.markdown.parent)
            for kind in self.settings.formats
        }
        if stamp(target.source) != work.stamp:
            return _CHANGED
        work.claim.publish(texts)
        message = f"wrote {target.markdown.name}"
        if not transcript.turns:
            message += " (no speech detected)"
        elif count := len(transcript.speakers):
            message += f" ({count} speaker{'s' * (count > 1)})"
        details = [f"Warning: {sentence(w, transcript.duration)}" for w in transcript.warnings]
        if self.settings.verbose:
            details += _statistics(work)
        return Outcome("degraded" if transcript.degraded else "done", message, details)


def _statistics(work: _Work) -> list[str]:
    lines = [", ".join(f"{step} {seconds:.2f} s" for step, seconds in work.seconds.items())]
    if found := work.job.diarizations:
        clusters = sum(len({interval.cluster for interval in one.intervals}) for one in found)
        lines.append(f"{clusters} clusters, {sum(len(one.intervals) for one in found)} intervals")
    return lines
