"""Split masked Markdown into paragraphs and other lines, losing no character."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from transcriber.render.text import seconds
from transcriber.saved.markdown.inline import HIDDEN, STAMP
from transcriber.sentences import FINAL_MARKS

# A fenced block counts as one line, so that a turn inside it is none.
_LINE = re.compile(r"(?:```.*?\n```)?[^\n]*\n?", re.DOTALL)
_NOT_SPEECH = re.compile(r"\s*(?:$|[>|]|#+\s|[-*+]\s|([-*_=] *){3,}$|```)")
_OPENING = re.compile(rf"[\s{HIDDEN}]*{STAMP.pattern}[ \t]*")
_INNER_STAMP = re.compile(rf"(?<=\s){STAMP.pattern} +")
_NAME = re.compile(r"[*_]*(\w[\w.'-]*(?: [\w.'?-]+){0,2})[*_]*:[*_]* ")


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


def split_blocks(masked: str, was_spoken: Callable[[str], bool]) -> list[Block]:
    """Joined again, the blocks are the Markdown."""
    blocks: list[Block] = []
    in_body = False
    for line in filter(None, _LINE.findall(masked)):
        last = blocks[-1] if blocks else ""
        if isinstance(last, Paragraph) and _continues(last, line, was_spoken):
            blocks[-1] = replace(last, text=last.text + line)
        elif opening := _OPENING.match(line):
            blocks.append(_stamped(opening))
            in_body = True
        else:
            is_free = in_body and (isinstance(last, Paragraph) or not last.strip(f"\n {HIDDEN}"))
            is_text = is_free and not _NOT_SPEECH.match(line.replace(HIDDEN, ""))
            blocks.append(Paragraph("", line) if is_text else line)
    return [part for block in blocks for part in _unjoined(block)]


def _stamped(stamp: re.Match[str]) -> Paragraph:
    end = seconds(stamp[2]) if stamp[2] else None
    return Paragraph(stamp[0], stamp.string[stamp.end() :], seconds(stamp[1]), end)


def _continues(paragraph: Paragraph, line: str, was_spoken: Callable[[str], bool]) -> bool:
    """Whether a line directly under a paragraph was wrapped."""
    if opening := _OPENING.match(line):  # or is it a time that the speaker quotes?
        own = _stamped(opening)
        return not (own.end or ":" in own.text or (own.start or 0) >= (paragraph.start or 0))
    if line.startswith("- "):  # a dash, or a list?
        return paragraph.text.rstrip()[-1:] not in f"{FINAL_MARKS}:" or was_spoken(line)
    return not (_NOT_SPEECH.match(line) or _opens_with_name(line))


def _unjoined(block: Block) -> list[Block]:
    """Turns that were joined into one line with their stamps left in. Other times are quoted."""
    parts = [block]
    while isinstance(last := parts[-1], Paragraph) and "[" in last.text:
        for own in map(_stamped, _INNER_STAMP.finditer(last.text)):
            is_later = (own.start or 0) >= (last.end or last.start or 0)
            if is_later and (last.end if own.end else _opens_with_name(own.text)):
                parts[-1:] = replace(last, text=last.text.removesuffix(str(own))), own
                break
        else:
            break
    return parts


def _opens_with_name(text: str) -> bool:
    return bool((found := _NAME.match(text)) and not any(map(str.islower, found[1].split())))
