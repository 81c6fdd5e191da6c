"""Recognition that the user asks for in the browser, one recording at a time."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace

from transcriber.errors import TranscriberError, describe
from transcriber.saved.locks import clear_leftovers
from transcriber.saved.record import Times
from transcriber.settings import Settings
from transcriber_tasks.execution.worker import Worker
from transcriber_tasks.report import Console
from transcriber_tasks.review.meeting import Meeting


@dataclass
class Job:
    """What a page shows of one recording's recognition."""

    stage: str = "waiting"
    fraction: float = 0.0
    is_running: bool = True
    error: str = ""

    def report(self, stage: str, fraction: float) -> None:
        self.stage, self.fraction = str(stage), fraction


class Jobs:
    """The models are loaded in a worker process, which ends when nothing is waiting."""

    def __init__(self, settings: Settings, console: Console, rescan: Callable[[], object]) -> None:
        self.by_meeting: dict[str, Job] = {}
        self._settings, self._console, self._rescan = settings, console, rescan
        self._waiting: list[tuple[Meeting, Settings]] = []  # the first is in progress
        self._lock = threading.Lock()
        self._worker = Worker()

    def start(self, meeting: Meeting, diarize: bool) -> None:
        """A finished transcript gets word times, and any other recording a transcript."""
        unlabelled = replace(self._settings, diarize=False, speakers=None, voices=None)
        settings = replace(self._settings, diarize=True) if diarize else unlabelled
        with self._lock:
            if meeting.id in self.by_meeting and self.by_meeting[meeting.id].is_running:
                return
            self.by_meeting[meeting.id] = Job()
            self._waiting.append((meeting, settings))
            if len(self._waiting) == 1:
                threading.Thread(target=self._work, daemon=True).start()

    def close(self) -> None:
        with self._lock:
            del self._waiting[1:]
            self._worker.close()
            for meeting, _ in self._waiting:
                clear_leftovers(meeting.target.markdown.parent)

    def _work(self) -> None:
        while True:
            meeting, settings = self._waiting[0]
            job = self.by_meeting[meeting.id]
            try:
                self._run(meeting, settings, job)
            except Exception as error:  # one recording's failure must not end the others
                job.error = describe(error)
            with self._lock:
                job.is_running = False
                del self._waiting[0]
                if not self._waiting or self._waiting[0][1] != settings:
                    self._worker.close()
                    self._worker = Worker()
                if not self._waiting:
                    return

    def _run(self, meeting: Meeting, settings: Settings, job: Job) -> None:
        job.report("loading the models", 0)
        self._worker.load(settings, True, job.report)
        self._rescan()  # another run may have done it in the meantime
        target = meeting.target
        if not target.is_finished:
            (outcome,) = self._worker.run([replace(target, keeps_times=True)], job.report)
            self._console.outcome(target.source, outcome)
            self._rescan()
            if outcome.state not in ("done", "degraded"):
                raise TranscriberError(outcome.message)
        elif (recording := meeting.recording) and not meeting.files().times:
            heard = self._worker.word_times(recording, job.report)
            if not heard.has_word_times:
                raise TranscriberError("this model gives no word times")
            if not meeting.files().header.agrees(heard.duration):
                raise TranscriberError("the recording is not as long as the transcript states")
            meeting.add_times(Times.of(heard))
