"""The meetings of a folder: recordings, transcripts, and the two together."""

import hashlib
import os
import threading
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from transcriber.files.planning import Target, plan
from transcriber.files.scan import TRANSCRIPT_ENDING, Stamp, files_in, is_excluded, stamp
from transcriber.saved.markdown.header import read_header
from transcriber_tasks.report import Console
from transcriber_tasks.request import Request
from transcriber_tasks.review.jobs import Jobs
from transcriber_tasks.review.meeting import Meeting


class Library:
    """Only what a scan has found can be asked for, and by an id, never by a path."""

    def __init__(self, request: Request, console: Console) -> None:
        self.settings = replace(request.settings, force=False, update=False)
        self._paths = [self.settings.tracks] if self.settings.tracks else request.paths
        self.name = ", ".join(path.resolve().name for path in self._paths)
        given = [*self._paths, *filter(None, [self.settings.output_dir])]
        self._folders = [path.resolve() for path in given if path.is_dir()]
        self._meetings: dict[str, Meeting] = {}
        self._stamps: dict[Path, Stamp] | None = None
        self._console = console
        self._lock = threading.Lock()
        self.jobs = Jobs(self.settings, console, self.scan)

    @property
    def meetings(self) -> list[Meeting]:
        return list(self._meetings.values()) or self.scan()

    def find(self, id: str) -> Meeting | None:
        if id not in self._meetings:
            self.scan()
        return self._meetings.get(id)

    def scan(self) -> list[Meeting]:
        """Planning reads every transcript, so it is done only if some file has changed."""
        with self._lock:
            stamps = {path: stamp(path) for folder in self._folders for path in files_in(folder)}
            if stamps != self._stamps or not all(map(Path.is_dir, self._paths)):
                self._meetings = {one.id: one for one in map(self._meeting, self._targets(stamps))}
                self._stamps = stamps
            return list(self._meetings.values())

    def close(self) -> None:
        self.jobs.close()
        for meeting in self._meetings.values():
            if problem := meeting.close():
                self._console.error(problem)

    def _meeting(self, target: Target) -> Meeting:
        path = target.source if target.problem else target.markdown
        id = hashlib.sha256(os.fsencode(path)).hexdigest()[:12]
        meeting = self._meetings.get(id) or Meeting(id, target, self.settings, self._folders)
        meeting.target = target
        return meeting

    def _targets(self, files: Iterable[Path]) -> list[Target]:
        """Also the transcripts whose recording is gone."""
        targets = [target for target in plan(self._paths, self.settings) if not target.is_leftover]
        planned = {target.markdown for target in targets if not target.problem}
        for path in () if self.settings.tracks else files:
            is_named = path.name.endswith(TRANSCRIPT_ENDING) and not path.name.startswith(".")
            if is_named and path not in planned and not self._is_excluded(path):
                header = read_header(path)
                if header and header.is_transcript:
                    targets.append(Target(path, path, header, is_finished=True))
        return targets

    def _is_excluded(self, path: Path) -> bool:
        folder = next(one for one in self._folders if path.is_relative_to(one))
        return is_excluded(path.relative_to(folder), self.settings.exclude)
