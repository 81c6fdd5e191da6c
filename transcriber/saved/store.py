"""A transcript's files. Content decides which are stale and which were edited, never a time."""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path

from transcriber.clean import clean_copy
from transcriber.errors import ChangedError, RecordingError
from transcriber.render import to_bytes
from transcriber.render.markdown import SavedTranscript, relative_source, render
from transcriber.saved import migrate, record
from transcriber.saved.locks import holding, lock_path
from transcriber.saved.markdown.document import Document
from transcriber.saved.markdown.header import CHECKSUMS, Header, read_header, with_checksums
from transcriber.saved.record import History, Times, digest
from transcriber.saved.writing import check_writable, content_of, write_files
from transcriber.settings import FORMATS
from transcriber.transcript import Transcript


class TranscriptFiles:
    """One version of a Markdown, with its exports and record. Each is read when first needed.

    Nothing is written once the Markdown on disk is another version than `header.digest`.
    """

    def __init__(
        self,
        markdown: Path,
        recording: Path | None = None,
        folder: Path | None = None,
        header: Header | None = None,
    ) -> None:
        """The exports are in `folder`, by default beside the Markdown."""
        self.markdown, self.recording, self.folder = markdown, recording, folder or markdown.parent
        self.header = header or read_header(markdown) or Header()
        self._stem = os.path.join(self.folder, markdown.stem)  # noqa: PTH118  quicker, for reruns
        self.needs_record = False  # even without exports
        self.clean: bool | None = None  # None: as the exports were last time

    def path(self, kind: str) -> Path:
        return self.markdown if kind == "md" else Path(f"{self._stem}.{kind}")

    def locked(self) -> AbstractContextManager[None]:
        return holding(lock_path(self.path("record")))

    @cached_property
    def text(self) -> str:
        try:
            return self.markdown.read_text("utf-8-sig")
        except UnicodeDecodeError:
            raise RecordingError(f"{self.markdown.name} is not UTF-8; save it as UTF-8") from None
        except OSError as error:
            raise RecordingError(f"cannot read {self.markdown.name} ({error.strerror})") from None

    @cached_property
    def times(self) -> Times | None:
        """From the record, or else the JSON, unless they are of another recording."""
        beside = map(self.markdown.with_suffix, (".record", ".json"))
        found = map(record.read_times, dict.fromkeys([*beside, self.path("record")]))
        return next((one for one in found if one and self.header.agrees(one.duration)), None)

    @cached_property
    def document(self) -> Document:
        return self.read(self.times)

    @property
    def transcript(self) -> SavedTranscript:
        return self.document.transcript

    def read(self, times: Times | None, is_timed: bool = True) -> Document:
        source = self.recording or self.markdown.parent / (self.header.link or self.markdown.stem)
        return Document(self.text, times, self.header, self.markdown.name, source, is_timed)

    @cached_property
    def _record(self) -> record.Hashes:
        return record.read_hashes(self.path("record"))

    @property
    def is_clean(self) -> bool:
        """Whether exports are a clean copy."""
        return self._record.clean if self.clean is None else self.clean

    def _version(self, markdown: str) -> str:
        return f"{markdown}-clean" if self.is_clean else markdown

    @cached_property
    def exports(self) -> dict[str, History]:
        """Those that we wrote and that are still there."""
        found: dict[str, History | None] = {}
        for kind in FORMATS[1:]:
            if os.path.isfile(f"{self._stem}.{kind}"):  # noqa: PTH113
                with suppress(RecordingError):  # what cannot be compared is left alone
                    found[kind] = self._record.exports.get(kind) or migrate.history_of(
                        self.path(kind), self.transcript, self.header.digest
                    )
        return {kind: history for kind, history in found.items() if history}

    def stale(self, asked: Iterable[str] = ()) -> list[str]:
        """The exports of another version of the Markdown, and those asked for that are missing."""
        has_speakers = "Speakers" in self.header.facts
        due = {kind for kind in asked if kind != "rttm" or has_speakers} - self.exports.keys()
        current = self._version(self.header.digest)
        for kind, history in self.exports.items():
            if self.header.digest and history.made_from(f"{self._stem}.{kind}") != current:
                due.add(kind)
        return [kind for kind in FORMATS[1:] if kind in due]

    @property
    def is_record_stale(self) -> bool:
        made_from, recorded = self._record.markdown, self._record.exports
        is_behind = made_from not in ("", self.header.digest) or self.exports.keys() - recorded
        return bool(is_behind and self.header.digest and os.access(self.folder, os.W_OK))

    def check(self, kinds: Iterable[str] = ()) -> None:
        """Raise if the Markdown has changed, or one of these formats cannot be written."""
        if (now := read_header(self.markdown)) and now.digest != self.header.digest:
            raise ChangedError("the transcript was written or edited in the meantime, and is kept")
        for kind in kinds:
            check_writable(self.path(kind))

    def save(self, edited: Document) -> TranscriptFiles:
        """Write the Markdown alone, and return its new version."""
        with self.locked():
            self.check(["md"])
            write_files(self.markdown, {self.markdown: edited.text.encode()}, [], self.check)
            saved = TranscriptFiles(self.markdown, self.recording, self.folder)
        if saved.text == edited.text:
            saved.document = edited  # reading it again would double the time of a save
        return saved

    def add_times(self, times: Times) -> None:
        """Put word times in the record, and time the exports by them."""
        with self.locked():
            self.check()
            self.write(self.read(times).transcript, self.exports, times)

    def replace(
        self, new: Transcript, fingerprint: tuple[int, ...], asked: Iterable[str], is_same: bool
    ) -> dict[Path, Path]:
        """Write a new recognition. `is_same`: the files that are there are of this recording."""
        text = render(new, relative_source(new.source, self.folder), with_kinds=True)
        text = with_checksums(text, fingerprint)
        old = content_of(self.markdown).decode(errors="replace")
        is_ours = is_same and (self.header.is_unedited or _undated(old) == _undated(text))
        saved = SavedTranscript(**vars(new), markdown=text, title=new.source.name)
        kinds = {*asked, *self.exports} - {"md"}
        times = Times.of(new) if new.has_word_times else None
        return self.write(saved, kinds, times, text, not is_ours, not is_same)

    def write(
        self,
        transcript: SavedTranscript,
        kinds: Collection[str],
        times: Times | None,
        text: str = "",
        keeps_markdown: bool = False,
        keeps_exports: bool = False,
    ) -> dict[Path, Path]:
        """Write any new Markdown `text`, the exports and the record. Returns the copies kept."""
        made_from = digest(text.encode()) if text else self.header.digest
        contents = {self.markdown: text.encode()} if text else {}
        kept, exports = [*contents] if keeps_markdown else [], dict(self.exports)
        shown = clean_copy(transcript) if self.is_clean and kinds else transcript
        for kind in kinds:
            history = History() if keeps_exports else exports.get(kind, History())
            old = content_of(path := self.path(kind))
            if digest(old) not in history.versions:
                kept.append(path)
            contents[path] = to_bytes(shown, kind, self.folder)
            exports[kind] = history.after(old, contents[path], self._version(made_from))
        kept = [path for path in kept if content_of(path) not in (b"", contents[path])]
        # The record is last, so that after a kill the exports are stale.
        if exports or self.needs_record or self._record.markdown or not text:
            link = relative_source(self.markdown, self.folder)
            hashes = record.Hashes(link, made_from, exports, self.is_clean)
            contents[self.path("record")] = record.render(hashes, times, transcript)
        return write_files(self.markdown, contents, kept, self.check)


def _undated(markdown: str) -> str:
    return re.sub(r"\*\*Date\*\*: [-\d]{10} [:\d]{8}\n", "", CHECKSUMS.sub("", markdown), count=1)


def load_transcript(path: str | Path) -> SavedTranscript:
    """Read a Markdown transcript, with its corrections. It needs no recording and no model.

    Args:
        path: The `NAME-transcript.md`.

    Returns:
        What `transcribe` returns, without comments and struck-out text. If `has_word_times` is
        false, the words are timed from their turns' stamps.

    Raises:
        TranscriberError: The file cannot be read, or is not a transcript.
    """
    return TranscriptFiles(Path(path).expanduser()).transcript
