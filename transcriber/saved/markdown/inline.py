"""The text that masked Markdown shows, and how to change it and keep the markup."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from itertools import count, takewhile
from typing import TYPE_CHECKING

from transcriber.render.markdown import Note, escape, unescape
from transcriber.render.text import printable
from transcriber.saved.markdown.private import CODE, HIDDEN, STAMP, visible
from transcriber.transcript import UNSPACED

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# What Obsidian adds: a link to a note; and the marks of a highlight, a footnote and a block.
_LINK_START = r"!?\[\[(?:[^\[\]|\n]*\|)?"
_MARKS = r"(?<![a-zA-Z\d])==(?=\S)|(?<=\S)==(?![a-zA-Z\d])|\[\^[\w-]+\](?!:)| \^[\w-]+(?m:$)"
_EXTENSIONS = re.compile(rf"(\\.|{CODE})|{_LINK_START}([^\[\]\n]+)\]\]|{_MARKS}")
_PIECE = re.compile(rf"\\\W|\\_|[^\W_{UNSPACED}]+|\s+|.")
_LINK_END = re.compile(r"\]\]|\]\([^()\s]*\)")
_MARKED_PIECE = re.compile(f"{_LINK_START}|{_LINK_END.pattern}|{_MARKS}|{_PIECE.pattern}")
_EMPHASIS = re.compile(r"(\\.)|\*+|(?<!\w)_+|_+(?!\w)")
_FORMATTING_TAG = re.compile(r"<!--|</?(?:[biu]|em|strong|mark|span|font|sup|sub)\b")


def plain(masked: str) -> str:
    """The text that a line or a paragraph shows."""
    text = visible(masked).strip()
    if re.search(r"[\\`~*_<&\[=^]", text):
        text = _text_of(_parser().parseInline(_as_commonmark(text))[0])
    return printable(" ".join(line.strip(" ") for line in text.split("\n"))).strip()


def retype(masked: str, texts: Sequence[str]) -> list[str]:
    """Markdown that shows each of `texts`, with the markup and hidden parts of `masked`."""
    if masked == escape(shown := plain(masked)):
        return list(map(escape, texts))
    pieces = _MARKED_PIECE.findall(masked)  # a link's target is one piece, which no word matches
    old, new = map(_PIECE.findall, (shown, "\0".join(map(printable, texts))))
    runs = SequenceMatcher(None, old, list(map(unescape, pieces)), False).get_matching_blocks()
    place = {a + step: b + step + 1 for a, b, size in runs for step in range(size)}
    pieces = ["", *pieces]
    for change, first, last, start, end in SequenceMatcher(None, old, new, False).get_opcodes():
        if change != "equal":
            places = [place[index] for index in range(first, last) if index in place]
            for index in places:
                pieces[index] = ""
            typed = "\0".join(map(escape, "".join(new[start:end]).split("\0")))
            at = places[0] if places else place.get(first - 1, len(pieces) - 1 if first else 0)
            if typed.startswith(" ") and not places:  # a new word is no part of a link before it
                at += len([*takewhile(_LINK_END.fullmatch, pieces[at + 1 :])])
            pieces[at] += typed
    parts = zip("".join(pieces).split("\0"), texts, strict=True)
    return [_showing(text, part.strip()) for part, text in parts]


def _showing(text: str, marked: str) -> str:
    """Emphasis that was emptied or cut in two would show as asterisks, so it is dropped."""
    for option in (marked, _EMPHASIS.sub(r"\1", marked)):
        if plain(option) == text:
            return option
    return escape(text) + f" {HIDDEN}" * marked.count(HIDDEN)


def notes_in(masked: str) -> list[Note]:
    if not (text := visible(masked)).strip("-\n "):
        return []
    notes, tokens = [], _parser().parse(_as_commonmark(text))
    numbers: dict[int, Iterator[int]] = {}  # of the numbered list at each level
    for index, token in enumerate(tokens):
        opened = {before.type: before for before in tokens[max(index - 2, 0) : index]}
        lines = token.content.split("\n")
        if token.type == "ordered_list_open":
            numbers[token.level + 1] = count(int(token.attrs.get("start", 1)))
        elif token.type != "inline":
            notes += [Note("text", line) for line in lines]
        elif "heading_open" in opened:
            notes.append(Note("heading", _text_of(token)))
        elif (item := opened.get("list_item_open")) and item.info:
            notes.append(Note("text", f"{next(numbers[item.level])}. {_text_of(token)}"))
        elif item:
            notes.append(Note("item", _text_of(token)))
        elif all(line.startswith("|") or STAMP.match(line) for line in lines):  # rows
            notes += [Note("text", plain(line)) for line in lines if line.strip("|-: ")]
        else:
            notes.append(Note("text", _text_of(token)))
    return [Note(note.kind, printable(note.text)) for note in notes if note.text.strip()]


def _as_commonmark(text: str) -> str:
    return _EXTENSIONS.sub(lambda found: found[1] or found[2] or "", text)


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
