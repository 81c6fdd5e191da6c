"""Mask what is private in the Markdown: comments, struck-out text and front matter."""

import re

from transcriber.errors import RecordingError
from transcriber.merge.relabel import is_numbered
from transcriber.render.text import CLOCK

HIDDEN = "\uffff"  # stands for a comment, struck-out text or front matter
STAMP = re.compile(rf"[*_]*\\?\[({CLOCK})(?:[ \xa0]*[-–—][ \xa0]*({CLOCK}))?\\?\][*_]*")
# Across paragraphs, the closing tildes must not be the opening ones of another strike.
_STRUCK = (
    r"~~(?:\\.|[^\\~\n]|\n(?!\n)|~(?!~))++~~"
    r"|~~(?:\\.|[^\\~]|~(?!~))++(?:(?<=\S)~~|~~(?![^\n]*~~))"
    r"|(?<![\w~])~(?=\S)(?:\\.|[^\\~\n])++(?<=\S)~(?![\w~])"  # as GitHub also takes
)
_FRONT_MATTER = r"\A\s*(?P<fence>---|\+\+\+) *\n(?![\n\[]|# Transcript).*?\n(?P=fence)(?= *\n)"
_COMMENT = re.compile(r"<!(?:--|[–—])(?:.*?((?:--|[–—])>)|.*)", re.DOTALL)  # dashes get corrected
_COMMENTS = (
    rf"(?!<!-- (?:kind: \w+|recording [-0-9a-f]+, text [0-9a-f]+) -->){_COMMENT.pattern}"
    r"|%%.*?%%"  # Obsidian's
    r"|(?<![^\n])\[(?://|comment)\]: [^\n]*"  # a link's definition that nothing uses
)
_PRIVATE = re.compile(
    rf"(?=[%\[\\<~*_{HIDDEN}]|\A)(?:\\.|~~~+|(?P<private>{_FRONT_MATTER}|{HIDDEN}|{_COMMENTS}"
    rf"|(?P<emphasis>[*_]{{0,3}})(?:{_STRUCK})(?P=emphasis)"
    r"|(?i:<(?P<tag>s|del|strike|span(?=[^<>]*line-through))(?: [^<>]*)?>.*?</(?P=tag)>)))",
    re.DOTALL,
)
# In a private part, the opening of the turn in which the part ends.
_LAST_OPENING = re.compile(
    rf"(?s:.*[^\n](?=\n)|\W*?|<[^<>]*>)(?P<stamp>\n*{STAMP.pattern} )"
    r"(?P<label>[^:\n]+: )?[^\n]*(?:\n[^\n]+)*"
)
_MORE_WORDS = re.compile(r"[^\w\n<~%]*(?:\n(?![\n\[]))?\w")


def mask(markdown: str) -> tuple[str, list[str]]:
    """The Markdown with HIDDEN in place of each private part, and those parts."""
    parts: list[str] = []

    def hide(found: re.Match[str]) -> str:
        if not found["private"]:
            return found[0]
        first, last = _opening_in(found)
        parts.extend((found[0][:first], found[0][last:]) if last else [found[0]])
        return HIDDEN + found[0][first:last] + HIDDEN if last else HIDDEN

    return _PRIVATE.sub(hide, markdown), parts


def _opening_in(part: re.Match[str]) -> tuple[int, int]:
    """Words that follow a private part keep their turn's stamp, and a label that is no secret."""
    markdown, (start, end) = part.string, part.span()
    found = _MORE_WORDS.match(markdown, end) and _LAST_OPENING.fullmatch(part[0])
    if not found or not (found["stamp"][0] == "\n" or markdown[start - 1 : start] in ("", "\n")):
        return 0, 0
    used = f"] {found['label']}"
    is_known = is_numbered(used[2:-2]) or markdown.count(used) > part[0].count(used)
    return found.start("stamp"), found.end("label" if is_known else "stamp")


def unmask(masked: str, hidden: list[str]) -> str:
    """Put back what `mask` took out."""
    pieces = zip(masked.split(HIDDEN), [*hidden, ""], strict=True)
    return "".join(text + part for text, part in pieces)


def visible(masked: str) -> str:
    if HIDDEN not in masked:  # far quicker than the search below
        return masked
    masked = re.sub(rf"(?:^|(?<=[.?!:] )){HIDDEN}[.,;?!]+(?: |(?!\S))", "", masked)  # a lone stop
    return re.sub(rf" ?{HIDDEN}(?![^\s.,;:!?{HIDDEN}])|{HIDDEN}", "", masked)


def check_marks(markdown: str, masked: str, hidden: list[str], name: str) -> None:
    """Raise where it cannot be told what the text is, or which of it is private."""
    if conflict := re.search(r"(?m)^(<{7}|>{7})(?!\S)", markdown):
        line = markdown.count("\n", 0, conflict.start()) + 1
        raise RecordingError(f"{name} has conflict markers ({conflict[1]} on line {line})")
    if hidden and (comment := _COMMENT.match(hidden[-1])) and not comment[1]:
        line = markdown.count("\n") - hidden[-1].count("\n") + 1
        raise RecordingError(f"the comment on line {line} of {name} has no closing -->")
    if tildes := re.search(r"~(?<![\\~]~)~(?!~)", masked):
        before = masked[: tildes.start()]
        line = unmask(before, hidden[: before.count(HIDDEN)]).count("\n") + 1
        raise RecordingError(f"the strike on line {line} of {name} has no closing ~~")
