"""The Markdown transcript."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from transcriber.render.text import clock, day_and_time, needs_hours, printable, sentence
from transcriber.transcript import Notice, Transcript, Turn

NO_SPEECH = "*No speech detected.*"
# Only what would be markup where it stands.
MARKUP = "|".join(
    [
        r"[`~]",
        r"%(?=%)|=(?==)|\[(?=[\[^])|(?<= )\^(?=[\w-]+$)",  # Obsidian's
        r"(?<! )\*|\*(?! )",
        r"(?<![^\W_])_|_(?![^\W_])",
        r"\\(?![^\W_]| )",
        r"<(?! )",
        r"&(?=#?\w+;)",
        r"(?<=\])\(",
        r"(?<= )#(?=#* *$)",
    ]
)
_NOTE_MARKS = {"heading": "## ", "item": "- ", "text": ""}


@dataclass(frozen=True)
class Note:
    """A block of text that a person added to the Markdown."""

    kind: Literal["heading", "item", "text"]
    text: str


@dataclass(frozen=True)
class SavedTranscript(Transcript):
    """A transcript that has a Markdown file, with what only that file holds."""

    markdown: str = ""  # without comments, struck-out text and front matter
    title: str = ""  # the recording's name, as it stands there
    typed_facts: dict[str, str] | None = None
    notes: dict[int, list[Note]] = field(default_factory=dict)  # by the turn that they precede


def blocks_of(transcript: Transcript) -> Iterator[Turn | Note]:
    """The turns and the notes, in the order of the Markdown."""
    notes = transcript.notes if isinstance(transcript, SavedTranscript) else {}
    for index, turn in enumerate(transcript.turns):
        yield from notes.get(index, ())
        yield turn
    yield from notes.get(len(transcript.turns), ())


def escape(text: str) -> str:
    return re.sub(MARKUP, r"\\\g<0>", printable(text))


def unescape(text: str) -> str:
    return re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", text)


def relative_source(source: Path, folder: str | Path | None) -> str:
    """The path from a transcript's folder to its recording."""
    if folder is None:
        return source.name
    source = source.parent.resolve() / source.name
    folder = Path(folder).resolve()
    return Path(
        os.path.relpath(source, folder) if source.drive == folder.drive else source
    ).as_posix()


def facts(transcript: Transcript, link: str) -> dict[str, str]:
    """The header's entries, without the warnings."""
    language = ", ".join(transcript.languages)
    entries = {"Recorded": recorded} if (recorded := day_and_time(transcript.recorded)) else {}
    entries |= {
        "Date": f"{transcript.date:%Y-%m-%d %H:%M:%S}",
        "Model": transcript.model,
        "Language": f"{language} (detected)"
        if language and transcript.language_detected
        else language or "unknown",
        "Duration": clock(transcript.duration, needs_hours(transcript.duration)),
    }
    if any(turn.speaker for turn in transcript.turns):
        entries["Speakers"] = str(len(transcript.speakers))
    if link != transcript.source.name:  # under output_dir a name alone does not say whose it is
        entries["Source"] = link
    return entries


def stamp(turn: Turn, duration: float) -> str:
    """The time in brackets that opens a turn."""
    hours = needs_hours(duration)
    if turn.speaker:
        return f"[{clock(turn.start, hours)}]"
    return f"[{clock(turn.start, hours, 2)} - {clock(turn.end, hours, 2)}]"


def opening(turn: Turn, duration: float) -> str:
    """All that precedes a turn's text."""
    label = escape(turn.speaker).replace(":", "\\:") + ": " if turn.speaker else ""
    return f"{stamp(turn, duration)} {label}"


def paragraph(turn: Turn, duration: float) -> str:
    return opening(turn, duration) + escape(turn.text)


def entry(key: str, value: str) -> str:
    """A line of the header."""
    return f"- **{key}**: {escape(value)}"


def warning_entry(notice: Notice, duration: float, with_kind: bool = True) -> str:
    """A file that is read back says in a comment what kind of warning this is."""
    line = entry("Warning", sentence(notice, duration))
    return f"{line} <!-- kind: {notice.kind} -->" if with_kind else line


def title_of(transcript: Transcript) -> str:
    """The recording's name, unless a person has changed or removed it."""
    if isinstance(transcript, SavedTranscript):
        return printable(transcript.title)
    return printable(transcript.source.name)


def render(transcript: Transcript, link: str, with_kinds: bool = False) -> str:
    if isinstance(transcript, SavedTranscript):
        return transcript.markdown
    return compose(transcript, facts(transcript, link), with_kinds)


def compose(transcript: Transcript, header: dict[str, str], with_kinds: bool = False) -> str:
    """The Markdown, made afresh from the turns and the notes."""
    lines = [entry(key, value) for key, value in header.items()]
    lines += [warning_entry(one, transcript.duration, with_kinds) for one in transcript.warnings]
    body = [
        _NOTE_MARKS[block.kind] + escape(block.text)
        if isinstance(block, Note)
        else paragraph(block, transcript.duration)
        for block in blocks_of(transcript)
    ]
    head = [f"# Transcript: {escape(title_of(transcript))}", "\n".join(lines), "---"]
    if not transcript.turns:
        body.append(NO_SPEECH)
    return "\n\n".join(filter(None, head + body)) + "\n"
