"""A Markdown transcript, read.

It can be changed with every other character left as it is. Only `with_openings` adds any.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial
from itertools import repeat, takewhile
from pathlib import Path
from typing import cast

from transcriber.errors import RecordingError
from transcriber.merge.alignment import align, phrase_finder, unaligned
from transcriber.merge.notices import ABOUT_SPEAKERS, renamed, still_holding
from transcriber.render import markdown as render
from transcriber.render.markdown import NO_SPEECH, SavedTranscript
from transcriber.render.text import unsentence
from transcriber.saved.markdown.blocks import Paragraph, split_blocks
from transcriber.saved.markdown.header import CHECKSUMS, TITLE, Header, entries
from transcriber.saved.markdown.inline import notes_in, plain, retype
from transcriber.saved.markdown.private import (
    HIDDEN,
    check_marks,
    mask,
    unmask,
    visible,
    with_openings,
)
from transcriber.saved.markdown.reading import SHORT_NAME, read_turns
from transcriber.saved.record import Times
from transcriber.transcript import Notice, NoticeKind, Turn, speakers_of


@dataclass
class Document:
    """Without `times`, each turn's words are spread from its stamp."""

    text: str
    times: Times | None
    header: Header
    name: str  # of the file, for errors
    source: Path
    is_timed: bool = True  # if not, only the text is of use, and is read several times as quickly

    def __post_init__(self) -> None:
        markdown, times, header, name = self.text, self.times, self.header, self.name
        masked, self._hidden = mask(markdown)
        check_marks(markdown, masked, self._hidden, name)
        masked = with_openings(masked, self._hidden)
        recognized = times.turns if times else []
        self._blocks = split_blocks(masked, was_spoken := phrase_finder(recognized))
        paragraphs = {i: one for i, one in enumerate(self._blocks) if isinstance(one, Paragraph)}
        if not (paragraphs or NO_SPEECH in masked or any("] " in part for part in self._hidden)):
            raise RecordingError(f"no line of {name} starts with a time such as [00:00]")
        aligner = partial(align, recognized=recognized) if self.is_timed else unaligned
        self._read = read_turns(paragraphs, aligner, was_spoken)
        self._emptied = {i for i, one in paragraphs.items() if one.stamp and i not in self._read}
        self.turns = [turn for turn, _ in self._read.values()]
        # A whole hour is written 60:00, so 01:00:00 is over it.
        stated = (header.duration or 0) + 0.001 * (header.facts.get("Duration") == "01:00:00")
        last = max((turn.end for turn in self.turns), default=0.0)
        self.duration = times.duration if times else stated or last
        head = takewhile(lambda block: isinstance(block, str), self._blocks)
        self._entries = entries(list(map(str, head)))
        self._facts = {k: plain(value) for k, value, kind in self._entries.values() if not kind}
        spans = times.spans if times else []
        self._warnings = {
            index: unsentence(cast(NoticeKind, kind), plain(value), spans, self.duration)
            for index, (_, value, kind) in self._entries.items()
            if kind
        }

    @cached_property
    def transcript(self) -> SavedTranscript:
        others, count = defaultdict[int, str](str), 0
        for index in range(len(self._blocks)):
            count += index in self._read
            others[count] += self._note_text(index)
        language, detected = re.subn(r" \(detected\)$", "", self._facts.get("Language", "unknown"))
        made, recorded = (_moment(self._facts.get(key, "")) for key in ("Date", "Recorded"))
        is_day = len(self._facts.get("Recorded", "")) <= len("2027-01-02")
        return SavedTranscript(
            self.source,
            self.duration,
            self._facts.get("Model", ""),
            [] if language == "unknown" else language.split(", "),
            bool(detected),
            self.turns,
            [one for old in self._warnings.values() if (one := self._holding(old, self.turns))],
            made or datetime.now(),
            recorded=recorded.date() if recorded and is_day else recorded,
            markdown=visible(self._joined(self._new_header(self.turns), self._emptied)),
            title=self.header.title,
            typed_facts=self._facts,
            notes={index: notes for index, text in others.items() if (notes := notes_in(text))},
            has_word_times=bool(self.times),
        )

    def edited(
        self,
        changes: Mapping[int, Sequence[Turn]],
        names: Mapping[str, str] | None = None,
        diarized: Sequence[Notice] | None = None,
        inserted: Mapping[tuple[int, int], Sequence[Turn]] | None = None,
        explicit: bool = False,
    ) -> Document:
        """The Markdown, with the turns that take each numbered turn's place.

        `names` renames speakers in the warnings, and `diarized` replaces those about speakers.
        `inserted` turns go before a numbered turn, and after a count of the notes that precede it.
        `explicit` writes all of these so that the reader has nothing to guess.
        """
        parts = [changes.get(number, [turn]) for number, turn in enumerate(self.turns)]
        before = {self._index_at(*place): turns for place, turns in (inserted or {}).items()}
        added = before.pop(len(self._blocks), ())
        every = [turn for own in (*parts, added, *before.values()) for turn in own]
        lines = self._new_header(every, names, diarized)
        write = _explicit if explicit else render.paragraph
        for number, (index, new) in enumerate(zip(self._read, parts, strict=True)):
            if new != [self.turns[number]] or (explicit and number in changes):
                lines[index] = self._retyped(index, [turn for turn in new if turn.words], explicit)
        dropped = {index for index in self._read if lines.get(index) == ""}
        for index, turns in before.items():
            gap = "\n\n" if index > 0 and self._blocks[index - 1] != "\n" else ""
            new_text = "".join(f"{write(turn, self.duration)}\n\n" for turn in turns)
            lines[index] = gap + new_text + lines.get(index, str(self._blocks[index]))
        masked = self._joined(lines, dropped)
        if every:
            masked = re.sub(rf"{re.escape(NO_SPEECH)}\n*", "", masked)
        elif NO_SPEECH not in masked:
            masked = f"{masked.rstrip()}\n\n{NO_SPEECH}\n"
        for turn in added:
            masked = f"{masked.rstrip()}\n\n{write(turn, self.duration)}\n"
        return replace(self, text=unmask(masked, self._hidden))

    def without_warning(self, sentence: str) -> Document:
        lines = {
            index: self._header_line(index, "")
            for index, (_, value, kind) in self._entries.items()
            if kind and plain(value).removesuffix(".") == sentence.removesuffix(".")
        }
        return replace(self, text=unmask(self._joined(lines, set()), self._hidden))

    def _note_text(self, index: int) -> str:
        block = str(self._blocks[index])
        is_ours = index in self._read or index in self._entries or index in self._emptied
        is_ours = is_ours or bool(TITLE.match(block))
        return "" if is_ours else CHECKSUMS.sub("", block).replace(NO_SPEECH, "")

    def _index_at(self, number: int, notes: int) -> int:
        """The block that follows this many of the notes before a turn."""
        previous, own = [-1, *self._read, len(self._blocks)][number : number + 2]
        text = ""
        for index in range(previous + 1, own):
            if len(notes_in(text := text + self._note_text(index))) > notes:
                return index
        return own

    def _joined(self, lines: Mapping[int, str], dropped: set[int]) -> str:
        """A dropped paragraph takes its blank line along, unless it was joined to another."""
        texts = [lines.get(index, str(block)) for index, block in enumerate(self._blocks)]
        for index in dropped:
            is_joined = index > 0 and not str(self._blocks[index - 1]).endswith("\n")
            texts[index] = "\n" if is_joined else ""
            if not is_joined and texts[index + 1 : index + 2] == ["\n"]:
                texts[index + 1] = ""
        return "".join(texts)

    def _retyped(self, index: int, turns: Sequence[Turn], explicit: bool) -> str:
        (old, speech), block = self._read[index], str(self._blocks[index])
        before, _, after = block.rpartition(speech)
        if not turns:
            return HIDDEN * block.count(HIDDEN) + after if HIDDEN in block else ""
        texts = retype(speech, [turn.text for turn in turns])
        comments = f"{HIDDEN} " * before.count(HIDDEN)
        if explicit:
            texts[0] = comments + texts[0]
            return "\n\n".join(map(_explicit, turns, repeat(self.duration), texts)) + after
        openings = [render.opening(turn, self.duration) for turn in turns]
        is_in_place = not self.times or abs(turns[0].start - old.start) < 1
        is_same = is_in_place and [turn.speaker for turn in turns] == [old.speaker]
        openings[0] = before if is_same else openings[0] + comments
        return "\n\n".join(map(str.__add__, openings, texts, strict=True)) + after

    def _holding(self, notice: Notice, turns: Sequence[Turn]) -> Notice | None:
        held = still_holding(notice, turns, self.duration, self._facts.get("Speakers"))
        return held if self.is_timed else held and notice  # words can only be counted if timed

    def _header_line(self, index: int, line: str) -> str:
        """It keeps the comments of the line that it replaces."""
        line += HIDDEN * str(self._blocks[index]).count(HIDDEN)
        return line and f"{line}\n"

    def _new_header(
        self,
        turns: Sequence[Turn],
        names: Mapping[str, str] | None = None,
        diarized: Sequence[Notice] | None = None,
    ) -> dict[int, str]:
        """The lines that change: speakers are counted, and warnings that no longer hold go."""
        lines: dict[int, str] = {}
        for index, old in self._warnings.items():
            is_replaced = diarized is not None and old.kind in ABOUT_SPEAKERS
            new = None if is_replaced else self._holding(renamed(old, names or {}), turns)
            if new != old:
                line = render.warning_entry(new, self.duration) if new else ""
                lines[index] = self._header_line(index, line)
        keys, count = {key: i for i, (key, *_) in self._entries.items()}, len(speakers_of(turns))
        added, stated = list[tuple[int | None, str]](), self._facts.get("Speakers")
        if stated is None and count:
            added.append((keys.get("Duration"), render.entry("Speakers", str(count))))
        elif stated and stated.isdecimal() and not count:
            lines[keys["Speakers"]] = self._header_line(keys["Speakers"], "")
        elif stated and stated[0].isdecimal():  # a person may have typed more after it
            line = str(self._blocks[keys["Speakers"]])
            lines[keys["Speakers"]] = re.sub(r"\d+", str(count), line, count=1)
        last = max(self._entries, default=None)
        added += [(last, render.warning_entry(notice, self.duration)) for notice in diarized or ()]
        for after, line in added:
            if after is not None:  # a header that was deleted stays so
                lines[after] = f"{lines.get(after, self._blocks[after])}{line}\n"
        return lines


def _moment(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    return None


def _explicit(turn: Turn, duration: float, text: str = "") -> str:
    """A paragraph with a stamp, a long name in bold, and no colon that could end a label."""
    opening = render.opening(turn, duration)
    if len((turn.speaker or "").split()) > SHORT_NAME:
        opening = re.sub(r"(?<=\] )(.*): $", r"**\1**: ", opening, count=1)
    return opening + re.sub(r"(?<!\\):(?![\d/])", r"\\:", text or render.escape(turn.text))
