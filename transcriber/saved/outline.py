"""A transcript's text, read without timing its words: quick enough for hundreds of hours."""

from itertools import takewhile
from typing import cast

from transcriber.merge.notices import still_holding
from transcriber.render.markdown import NO_SPEECH
from transcriber.saved.combining import Entry
from transcriber.saved.markdown.blocks import Paragraph, split_blocks
from transcriber.saved.markdown.header import CHECKSUMS, TITLE, Header, entries
from transcriber.saved.markdown.inline import STAMP, mask, notes_in, plain
from transcriber.saved.markdown.reading import sure_labels
from transcriber.transcript import Notice, NoticeKind, Turn, Word


def read_outline(markdown: str) -> list[Entry]:
    """Turns start at their stamps. A label that only word times could confirm stays in the text."""
    blocks = split_blocks(mask(markdown)[0], _never)
    stamped = {i: b for i, b in enumerate(blocks) if isinstance(b, Paragraph) and b.stamp}
    expected = {index for index, block in stamped.items() if block.end is None}
    labels = sure_labels({index: block.text for index, block in stamped.items()}, expected, _never)
    facts = entries(list(map(str, takewhile(lambda block: isinstance(block, str), blocks))))
    found, others, time = list[Entry](), "", 0.0
    for index, block in enumerate([*blocks, None]):
        if block is not None and index not in stamped:
            others += "" if index in facts or TITLE.match(str(block)) else str(block)
            continue
        if others.strip():
            notes = notes_in(CHECKSUMS.sub("", others).replace(NO_SPEECH, ""))
            found += [Entry(None, note.text.strip(), note.kind, time, time) for note in notes]
        others = ""
        if isinstance(block, Paragraph):
            (speaker, speech), time = labels.get(index, (None, block.text)), block.start or 0
            if text := plain(speech):
                found.append(Entry(speaker, text, None, time, time))
    return found


def read_warnings(markdown: str) -> list[Notice]:
    """As the header states them, each a whole sentence."""
    body = next((m for m in STAMP.finditer(markdown) if markdown[m.start() - 1] == "\n"), None)
    lines = mask(markdown[: body.start()] if body else markdown)[0].split("\n")
    found = entries(lines).values()
    return [Notice(cast(NoticeKind, kind), plain(value)) for _, value, kind in found if kind]


def holding(warnings: list[Notice], outline: list[Entry], header: Header) -> list[Notice]:
    """Without those that an edit has settled."""
    turns = [Turn(e.speaker, [Word(e.text, 0, 0)]) for e in outline if warnings and not e.note]
    stated = header.facts.get("Speakers")
    return [one for one in warnings if still_holding(one, turns, header.duration or 0, stated)]


def _never(_: str) -> bool:
    return False
