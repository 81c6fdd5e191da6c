"""Work on a finished transcript: `update` it, and write the formats that are missing or stale."""

import re
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from transcriber.errors import RecordingError
from transcriber.files.editing import MarkdownEditor
from transcriber.files.fingerprint import agrees
from transcriber.files.formats import derived_formats, stale_formats
from transcriber.files.header import is_unedited, with_checksums
from transcriber.files.naming import Target, Work
from transcriber.files.reading import read_json, read_markdown, read_transcript
from transcriber.merge.relabel import is_numbered, relabel
from transcriber.render import to_bytes
from transcriber.settings import TIMED_FORMATS, Settings
from transcriber.transcript import UNKNOWN_SPEAKER, Notice, Transcript, Turn, speaker_counts

if TYPE_CHECKING:
    from transcriber.pipeline import Pipeline


def with_work(target: Target, settings: Settings) -> Target:
    """The target, with what a run with these settings has to do for it."""
    if settings.force or not target.is_finished:
        return replace(target, work="transcribe")
    try:
        return replace(target, work=Revision(target, settings).work())
    except RecordingError as error:
        return replace(target, work="no model", problem=str(error))


class Revision:
    """Reads no more than it needs: for most reruns, only the times of the files."""

    def __init__(self, target: Target, settings: Settings) -> None:
        assert target.existing
        self._target, self._header, self._settings = target, target.existing, settings
        self._stale = stale_formats(target, settings.formats)

    def work(self) -> Work:
        if not (self._stale or self._changes_markdown):
            return "nothing"
        self._markdown  # noqa: B018  fails now, before any model is loaded for it
        if self._needs_times and self._stored_times is None:
            return "recognizer"
        return "diarizer" if self._needs_diarizer else "no model"

    def run(self, pipeline: "Pipeline | None") -> tuple[dict[str, bytes], Transcript, list[Notice]]:
        """The content of each file to write, the transcript, and any new warnings."""
        target, recognized = self._target, self._stored_times
        if recognized is None and self._needs_times:
            assert pipeline
            recognized = pipeline.word_times(target.source)
        markdown, warnings = self._markdown, list[Notice]()
        if self._changes_markdown:
            markdown, warnings = self._updated(recognized, pipeline)
        contents, kinds = {}, self._stale
        if markdown != self._markdown:
            if self._header.fingerprint and is_unedited(target.markdown):
                markdown = with_checksums(markdown, self._header.fingerprint)
            contents, kinds = {"md": markdown.encode()}, self._formats_after_update
        transcript = read_transcript(markdown, target.source, recognized)
        contents |= {kind: to_bytes(transcript, kind, target.markdown.parent) for kind in kinds}
        return contents, transcript, warnings

    def _updated(
        self, recognized: Transcript | None, pipeline: "Pipeline | None"
    ) -> tuple[str, list[Notice]]:
        editor, warnings = self._editor(recognized), list[Notice]()
        if self._needs_diarizer:
            assert pipeline
            diarized, warnings = pipeline.label(self._target.source, editor.turns)
            if any(turn.speaker for turn in diarized):
                parts, names = relabel(editor.turns, diarized, self._renumbers)
                editor.set_turns(parts)
                if self._renumbers:
                    warnings = [_renamed(notice, names) for notice in warnings]
                    editor.set_speaker_facts(warnings)
                else:
                    warnings = []
                    editor.rename_in_warnings(names)
            elif not self._labels:
                editor.set_speaker_facts(warnings)
        editor.replace_phrases(self._settings.replace or {})
        return editor.markdown(), warnings

    def _editor(self, recognized: Transcript | None) -> MarkdownEditor:
        turns = recognized.turns if recognized else []
        duration = recognized.duration if recognized else self._header.duration or 0
        return MarkdownEditor(self._markdown, turns, duration)

    @cached_property
    def _markdown(self) -> str:
        return read_markdown(self._target.markdown)

    @cached_property
    def _stored_times(self) -> Transcript | None:
        """Version 0.1 could leave the JSON of an earlier recording of this name."""
        stored, duration = read_json(self._target.output("json")), self._header.duration
        is_other = stored and duration is not None and not agrees(stored.duration, duration)
        return None if is_other else stored

    @cached_property
    def _turns(self) -> list[Turn]:
        return self._editor(self._stored_times).turns

    @cached_property
    def _labels(self) -> set[str]:
        return {turn.speaker for turn in self._turns if turn.speaker} - {UNKNOWN_SPEAKER}

    @cached_property
    def _renumbers(self) -> bool:
        """Whether to find out afresh who speaks, in the turns that have no name."""
        asked = speaker_counts(self._settings.speakers) if self._settings.speakers else range(0)
        if any(map(is_numbered, self._labels)):
            return bool(asked and len(self._labels) not in asked)
        # A transcript that was found to hold one voice is tried again only with something new.
        is_worth_trying = self._header.lacks_speakers or self._settings.voices or asked.stop > 2
        return bool(is_worth_trying) and any(not turn.speaker for turn in self._turns)

    @cached_property
    def _needs_diarizer(self) -> bool:
        if not (self._settings.update and self._settings.diarize):
            return False
        return self._renumbers or bool(
            self._settings.voices and any(map(is_numbered, self._labels))
        )

    @cached_property
    def _changes_markdown(self) -> bool:
        """Whether `update` may change it."""
        if self._needs_diarizer or not (self._settings.update and self._settings.replace):
            return self._needs_diarizer
        editor = self._editor(self._stored_times)
        editor.replace_phrases(self._settings.replace)
        return editor.markdown() != self._markdown

    @cached_property
    def _formats_after_update(self) -> list[str]:
        return sorted({*self._settings.formats, *derived_formats(self._target)} - {"md"})

    @property
    def _needs_times(self) -> bool:
        kinds = self._formats_after_update if self._changes_markdown else self._stale
        return self._needs_diarizer or not TIMED_FORMATS.isdisjoint(kinds)


def _renamed(notice: Notice, names: dict[str, str]) -> Notice:
    return replace(
        notice, text=re.sub(r"^Speaker \d+", lambda m: names.get(m[0], m[0]), notice.text)
    )
