"""Split a Markdown transcript into paragraphs and other lines, losing no character."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from transcriber.files.header import FACT, STAMP, TITLE
from transcriber.render.markdown import NO_SPEECH, Note
from transcriber.render.text import printable, seconds

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# A fenced block or a comment counts as one line, so that a turn inside it is none.
_LINE = re.compile(r"(?:```.*?\n```|<!--.*?-->)?[^\n]*\n?", re.DOTALL)
_NOT_SPEECH = re.compile(r"\s*(?:$|[>|]|#+\s|[-*+]\s|([-*_=] *){3,}$|<!--|```)")
_OPENING = re.compile(rf"\s*{STAMP.pattern}\s*")
# Two turns that were joined into one line, with the second one's stamp left in.
_JOINED = re.compile(rf"(?<=\S )(?={STAMP.pattern} (?(2)|[^\s:]+(?: [^\s:]+){{0,2}}: ))")
_FORMATTING_TAG = re.compile(r"<!--|</?(?:[biu]|em|strong|mark|span|font|sup|sub)\b")


@dataclass(frozen=True)
class Paragraph:
    """A turn; or, without a stamp, either the rest of one or a note. The strings are Markdown."""

    stamp: str
    text: str  # with the label, and the line break at the end
    start: float | None = None
    end: float | None = None

    def __str__(self) -> str:
        return self.stamp + self.text


Block = Paragraph | str


def split_blocks(markdown: str) -> list[Block]:
    """Joined again, the blocks are the Markdown."""
    blocks: list[Block] = []
    in_body = after_blank = False
    for line in filter(None, _LINE.findall(markdown)):
        last = blocks[-1] if blocks else ""
        if _OPENING.match(line):
            blocks += _stamped(line)
            in_body = True
        elif not in_body or _NOT_SPEECH.match(line):
            blocks.append(line)
        elif isinstance(last, Paragraph) and not _opens_with_label(line):  # a wrapped line
            blocks[-1] = Paragraph(last.stamp, last.text + line, last.start, last.end)
        elif isinstance(last, Paragraph) or after_blank:
            blocks.append(Paragraph("", line))
        else:
            blocks.append(line)
        after_blank = not line.strip()
    return blocks


def _stamped(line: str) -> Iterator[Paragraph]:
    cuts = [found.start() for found in _JOINED.finditer(line)] if line.count("[") > 1 else []
    for first, last in zip([0, *cuts], [*cuts, len(line)], strict=True):
        found = _OPENING.match(line, first, last)
        assert found
        end = seconds(found[2]) if found[2] else None
        yield Paragraph(found[0], line[found.end() : last], seconds(found[1]), end)


def _opens_with_label(line: str) -> bool:
    found = re.match(r"[*_]*(\w[\w.'-]*(?: [\w.'?-]+){0,2})[*_]*:[*_]* ", line)
    return bool(found and found[1].istitle())


def plain(markdown: str) -> str:
    """The text that a line or a paragraph shows."""
    markdown = markdown.strip()
    if re.search(r"[\\`~*_<&\[]", markdown):
        markdown = _text_of(_parser().parseInline(markdown)[0])
    return printable(re.sub(r" *\n *", " ", markdown)).strip()


def notes_in(markdown: str) -> list[Note]:
    """What a person added to some text that is not speech. The header's own lines are left out."""
    lines = [line for line in markdown.split("\n") if not (FACT.match(line) or TITLE.match(line))]
    if not (text := "\n".join(lines).replace(NO_SPEECH, "")).strip("-\n "):
        return []
    notes, tokens = [], _parser().parse(text)
    for index, token in enumerate(tokens):
        if token.type == "inline":
            opened = {before.type for before in tokens[max(index - 2, 0) : index]}
            is_heading, is_item = "heading_open" in opened, "list_item_open" in opened
            notes.append(
                Note("heading" if is_heading else "item" if is_item else "text", _text_of(token))
            )
        elif token.content and not token.content.lstrip().startswith("<!--"):
            notes += [Note("text", line) for line in token.content.split("\n")]
    return [Note(note.kind, printable(note.text)) for note in notes if note.text.strip()]


def _text_of(inline: "Token") -> str:
    """Struck-out text counts as deleted. A tag that is not formatting, like <unclear>, is text."""
    parts: list[str] = []
    struck = 0
    for token in inline.children or ():
        struck += {"s_open": 1, "s_close": -1}.get(token.type, 0)
        if token.type == "s_open" and parts:
            parts[-1] = parts[-1].removesuffix(" ")
        elif token.type.endswith("break"):
            parts.append(" ")
        elif not struck and not (
            token.type == "html_inline" and _FORMATTING_TAG.match(token.content)
        ):
            parts.append(token.content)
    return "".join(parts)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("strikethrough")
