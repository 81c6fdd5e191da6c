"""Work on a finished transcript: `update` it, and write the exports that are missing or stale."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Protocol

from transcriber.errors import RecordingError
from transcriber.merge.notices import renamed
from transcriber.merge.relabel import is_numbered, relabel
from transcriber.merge.replacements import may_occur, replace_in_turns
from transcriber.render.markdown import SavedTranscript
from transcriber.saved.markdown.document import Document
from transcriber.saved.markdown.header import with_checksums
from transcriber.saved.record import Times
from transcriber.saved.store import TranscriptFiles
from transcriber.settings import TIMED_FORMATS, Settings
from transcriber.transcript import Notice, Transcript, Turn, speaker_counts, speakers_of

# What a run has to do. The last three revise a finished transcript; `rewrite` takes no model.
Work = Literal["nothing", "transcribe", "recognizer", "diarizer", "rewrite"]


class Models(Protocol):
    """What a revision uses of a pipeline."""

    def word_times(self, source: Path) -> Transcript: ...

    def label(self, source: Path, turns: Sequence[Turn]) -> tuple[list[Turn], list[Notice]]: ...


@dataclass
class Revised:
    transcript: SavedTranscript
    written: list[str] = field(default_factory=list)  # formats, or "record"
    copies: dict[Path, Path] = field(default_factory=dict)  # of the files that were kept
    warnings: list[Notice] = field(default_factory=list)  # new ones
    replaced: int = 0  # places


class Revision:
    """Reads no more than it needs: for most reruns, only the record's first line."""

    def __init__(self, files: TranscriptFiles, settings: Settings) -> None:
        self._files, self._settings, files.clean = files, settings, settings.clean

    def work(self) -> Work:
        if not (self.kinds or self._files.is_record_stale):
            return "nothing"
        if self._needs_diarizer and not self._files.recording:
            raise RecordingError("speakers are found in the recording, which is not there")
        needs_times = self._needs_diarizer or not TIMED_FORMATS.isdisjoint(self.kinds)
        if needs_times and self._files.recording and not self._files.times:
            self._files.document  # noqa: B018  fails now, before a model is loaded for it
            return "recognizer"
        return "diarizer" if self._needs_diarizer else "rewrite"

    @cached_property
    def kinds(self) -> list[str]:
        """The formats that it may write."""
        if self._needs_diarizer or (self._settings.update and self._has_replacements):
            return sorted({"md", *self._settings.formats, *self._files.exports})
        return self._stale

    @property
    def needs_update(self) -> bool:
        """Whether `update` may bring the transcript closer to the options. Quick when not."""
        settings, count = self._settings, self._files.header.facts.get("Speakers", "")
        if settings.speakers and count.isdecimal() and int(count) not in self._asked:
            warnings = self._files.transcript.warnings
            return self._renumbers and all(one.kind != "speaker_count" for one in warnings)
        is_unnamed = settings.voices and re.search(r"\] Speaker \d+: ", self._files.text)
        return bool(is_unnamed) or self._has_replacements

    def run(self, models: Models | None = None) -> Revised:
        """It needs `models` unless its work is `rewrite`."""
        with self._files.locked():
            self._files.check(self.kinds)
            return self._run(models)

    def _run(self, models: Models | None) -> Revised:
        files, warnings, replaced = self._files, list[Notice](), 0
        if self.work() == "recognizer":
            assert models and files.recording
            document = files.read(Times.of(models.word_times(files.recording)))
        else:
            document = files.document
        if self._needs_diarizer:
            assert models
            document, warnings = self._with_speakers(document, models)
        if self._settings.update and self._has_replacements:
            turns, names, replaced = self._replace(document)
            document = document.edited({number: [turn] for number, turn in enumerate(turns)}, names)
        text, kinds = document.text, [kind for kind in self.kinds if kind != "md"]
        if text == files.text:
            text, kinds = "", self._stale
        elif files.header.is_unedited:
            text = with_checksums(text, files.header.fingerprint)
            document = replace(document, text=text)
        result = Revised(document.transcript, [], {}, warnings, replaced)
        if text or kinds or files.is_record_stale:
            keeps = bool(replaced) or not files.header.is_unedited
            result.copies = files.write(result.transcript, kinds, document.times, text, keeps)
            result.written = ["md", *kinds] if text else kinds or ["record"]
        return result

    def _with_speakers(self, document: Document, models: Models) -> tuple[Document, list[Notice]]:
        diarized, warnings = models.label(document.source, document.turns)
        if not speakers_of(diarized):
            return document if self._labels else document.edited({}, {}, warnings), warnings
        parts, names = relabel(document.turns, diarized, self._renumbers)
        if not self._renumbers:
            return document.edited(dict(enumerate(parts)), names) if names else document, []
        warnings = [renamed(notice, names) for notice in warnings]
        return document.edited(dict(enumerate(parts)), {}, warnings), warnings

    def _replace(self, document: Document) -> tuple[list[Turn], dict[str, str], int]:
        language = self._files.header.facts.get("Language", "")[:2]
        return replace_in_turns(document.turns, self._settings.replace or {}, language)

    @cached_property
    def _stale(self) -> list[str]:
        return self._files.stale(self._settings.formats)

    @cached_property
    def _has_replacements(self) -> bool:
        table, files = self._settings.replace, self._files
        return bool(table and may_occur(table, files.text) and self._replace(files.document)[2])

    @cached_property
    def _labels(self) -> list[str]:
        return speakers_of(self._files.document.turns)

    @property
    def _asked(self) -> range:
        return speaker_counts(self._settings.speakers) if self._settings.speakers else range(0)

    @cached_property
    def _renumbers(self) -> bool:
        """Whether to find out afresh who speaks, in the turns that have no name."""
        if any(map(is_numbered, self._labels)):
            return bool(self._asked and len(self._labels) not in self._asked)
        # A transcript that was found to hold one voice is tried again only with something new.
        is_new = self._files.header.lacks_speakers or self._settings.voices or self._asked.stop > 2
        return bool(is_new) and any(not turn.speaker for turn in self._files.document.turns)

    @cached_property
    def _needs_diarizer(self) -> bool:
        settings = self._settings
        if not (settings.update and settings.diarize):
            return False
        return self._renumbers or bool(settings.voices and any(map(is_numbered, self._labels)))
