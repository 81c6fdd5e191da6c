"""What a piece of Markdown shows, what it hides, and how to change the one and keep the other."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache
from typing import TYPE_CHECKING

from transcriber.render.markdown import Note, escape, unescape
from transcriber.render.text import CLOCK, printable
from transcriber.transcript import UNSPACED

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

HIDDEN = "\uffff"  # stands for a comment, struck-out text or front matter
STAMP = re.compile(rf"[*_]*\\?\[({CLOCK})(?: *[-–—] *({CLOCK}))?\\?\][*_]*")
# Across paragraphs, tildes count only if they touch their text.
_STRUCK = (
    r"~~(?:\\.|[^\\~\n]|\n(?!\n)|~(?!~))++~~|~~(?=\S)(?:\\.|[^\\~]|~(?!~))++(?<=\S)~~"
    r"|(?<![\w~])~(?=\S)(?:\\.|[^\\~\n])++(?<=\S)~(?![\w~])"  # as GitHub also takes
)
_FRONT_MATTER = r"\A(?P<fence>---|\+\+\+) *\n(?![\n\[]|# Transcript).*?\n(?P=fence)(?= *\n)"
_COMMENT = (
    r"<!--(?! (?:kind: \w+|recording [-0-9a-f]+, text [0-9a-f]+) -->)(?:.*?-->|.*)"
    r"|%%.*?%%"  # Obsidian's
    r"|(?<![^\n])\[(?://|comment)\]: [^\n]*"  # a link's definition that nothing uses
)
_PRIVATE = re.compile(
    rf"(?=[-+%\[\\<~*_{HIDDEN}])(?:\\.|~~~+|(?P<private>{_FRONT_MATTER}|{HIDDEN}|{_COMMENT}"
    rf"|(?P<struck>(?P<emphasis>[*_]{{0,3}})(?:{_STRUCK})(?P=emphasis)"
    r"|(?i:<(?P<tag>s|del|strike)(?: [^<>]*)?>.*?</(?P=tag)>))))",
    re.DOTALL,
)
_LAST_OPENING = re.compile(rf"(?s:(.*?))(\n+{STAMP.pattern} (?:[^:\n]+: )?)([^\n]*)")
_PIECE = re.compile(rf"\\\W|\\_|[^\W_{UNSPACED}]+|\s+|.")
_FORMATTING_TAG = re.compile(r"<!--|</?(?:[biu]|em|strong|mark|span|font|sup|sub)\b")


def mask(markdown: str) -> tuple[str, list[str]]:
    """The Markdown with HIDDEN in place of each private part, and those parts."""
    parts: list[str] = []

    def hide(found: re.Match[str]) -> str:
        # Words that follow a strike over several turns keep their own stamp and label.
        if last := found["struck"] and _LAST_OPENING.fullmatch(found[0]):
            parts.extend((last[1], last[5]))
            return HIDDEN + last[2] + HIDDEN
        if not found["private"]:
            return found[0]
        parts.append(found[0])
        return HIDDEN

    return _PRIVATE.sub(hide, markdown), parts


def unmask(masked: str, hidden: list[str]) -> str:
    """Put back what `mask` took out."""
    pieces = zip(masked.split(HIDDEN), [*hidden, ""], strict=True)
    return "".join(text + part for text, part in pieces)


def visible(masked: str) -> str:
    if HIDDEN not in masked:  # far quicker than the search below
        return masked
    return re.sub(rf" ?{HIDDEN}(?![^\s.,;:!?{HIDDEN}])|{HIDDEN}", "", masked)


def plain(masked: str) -> str:
    """The text that a line or a paragraph shows."""
    text = visible(masked).strip()
    if re.search(r"[\\`~*_<&\[]", text):
        text = _text_of(_parser().parseInline(text)[0])
    return printable(" ".join(line.strip(" ") for line in text.split("\n"))).strip()


def retype(masked: str, texts: Sequence[str]) -> list[str]:
    """Markdown that shows each of `texts`, with the markup and hidden parts of `masked`."""
    if masked == escape(shown := plain(masked)):
        return list(map(escape, texts))
    pieces, old, new = map(_PIECE.findall, (masked, shown, "\0".join(map(printable, texts))))
    runs = SequenceMatcher(None, old, list(map(unescape, pieces)), False).get_matching_blocks()
    place = {a + step: b + step + 1 for a, b, size in runs for step in range(size)}
    pieces = ["", *pieces]
    for change, first, last, start, end in SequenceMatcher(None, old, new, False).get_opcodes():
        if change != "equal":
            places = [place[index] for index in range(first, last) if index in place]
            for index in places:
                pieces[index] = ""
            typed = "\0".join(map(escape, "".join(new[start:end]).split("\0")))
            pieces[places[0] if places else place.get(first - 1, -bool(first))] += typed
    # Emphasis that was emptied or cut in two would show as asterisks, so it is dropped.
    return [
        part.strip() if plain(part) == text else escape(text) + f" {HIDDEN}" * part.count(HIDDEN)
        for part, text in zip("".join(pieces).split("\0"), texts, strict=True)
    ]


def notes_in(masked: str) -> list[Note]:
    if not (text := visible(masked)).strip("-\n "):
        return []
    notes, tokens = [], _parser().parse(text)
    for index, token in enumerate(tokens):
        opened = {before.type for before in tokens[max(index - 2, 0) : index]}
        if token.type != "inline":
            notes += [Note("text", line) for line in token.content.split("\n")]
        elif "heading_open" in opened:
            notes.append(Note("heading", _text_of(token)))
        else:
            notes.append(Note("item" if "list_item_open" in opened else "text", _text_of(token)))
    return [Note(note.kind, printable(note.text)) for note in notes if note.text.strip()]


def _text_of(inline: Token) -> str:
    """A tag that is not formatting, like <unclear>, is text."""
    return "".join(
        " " if token.type.endswith("break") else token.content
        for token in inline.children or ()
        if not (token.type == "html_inline" and _FORMATTING_TAG.match(token.content))
    )


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark")
