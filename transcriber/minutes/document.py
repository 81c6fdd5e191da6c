"""The minutes as Markdown, written and read back."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from transcriber.minutes.languages import wording_of
from transcriber.minutes.quotes import Quote
from transcriber.render.markdown import entry, escape, title_of
from transcriber.render.prose import header_of
from transcriber.render.text import CLOCK, clock, needs_hours, seconds
from transcriber.saved.markdown.inline import notes_in
from transcriber.saved.markdown.private import mask
from transcriber.transcript import Transcript

_NOTHING = "—"


@dataclass(frozen=True)
class Item:
    kind: str  # decisions, actions or questions
    text: str
    owner: str
    quote: Quote


@dataclass(frozen=True)
class Draft:
    """What the model wrote, less what the transcript does not support."""

    model: str
    summary: str
    items: list[Item]
    dropped: int  # items
    parts: int


@dataclass(frozen=True)
class Entry:
    """A block of the minutes, as plain text. An item's `start` is that of its quotation."""

    kind: Literal["heading", "item", "text"]
    text: str
    start: float | None = None
    speaker: str = ""
    quote: str = ""


@dataclass(frozen=True)
class Minutes:
    entries: list[Entry]
    is_current: bool  # made from the transcript as it is now


def render(draft: Draft, transcript: Transcript, link: str) -> str:
    """`link` is the way to the transcript."""
    wording = wording_of(transcript.languages)
    facts = {key: value for key, value in header_of(transcript) if key == "Recorded"}
    facts |= {"Transcript": link, "Drafted by": re.split(r"[/\\]", draft.model)[-1]}
    blocks = [
        f"# {wording.title}: {escape(title_of(transcript))}".removesuffix(": "),
        "\n".join(entry(key, value) for key, value in facts.items()),
        "---",
        f"## {wording.summary}",
        _line(draft.summary),
    ]
    for kind in ("decisions", "actions", "questions"):
        items = [_item(item, transcript.duration) for item in draft.items if item.kind == kind]
        blocks += [f"## {getattr(wording, kind)}", *(items or [_NOTHING])]
    return "\n\n".join(blocks) + "\n"


def _item(item: Item, duration: float) -> str:
    quote = item.quote
    owner = f"**{escape(item.owner)}**: " if item.owner else ""
    speaker = f"{escape(quote.speaker)}: " if quote.speaker else ""
    citation = f"[{clock(quote.start, needs_hours(duration))}] {speaker}“{escape(quote.text)}”"
    return f"- {owner}{_line(item.text)}\n  > {citation}"


def _line(text: str) -> str:
    """The model's text opens no heading, list, quotation, link or citation."""
    text = escape(text).strip()
    return re.sub(r"^(\d*)([-+*#>=|_\[]|(?<=\d)[.)])", r"\1\\\2", text)


def entries(markdown: str) -> list[Entry]:
    """All that follows the header, with a person's edits, and without their comments."""
    header, rule, body = mask(markdown)[0].partition("\n---\n")
    found: list[Entry] = []
    for note in notes_in(body if rule else header):
        cited = re.fullmatch(rf"\[({CLOCK})\] *(?:(?:([^“]*): )?“(.*)”|(.*))", note.text)
        if cited and found and found[-1].kind != "heading" and found[-1].start is None:
            speaker, quote = cited[2] or "", cited[3] or cited[4] or ""
            found[-1] = replace(found[-1], start=seconds(cited[1]), speaker=speaker, quote=quote)
        else:
            found.append(Entry(note.kind, note.text))
    return found
