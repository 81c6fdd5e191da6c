"""Plain text, and the title, header and body that the Word file shares with it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from transcriber.render.markdown import NO_SPEECH, Note, SavedTranscript, blocks_of, facts, title_of
from transcriber.render.text import clock, needs_hours, printable, sentence
from transcriber.transcript import Transcript


@dataclass(frozen=True)
class Line:
    """A turn, ready to print."""

    time: str
    label: str
    text: str


def txt(transcript: Transcript) -> str:
    header = "\n".join(f"{key}: {value}" for key, value in header_of(transcript))
    blocks = [
        f"{block.time} {block.label}{block.text}"
        if isinstance(block, Line)
        else ("- " if block.kind == "item" else "") + block.text
        for block in body_of(transcript)
    ]
    return "\n\n".join([heading_of(transcript), header, *blocks]) + "\n"


def heading_of(transcript: Transcript) -> str:
    return f"Transcript: {title_of(transcript)}".removesuffix(": ")


def header_of(transcript: Transcript) -> list[tuple[str, str]]:
    entries = facts(transcript, transcript.source.name)
    if isinstance(transcript, SavedTranscript) and transcript.typed_facts is not None:
        # As typed, but the speakers are counted afresh.
        remark = re.sub(r"^\d+|^\D.*", "", transcript.typed_facts.get("Speakers", ""))
        typed = transcript.typed_facts | {"Speakers": f"{len(transcript.speakers)}{remark}"}
        entries = {key: typed[key] for key in ("Recorded", *entries) if key in typed}
    warnings = [("Warning", sentence(w, transcript.duration)) for w in transcript.warnings]
    return [(key, printable(value)) for key, value in (*entries.items(), *warnings)]


def body_of(transcript: Transcript) -> Iterator[Line | Note]:
    for block in blocks_of(transcript):
        if isinstance(block, Note):
            yield block
        else:
            time = f"[{clock(block.start, needs_hours(transcript.duration))}]"
            label = f"{block.speaker}: " if block.speaker else ""
            yield Line(time, printable(label), printable(block.text))
    if not transcript.turns:
        yield Note("text", NO_SPEECH.strip("*"))
