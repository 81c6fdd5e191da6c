"""The text that masked Markdown shows, and how to change it and keep the markup."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache
from typing import TYPE_CHECKING

from transcriber.render.markdown import Note, escape, unescape
from transcriber.render.text import printable
from transcriber.saved.markdown.private import HIDDEN, visible
from transcriber.transcript import UNSPACED

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# A link to a note, a highlight, a footnote's mark and a block's id, as Obsidian writes them.
_EXTENSIONS = re.compile(
    r"(\\.)|\[\[(?:[^\[\]|\n]*\|)?([^\[\]\n]+)\]\]|==(?=\S)((?:\\.|[^\\\n])+?)(?<=\S)=="
    r"|\[\^[\w-]+\](?!:)| \^[\w-]+$"
)
_PIECE = re.compile(rf"\\\W|\\_|[^\W_{UNSPACED}]+|\s+|.")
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
    notes, tokens = [], _parser().parse(_as_commonmark(text))
    for index, token in enumerate(tokens):
        opened = {before.type: before for before in tokens[max(index - 2, 0) : index]}
        if token.type != "inline":
            notes += [Note("text", line) for line in token.content.split("\n")]
        elif "heading_open" in opened:
            notes.append(Note("heading", _text_of(token)))
        elif token.content.startswith("|"):  # a table
            notes += [
                Note("text", plain(row)) for row in token.content.split("\n") if row.strip("|-: ")
            ]
        elif "list_item_open" not in opened:
            notes.append(Note("text", _text_of(token)))
        elif number := opened["list_item_open"].info:
            notes.append(Note("text", f"{number}. {_text_of(token)}"))
        else:
            notes.append(Note("item", _text_of(token)))
    return [Note(note.kind, printable(note.text)) for note in notes if note.text.strip()]


def _as_commonmark(text: str) -> str:
    return _EXTENSIONS.sub(lambda found: found[1] or found[2] or found[3] or "", text)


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
