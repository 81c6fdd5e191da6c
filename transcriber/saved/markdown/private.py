"""Mask what is private in the Markdown: comments, struck-out text and front matter."""

import re

from transcriber.errors import RecordingError
from transcriber.merge.relabel import is_numbered
from transcriber.render.text import CLOCK

HIDDEN = "\uffff"  # stands for a private part
STAMP = re.compile(rf"[*_=]*\\?\[({CLOCK})(?:[ \xa0]*[-–—][ \xa0]*({CLOCK}))?\\?\][*_]*")
CODE = r"```(?s:.*?)```|`[^`\n]+`"
# Across paragraphs, tildes count only if they touch their text.
_STRUCK = (
    r"~~(?:\\.|[^\\~\n]|\n(?!\n)|~(?!~))++~~|~~(?=\S)(?:\\.|[^\\~]|~(?!~))++(?<=\S)~~"
    r"|(?<![\w~])~(?=\S)(?:\\.|[^\\~\n])++(?<=\S)~(?![\w~])"  # as GitHub also takes
)
_FRONT_MATTER = r"\A\s*(?P<fence>---|\+\+\+) *\n(?![\n\[]|# Transcript).*?\n(?P=fence)(?= *\n)"
_COMMENT = re.compile(r"<!(?:--|[–—])(?:.*?((?:--|[–—])>)|.*)", re.DOTALL)  # editors change dashes
_COMMENTS = (
    rf"(?!<!-- (?:kind: \w+|recording [-0-9a-f]+, text [0-9a-f]+) -->){_COMMENT.pattern}"
    r"|%%.*?%%"  # Obsidian's
    r"|(?<![^\n])\[(?://|comment)\]: [^\n]*"  # a link's definition that nothing uses
)
_PRIVATE = re.compile(
    rf"(?=[%\[\\<~*_{HIDDEN}]|\A)(?:\\[^{HIDDEN}]|~~~+"
    rf"|(?P<private>{_FRONT_MATTER}|{HIDDEN}|{_COMMENTS}"
    rf"|(?P<emphasis>[*_]{{0,3}})(?:{_STRUCK})(?P=emphasis)"
    r"|(?i:<(?P<tag>s|del|strike|span(?=[^<>]*line-through))(?: [^<>]*)?>.*?</(?P=tag)>)))",
    re.DOTALL,
)
_LABEL = r"[*_]*(?P<name>[^:\n]+?)[*_]*:[*_]*"
# In a private part, the opening of the turn in which the part ends.
_LAST_OPENING = re.compile(
    rf"(?:(?P<earlier>(?s:.*)\n)|\W*?|<[^<>]*>)(?P<stamp>{STAMP.pattern}) ?(?:{_LABEL})?"
    r"[^\n]*(?:\n[^\n]+)*"
)
_PLACE = re.compile(
    rf"(?P<part>{HIDDEN}[.,;?!]*+) *+(?=(?P<stamp>{STAMP.pattern})|[^\w\n]*+(?P<word>\w?))"
)


def mask(markdown: str) -> tuple[str, list[str]]:
    """The Markdown with HIDDEN in place of each private part, and those parts."""
    parts: list[str] = []

    def hide(found: re.Match[str]) -> str:
        if not found["private"]:
            return found[0]
        parts.append(found[0])
        return HIDDEN

    return _PRIVATE.sub(hide, markdown), parts


def with_openings(masked: str, hidden: list[str]) -> str:
    """Where a private part took the opening of a turn that goes on, write that out after it.

    The label is left out if it is a name that is shown nowhere else.
    """
    names, parts = labels_in(masked) if hidden else set(), iter(hidden)

    def reopen(place: re.Match[str]) -> str:
        part, starts_line = next(parts), masked[place.start() - 1 : place.start()] in "\n"
        if place["stamp"] and "\n" in part:  # it took only the line break
            return f"{place['part']}\n\n"
        opening = place["word"] and _LAST_OPENING.fullmatch(part)
        if not opening or not (starts_line or opening["earlier"]):
            return place[0]
        is_public = opening["name"] in names or is_numbered(opening["name"])
        label = f"{opening['name']}: " if is_public else ""
        return f"{place['part']}\n\n{opening['stamp'].strip('*_=')} {label}"

    return _PLACE.sub(reopen, masked)


def unmask(masked: str, hidden: list[str]) -> str:
    """Put back what `mask` took out."""
    pieces = zip(masked.split(HIDDEN), [*hidden, ""], strict=True)
    return "".join(text + part for text, part in pieces)


def visible(masked: str) -> str:
    if HIDDEN not in masked:  # far quicker than the searches below
        return masked
    masked = re.sub(rf"(?:^|(?<=[.?!:] )){HIDDEN}[.,;?!]+(?: |(?!\S))", "", masked)  # a lone stop
    return re.sub(rf" ?{HIDDEN}(?![^\s.,;:!?{HIDDEN}])|{HIDDEN}", "", masked)


def labels_in(masked: str) -> set[str]:
    """The names that follow a stamp, as they are typed."""
    return set(re.findall(rf"\d\\?\][*_]* +{_LABEL}", masked))


def check_marks(markdown: str, masked: str, hidden: list[str], name: str) -> None:
    """Raise where it cannot be told what the text is, or which of it is private."""
    if conflict := re.search(r"(?m)^(<{7}|>{7})(?!\S)", markdown):
        line = markdown.count("\n", 0, conflict.start()) + 1
        raise RecordingError(f"{name} has conflict markers ({conflict[1]} on line {line})")
    if hidden and (comment := _COMMENT.match(hidden[-1])) and not comment[1]:
        line = markdown.count("\n") - hidden[-1].count("\n") + 1
        raise RecordingError(f"the comment on line {line} of {name} has no closing -->")
    for found in re.finditer(rf"\\.|{CODE}|~~~+|(~~)", masked) if "~~" in masked else ():
        if found[1]:
            before = masked[: found.start()]
            line = unmask(before, hidden[: before.count(HIDDEN)]).count("\n") + 1
            raise RecordingError(
                f"the ~~ on line {line} of {name} strikes nothing out: it needs a partner, and "
                "both must touch the text between them; or write \\~\\~"
            )
