"""Split masked Markdown into paragraphs and other lines, losing no character."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from transcriber.render.text import seconds
from transcriber.saved.markdown.private import HIDDEN, STAMP, labels_in
from transcriber.sentences import FINAL_MARKS

# A fenced block counts as one line, so that a turn inside it is none. So does a wrapped list item.
LINE = re.compile(
    r"(?:```.*?\n```|[-*+] [^\n]*(?:\n {2,}(?![-*+] |\[|\s)[^\n]+)*)?[^\n]*\n?", re.DOTALL
)
_NOT_SPEECH = re.compile(r"\s*(?:$|[>|]|#+\s|[-*+]\s|([-*_=] *){3,}$|```)")
_OPENING = re.compile(rf"[\s{HIDDEN}]*{STAMP.pattern}[ \t\xa0]*")
_TYPED_OPENING = re.compile(r"[\[(](\d+(?:[:.]\d\d){1,2})[\])] +(?=([^:\n]+):)")  # (0.22) Anna:
_INNER_STAMP = re.compile(rf"(?<=\s){STAMP.pattern} +")
_NAME = re.compile(r"[*_]*(\w[\w.'-]*(?: [\w.'?-]+){0,2})[*_]*:[*_]* ")
_SLACK = 10  # seconds by which a typed stamp may be out of order


@dataclass(frozen=True)
class Paragraph:
    """A turn; or, without a stamp, either the rest of one or a note. The strings are Markdown."""

    stamp: str
    text: str  # with the label, and the line break at the end
    start: float | None = None
    end: float | None = None

    def __str__(self) -> str:
        return self.stamp + self.text

    @property
    def looks_like_turn(self) -> bool:
        """Whether it has the span of a plain turn, or what may be a label."""
        return bool(self.end) or ":" in self.text or "：" in self.text


Block = Paragraph | str


def split_blocks(masked: str, was_spoken: Callable[[str], bool]) -> list[Block]:
    """Joined again, the blocks are the Markdown."""
    blocks: list[Block] = []
    in_body, names = False, labels_in(masked)
    for line in filter(None, LINE.findall(masked)):
        last, stamped = blocks[-1] if blocks else "", _stamped_line(line, names)
        if isinstance(last, Paragraph) and (
            _is_quoted(stamped, last) if stamped else _continues(last, line, names, was_spoken)
        ):
            blocks[-1] = replace(last, text=last.text + line)
        elif stamped:
            blocks.append(stamped)
            in_body = True
        else:
            is_free = in_body and (isinstance(last, Paragraph) or not last.strip(f"\n {HIDDEN}"))
            is_text = is_free and not _NOT_SPEECH.match(line.replace(HIDDEN, ""))
            blocks.append(Paragraph("", line) if is_text else line)
    return _with_timed_notes([part for one in blocks for part in _unjoined(one)], was_spoken)


def _stamped_line(line: str, names: set[str]) -> Paragraph | None:
    """A time in another form counts as a stamp before a speaker's name."""
    if opening := _OPENING.match(line):
        return _stamped(opening)
    if (typed := _TYPED_OPENING.match(line)) and typed[2] in names:
        return Paragraph(typed[0], line[typed.end() :], seconds(typed[1].replace(".", ":")))
    return None


def _stamped(stamp: re.Match[str]) -> Paragraph:
    end = seconds(stamp[2]) if stamp[2] else None
    return Paragraph(stamp[0], stamp.string[stamp.end() :], seconds(stamp[1]), end)


def _is_quoted(line: Paragraph, above: Paragraph) -> bool:
    """Whether a wrapped line begins with a time that the speaker quotes."""
    return not line.looks_like_turn and (line.start or 0) < (above.start or 0)


def _continues(
    paragraph: Paragraph, line: str, names: set[str], was_spoken: Callable[[str], bool]
) -> bool:
    """Whether a line directly under a paragraph was wrapped, and is no list item or reply."""
    name = _opening_name(line)
    if name or line.startswith("- "):
        is_unfinished = paragraph.text.rstrip()[-1:] not in f"{FINAL_MARKS}:"
        return name not in names and (is_unfinished or was_spoken(line))
    return not _NOT_SPEECH.match(line)


def _unjoined(block: Block) -> list[Block]:
    """Turns that were joined into one line with their stamps left in. Other times are quoted."""
    parts = [block]
    while isinstance(last := parts[-1], Paragraph) and "[" in last.text:
        for own in map(_stamped, _INNER_STAMP.finditer(last.text)):
            is_later = (own.start or 0) >= (last.end or last.start or 0)
            if is_later and (last.end if own.end else _opening_name(own.text)):
                parts[-1:] = replace(last, text=last.text.removesuffix(str(own))), own
                break
        else:
            break
    return parts


def _with_timed_notes(blocks: list[Block], was_spoken: Callable[[str], bool]) -> list[Block]:
    """A row of other stamped lines is a note if it is out of order, as a list of contents is."""
    stamped = {i: one for i, one in enumerate(blocks) if isinstance(one, Paragraph) and one.stamp}
    turns = [index for index, one in stamped.items() if one.looks_like_turn]
    starts, result = {index: one.start or 0 for index, one in stamped.items()}, list(blocks)
    for before, after in pairwise([-1, *turns, len(blocks)]):
        earliest, latest = starts.get(before, 0) - _SLACK, starts.get(after, math.inf) + _SLACK
        filled = (index for index in range(before + 1, after) if blocks[index] != "\n")
        for is_stamped, group in groupby(filled, stamped.__contains__):
            row = list(group) if is_stamped else []
            is_astray = any(not earliest <= starts[index] <= latest for index in row)
            if is_astray and not all(was_spoken(stamped[index].text) for index in row):
                for index in row:
                    result[index] = str(blocks[index])
    return result


def _opening_name(text: str) -> str:
    found = _NAME.match(text)
    return found[1] if found and not any(map(str.islower, found[1].split())) else ""
