"""The formats for reading: plain text and Word."""

import io
from collections.abc import Iterator
from dataclasses import dataclass

from transcriber.render.markdown import NO_SPEECH, Note, SavedTranscript, facts
from transcriber.render.text import clock, needs_hours, printable, sentence
from transcriber.transcript import Transcript

_NOTE_STYLES = {"heading": "Heading 2", "item": "List Bullet", "text": None}


@dataclass(frozen=True)
class _Line:
    """A turn, ready to print."""

    time: str
    label: str
    text: str


def txt(transcript: Transcript) -> str:
    header = "\n".join(f"{key}: {value}" for key, value in _header(transcript))
    blocks = [
        f"{block.time} {block.label}{block.text}"
        if isinstance(block, _Line)
        else "- " * (block.kind == "item") + block.text
        for block in _body(transcript)
    ]
    return "\n\n".join([_title(transcript), header, *blocks]) + "\n"


def docx(transcript: Transcript) -> bytes:
    from docx import Document
    from docx.oxml.ns import qn
    from docx.shared import Cm, Pt, RGBColor

    document = Document()
    properties, section, normal = (
        document.core_properties,
        document.sections[0],
        document.styles["Normal"],
    )
    properties.title, properties.author, properties.comments = _title(transcript)[:255], "", ""
    properties.created = properties.modified = transcript.date
    section.left_margin = section.right_margin = Cm(2.5)
    normal.font.name, normal.paragraph_format.space_after = "Calibri", Pt(8)
    for language in transcript.languages[:1]:  # for the spelling checker
        for default in document.styles.element.iter(qn("w:lang")):
            default.set(qn("w:val"), language)
    document.add_heading(_title(transcript), 0)
    header = document.add_paragraph()
    for index, (key, value) in enumerate(_header(transcript)):
        header.add_run("\n" * bool(index) + f"{key}: ").bold = True
        header.add_run(value)
    header.paragraph_format.space_after = Pt(18)
    indent = Cm(2.2 if needs_hours(transcript.duration) else 1.7)
    end = document.add_paragraph()  # appending searches the whole document, and inserting does not
    for block in _body(transcript):
        if isinstance(block, Note):
            end.insert_paragraph_before(block.text, _NOTE_STYLES[block.kind])
            continue
        paragraph = end.insert_paragraph_before()
        layout = paragraph.paragraph_format
        layout.left_indent, layout.first_line_indent = indent, -indent
        paragraph.add_run(f"{block.time}\t").font.color.rgb = RGBColor(0x66, 0x66, 0x66)
        paragraph.add_run(block.label).bold = True
        paragraph.add_run(block.text)
    document.save(file := io.BytesIO())
    return file.getvalue()


def _title(transcript: Transcript) -> str:
    return printable(f"Transcript: {transcript.source.name}")


def _header(transcript: Transcript) -> list[tuple[str, str]]:
    entries = facts(transcript, transcript.source.name)
    if isinstance(transcript, SavedTranscript) and transcript.typed_facts is not None:
        # As typed, but the speakers are counted afresh.
        typed = transcript.typed_facts | {k: v for k, v in entries.items() if k == "Speakers"}
        entries = {key: typed[key] for key in entries if key in typed}
    warnings = [("Warning", sentence(w, transcript.duration)) for w in transcript.warnings]
    return [(key, printable(value)) for key, value in (*entries.items(), *warnings)]


def _body(transcript: Transcript) -> Iterator[_Line | Note]:
    notes = transcript.notes if isinstance(transcript, SavedTranscript) else {}
    for index, turn in enumerate(transcript.turns):
        yield from notes.get(index, ())
        time = f"[{clock(turn.start, needs_hours(transcript.duration))}]"
        yield _Line(
            time, printable(f"{turn.speaker}: " if turn.speaker else ""), printable(turn.text)
        )
    yield from notes.get(len(transcript.turns), ())
    if not transcript.turns:
        yield Note("text", NO_SPEECH.strip("*"))
