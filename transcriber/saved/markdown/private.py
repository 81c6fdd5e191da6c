"""Mask what is private in the Markdown: comments, struck-out text and front matter."""

import re

from transcriber.errors import RecordingError
from transcriber.merge.relabel import is_numbered
from transcriber.render.text import CLOCK

HIDDEN = "\uffff"  # stands for a private part
RESUMED = "\ufffe"  # follows a private part that holds the opening of the turn that goes on here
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
    rf"(?=[%\[\\<~*_{HIDDEN}{RESUMED}]|\A)(?:\\[^{HIDDEN}{RESUMED}]|~~~+"
    rf"|(?P<private>{_FRONT_MATTER}|[{HIDDEN}{RESUMED}]|{_COMMENTS}"
    rf"|(?P<emphasis>[*_]{{0,3}})(?:{_STRUCK})(?P=emphasis)"
    r"|(?i:<(?P<tag>s|del|strike|span(?=[^<>]*line-through))(?: [^<>]*)?>.*?</(?P=tag)>)))",
    re.DOTALL,
)
_LABEL = r"[*_]*(?P<name>[^:\n]+?)[*_]*:[*_]*"
# In a private part, the opening of the turn in which the part ends.
_LAST_OPENING = re.compile(
    rf"(?s:.*[^\n](?=\n)|\W*?|<[^<>]*>)(?P<stamp>\n*{STAMP.pattern} ?)(?P<label>{_LABEL} ?)?"
    r"[^\n]*(?:\n[^\n]+)*"
)


def mask(markdown: str) -> tuple[str, list[str]]:
    """The Markdown with HIDDEN in place of each private part, and those parts.

    Words that follow a part on its line keep their turn's stamp, and a label that is no secret.
    """
    whole: list[str] = []

    def hide(found: re.Match[str]) -> str:
        if not found["private"]:
            return found[0]
        whole.append(found[0])
        return HIDDEN

    masked = _PRIVATE.sub(hide, markdown)
    names, remaining, parts = labels_in(masked) if whole else set(), iter(whole), list[str]()

    def reopen(place: re.Match[str]) -> str:
        part, starts_line = next(remaining), masked[place.start() - 1 : place.start()] in "\n"
        opening = place["word"] and _LAST_OPENING.fullmatch(part)
        if not opening or not (starts_line or opening["stamp"][0] == "\n"):
            parts.append(part)
            return HIDDEN
        is_public = opening["name"] in names or is_numbered(opening["name"])
        first, last = opening.start("stamp"), opening.end("label" if is_public else "stamp")
        parts.extend((part[:first], part[last:]))
        return HIDDEN + part[first:last] + HIDDEN + RESUMED

    return re.sub(rf"{HIDDEN}(?=[^\w\n]*+(?P<word>\w?))", reopen, masked), parts


def unmask(masked: str, hidden: list[str]) -> str:
    """Put back what `mask` took out."""
    pieces = zip(masked.replace(RESUMED, "").split(HIDDEN), [*hidden, ""], strict=True)
    return "".join(text + part for text, part in pieces)


def visible(masked: str) -> str:
    if HIDDEN not in masked:  # far quicker than the searches below
        return masked
    masked = masked.replace(RESUMED, "")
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
