"""One meeting while it is reviewed: edits are saved into its Markdown, and exports follow."""

import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from transcriber.errors import RecordingError
from transcriber.files.planning import Target
from transcriber.files.scan import TRANSCRIPT_ENDING
from transcriber.files.status import recording_of
from transcriber.render.text import printable
from transcriber.saved import Revision, TranscriptFiles
from transcriber.saved.combining import Conflict, Entry, combine
from transcriber.saved.editing import entries_of, save_entries
from transcriber.saved.markdown.header import read_header
from transcriber.saved.record import Times, may_have_times
from transcriber.settings import Settings

# Exports are written once no save has come for a while. A save has to wait for them, and a long
# transcript's take longer.
_QUIET_SECONDS, _QUIET_SECONDS_PER_HOUR = 2.0, 3.0
_RETRY_SECONDS = 20.0
_MOST_KEPT = 8  # transcripts in memory

_recent: dict[Meeting, tuple[TranscriptFiles, bool]] = {}  # with whether each had times


class Meeting:
    """`target` is as the latest scan found it. The transcript is read as it is now."""

    def __init__(
        self, id: str, target: Target, settings: Settings, folders: Sequence[Path]
    ) -> None:
        self.id, self.target = id, target
        self.problem, self.kept = "", list[str]()  # sentences on the exports, for the user
        self._settings, self._folders = settings, folders
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    @property
    def name(self) -> str:
        """With the subfolder that it is in."""
        path = self.target.source
        folder = next((one for one in self._folders if path.is_relative_to(one)), path.parent)
        name = path.relative_to(folder).as_posix() if path != folder else path.name
        return printable(name.removesuffix(TRANSCRIPT_ENDING))

    @property
    def has_transcript(self) -> bool:
        target = self.target
        return bool(target.existing and target.existing.is_transcript and not target.problem)

    @property
    def recording(self) -> Path | None:
        """A transcript may name any file, so that counts only inside the folders."""
        source, markdown = self.target.source, self.target.markdown
        if source != markdown:
            return source
        named = self.target.existing and recording_of(markdown, self.target.existing)
        return named if named and any(one in named.parents for one in self._folders) else None

    def files(self) -> TranscriptFiles:
        """Reading three hours takes a while, so a version that was read is used again."""
        target = self.target
        if not (header := read_header(target.markdown)):
            raise RecordingError(f"{target.markdown.name} has been moved or deleted")
        files, was_timed = _recent.get(self, (None, False))
        is_timed = may_have_times(target.markdown)
        if not files or (files.header.digest, was_timed) != (header.digest, is_timed):
            files = TranscriptFiles(target.markdown, self.recording, target.folder, header)
            self._keep(files)
        return files

    def save(
        self, base: list[Entry], mine: list[Entry], choices: Mapping[str, str]
    ) -> tuple[TranscriptFiles, list[Conflict]]:
        """Write a page's changes to `base`, unless some conflict with the Markdown as it is now."""
        with self._lock:
            files = self.files()
            theirs = entries_of(files.transcript)
            merged, conflicts = combine(base, mine, theirs, choices)
            if merged != theirs and not conflicts:
                files = self._keep(save_entries(files, merged))
            self._schedule_exports()
        return files, conflicts

    def settle(self, warning: str) -> None:
        with self._lock:
            files = self.files()
            self._keep(files.save(files.document.without_warning(warning)))
            self._schedule_exports()

    def add_times(self, times: Times) -> None:
        with self._lock:
            self._fresh().add_times(times)
            _recent.pop(self, None)
            self.problem = ""

    def close(self) -> str:
        """Write the exports now. Returns what kept them from being written, once."""
        if not self._timer:
            return ""
        self._write_exports()
        self._timer.cancel()
        self._timer = None
        return self.problem

    def _keep(self, files: TranscriptFiles) -> TranscriptFiles:
        _recent.pop(self, None)
        _recent[self] = files, may_have_times(files.markdown)
        for meeting in list(_recent)[:-_MOST_KEPT]:
            _recent.pop(meeting, None)
        return files

    def _fresh(self) -> TranscriptFiles:
        """The record and the exports may have changed while the Markdown has not."""
        return TranscriptFiles(self.target.markdown, self.recording, self.target.folder)

    def _schedule_exports(self) -> None:
        if self._timer:
            self._timer.cancel()
        hours = ((self.target.existing and self.target.existing.duration) or 0) / 3600
        quiet = _RETRY_SECONDS if self.problem else _QUIET_SECONDS + _QUIET_SECONDS_PER_HOUR * hours
        self._timer = threading.Timer(quiet, self._write_exports)
        self._timer.daemon = True
        self._timer.start()

    def _write_exports(self) -> None:
        with self._lock:
            try:
                revision = Revision(self._fresh(), self._settings)
                if revision.work() == "recognizer":
                    raise RecordingError("the words have to be timed first")
                if revision.work() == "rewrite":
                    copies = revision.run().copies.items()
                    self.kept += [
                        f"{old.name} was edited; it is kept as {c.name}." for old, c in copies
                    ]
                self.problem = ""
            except RecordingError as error:  # as while Word has one open
                self.problem = f"The exports of {self.name} are not up to date: {error}."
                self._schedule_exports()


def version_of(files: TranscriptFiles) -> str:
    return f"{files.header.digest} {bool(files.times)}"
