"""The Markdown transcript, and reading its header back."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from transcriber.render.text import clock, needs_hours, printable, sentence
from transcriber.transcript import Transcript, Turn

NO_SPEECH = "*No speech detected.*"
# Only what would be markup where it stands. The review page runs the same pattern in JavaScript.
MARKUP = "|".join(
    [
        r"[`~]",
        r"(?<! )\*|\*(?! )",
        r"(?<![^\W_])_|_(?![^\W_])",
        r"\\(?![^\W_]| )",
        r"<(?! )",
        r"&(?=#?\w+;)",
        r"(?<=\])\(",
        r"(?<= )#(?=#* *$)",
    ]
)


def escape(text: str) -> str:
    return re.sub(MARKUP, r"\\\g<0>", printable(text))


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
    entries = {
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


def render(transcript: Transcript, link: str) -> str:
    entries = [*facts(transcript, link).items()]
    entries += [
        ("Warning", sentence(notice, transcript.duration)) for notice in transcript.warnings
    ]
    paragraphs = [
        f"{stamp(turn, transcript.duration)} "
        + (f"{escape(turn.speaker)}: " if turn.speaker else "")
        + escape(turn.text)
        for turn in transcript.turns
    ]
    title = f"# Transcript: {escape(transcript.source.name)}"
    header = "\n".join(f"- **{key}**: {escape(value)}" for key, value in entries)
    return "\n\n".join([title, header, "---", *(paragraphs or [NO_SPEECH])]) + "\n"


@dataclass(frozen=True)
class Header:
    """What the top of a transcript file says about its recording."""

    title: str
    source: str
    lacks_speakers: bool
    written: int  # the file's modification time, in nanoseconds


def read_header(path: Path) -> Header | None:
    """None if there is no such transcript. It may have been edited, so any part can be missing."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text, written = file.read(4096), os.fstat(file.fileno()).st_mtime_ns
    except PermissionError:
        return Header("", "", False, 0) if os.path.isfile(path) else None  # noqa: PTH113
    except OSError:
        return None

    def after(label: str) -> str:
        line = re.search(f"^{re.escape(label)}(.*?) *$", text, re.MULTILINE)
        return re.sub(r"\\([\\`~*_<&(#\[\]])", r"\1", line[1]) if line else ""

    lacks_speakers = not after("- **Speakers**: ") and NO_SPEECH not in text
    return Header(after("# Transcript: "), after("- **Source**: "), lacks_speakers, written)
