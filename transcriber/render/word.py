"""The Word file."""

import io
import re
from typing import Any

from transcriber.render.markdown import Note
from transcriber.render.prose import body_of, header_of, heading_of
from transcriber.render.text import needs_hours
from transcriber.transcript import Transcript

_NOTE_STYLES = {"heading": "Heading 2", "item": "List Bullet", "text": None}
_RTL = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
# Letters that go from right to left, with the spaces, digits and punctuation that follow them.
_RTL_RUN = re.compile(rf"([{_RTL}][{_RTL}\W\d]*)")
_EAST_ASIAN_LETTER = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_RTL_LANGUAGES = {"ar", "fa", "he", "ps", "sd", "ur", "yi"}
_EAST_ASIAN_LANGUAGES = {
    "zh": "zh-CN",
    "zh-TW": "zh-TW",
    "zh-HK": "zh-HK",
    "yue": "zh-HK",
    "ja": "ja-JP",
    "ko": "ko-KR",
}


def docx(transcript: Transcript) -> bytes:
    from docx import Document
    from docx.shared import Cm, Pt, RGBColor

    document, title = Document(), heading_of(transcript)
    properties, section = document.core_properties, document.sections[0]
    properties.title, properties.author, properties.comments = title[:255], "", ""
    properties.created = properties.modified = transcript.date
    section.left_margin = section.right_margin = Cm(2.5)
    normal = document.styles["Normal"]
    normal.font.name, normal.paragraph_format.space_after = "Calibri", Pt(8)
    _set_languages(document, transcript.languages)
    _add_text(document.add_heading("", 0), title)
    header = document.add_paragraph()
    for index, (key, value) in enumerate(header_of(transcript)):
        _add_text(header, f"\n{key}: " if index else f"{key}: ", bold=True)
        _add_text(header, value)
    header.paragraph_format.space_after = Pt(18)
    indent = Cm(2.2 if needs_hours(transcript.duration) else 1.7)
    end = document.add_paragraph()  # appending searches the whole document, and inserting does not
    for block in body_of(transcript):
        style = _NOTE_STYLES[block.kind] if isinstance(block, Note) else None
        paragraph = end.insert_paragraph_before(style=style)
        if not isinstance(block, Note):
            layout = paragraph.paragraph_format
            layout.left_indent, layout.first_line_indent = indent, -indent
            paragraph.add_run(f"{block.time}\t").font.color.rgb = RGBColor(0x66, 0x66, 0x66)
            _add_text(paragraph, block.label, bold=True)
        _add_text(paragraph, block.text)
        _set_direction(paragraph, block.text)
    document.save(file := io.BytesIO())
    return file.getvalue()


def _set_languages(document: Any, languages: list[str]) -> None:
    """Word keeps one for each kind of script, for spelling and for the choice of fonts."""
    from docx.oxml.ns import qn

    elements = [
        *document.styles.element.iter(qn("w:lang")),
        *document.settings.element.iter(qn("w:themeFontLang")),
    ]
    for language in reversed(languages):  # so that the most spoken stays
        east_asian = _EAST_ASIAN_LANGUAGES.get(language)
        script = "eastAsia" if east_asian else "bidi" if language in _RTL_LANGUAGES else "val"
        for element in elements:
            element.set(qn(f"w:{script}"), east_asian or language)


def _add_text(paragraph: Any, text: str, bold: bool = False) -> None:
    from docx.oxml.ns import qn

    for part in filter(None, _RTL_RUN.split(text)):
        run = paragraph.add_run(part)
        if bold:
            run.bold = True
        if _RTL_RUN.match(part):
            run.font.rtl, run.font.cs_bold = True, bold
        elif _EAST_ASIAN_LETTER.search(part):  # its quotation marks take the same font
            run.element.get_or_add_rPr().get_or_add_rFonts().set(qn("w:hint"), "eastAsia")


def _set_direction(paragraph: Any, text: str) -> None:
    """By most of its letters, as a sentence may begin with a foreign name."""
    from docx.oxml import OxmlElement

    right_to_left = "".join(_RTL_RUN.findall(text))
    if right_to_left and 2 * sum(map(str.isalpha, right_to_left)) > sum(map(str.isalpha, text)):
        layout = paragraph._p.get_or_add_pPr()
        layout.insert_element_before(OxmlElement("w:bidi"), "w:spacing", "w:ind")
