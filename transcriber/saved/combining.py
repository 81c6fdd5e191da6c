"""Combine two edited versions of a transcript: by turn, and where both changed one, by word."""

import zlib
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from transcriber.render.page.view import centiseconds
from transcriber.transcript import TOKEN

_MOST_TOKENS = 5000  # compared word by word; the comparison is quadratic


@dataclass(frozen=True)
class Entry:
    """A turn or a note. Two are equal if they read the same."""

    speaker: str | None
    text: str
    note: str | None = None  # its kind
    start: float = field(default=0.0, compare=False)
    end: float = field(default=0.0, compare=False)


class Change[Item](NamedTuple):
    """`new` takes the place of the items from `first` up to `last`."""

    first: int
    last: int
    new: Sequence[Item]


@dataclass(frozen=True)
class Conflict:
    """A passage that both versions changed, in ways that do not go together."""

    key: str  # stays the same while only `mine` changes
    mine: list[Entry]
    theirs: list[Entry]


def combine(
    base: list[Entry], mine: list[Entry], theirs: list[Entry], choices: Mapping[str, str]
) -> tuple[list[Entry], list[Conflict]]:
    """Both sides' changes to `base`. `choices` gives mine, theirs or both for a conflict's key."""
    if mine in (base, theirs):
        return theirs, []
    if theirs == base:
        return mine, []
    result, conflicts = list[Entry](), []
    for old, own, other in _stretches(base, changes(base, mine), changes(base, theirs), _overlaps):
        merged = other if own in (old, other) else own if other == old else None
        if merged is None and (merged := _by_word(old, own, other)) is None:
            key = f"{zlib.crc32(repr([(e.speaker, e.text) for e in old + other]).encode()):x}"
            both = sorted(other + [e for e in own if e not in other], key=lambda e: e.start)
            merged = {"mine": own, "theirs": other, "both": both}.get(choices.get(key, ""))
            if merged is None:
                conflicts.append(Conflict(key, own, other))
        result += merged or ()
    return result, conflicts


def changes(old: Sequence[Entry], new: Sequence[Entry]) -> list[Change[Entry]]:
    """As small as they can be told apart."""
    result, first, start = list[Change[Entry]](), 0, 0
    for last, end in (*pairs(old, new), (len(old), len(new))):
        result += _cut(old[first:last], new[start:end], first)
        if last < len(old) and old[last] != new[end]:
            result.append(Change(last, last + 1, [new[end]]))
        first, start = last + 1, end + 1
    return result


def _cut(old: Sequence[Entry], new: Sequence[Entry], offset: int) -> Iterator[Change[Entry]]:
    """No words have moved across the start of a turn that still starts at the same time."""
    starts = {centiseconds(entry.start): index for index, entry in enumerate(new) if not entry.note}
    cuts = [(0, 0)]
    for index, entry in enumerate(old):
        same = -1 if entry.note else starts.get(centiseconds(entry.start), -1)
        if same > cuts[-1][1] or (same == 0 and len(cuts) == 1):
            cuts.append((index, same))
    for (first, start), (last, end) in pairwise([*cuts, (len(old), len(new))]):
        if first < last or start < end:
            yield Change(offset + first, offset + last, new[start:end])


def pairs(old: Sequence[Entry], new: Sequence[Entry]) -> Iterator[tuple[int, int]]:
    """The indexes of entries with the same text. Of several, the one at the same time is taken."""
    before, after = ([(e.note, e.text, int(e.start)) for e in own] for own in (old, new))
    for tag, first, last, start, end in SequenceMatcher(None, before, after, False).get_opcodes():
        if tag == "equal":
            yield from zip(range(first, last), range(start, end), strict=True)
            continue
        was, now = ([(e.note, e.text) for e in own] for own in (old[first:last], new[start:end]))
        for a, b, size in SequenceMatcher(None, was, now, False).get_matching_blocks():
            yield from ((first + a + step, start + b + step) for step in range(size))


def differences[Item: Hashable](old: Sequence[Item], new: Sequence[Item]) -> list[Change[Item]]:
    found = SequenceMatcher(None, old, new, len(new) > _MOST_TOKENS).get_opcodes()
    return [Change(a, b, new[start:end]) for tag, a, b, start, end in found if tag != "equal"]


def _overlaps[Item](one: Change[Item], later: Change[Item]) -> bool:
    """An added turn counts with a change beside it, which may hold the same turn."""
    is_added = one.first == one.last or later.first == later.last
    return later.first < one.last + is_added


def _touches[Item](one: Change[Item], later: Change[Item]) -> bool:
    return later.first <= one.last


def _stretches[Item](
    base: Sequence[Item],
    mine: list[Change[Item]],
    theirs: list[Change[Item]],
    meets: Callable[[Change[Item], Change[Item]], bool],
) -> Iterator[tuple[list[Item], list[Item], list[Item]]]:
    """All of `base` in stretches, each with what the two sides made of it."""
    groups: list[tuple[list[Change[Item]], list[Change[Item]]]] = []
    sided = [(change, side) for side, own in enumerate((mine, theirs)) for change in own]
    for change, side in sorted(sided, key=lambda pair: pair[0][:2]):
        if not (groups and any(meets(own[-1], change) for own in groups[-1] if own)):
            groups.append(([], []))
        groups[-1][side].append(change)

    def applied(own: list[Change[Item]], first: int, last: int) -> list[Item]:
        items: list[Item] = []
        for change in own:
            items += [*base[first : change.first], *change.new]
            first = change.last
        return [*items, *base[first:last]]

    done = 0
    for own, other in groups:
        first, last = min(c.first for c in own + other), max(c.last for c in own + other)
        yield (list(base[done:first]),) * 3
        yield list(base[first:last]), applied(own, first, last), applied(other, first, last)
        done = last
    yield (list(base[done:]),) * 3


def _by_word(old: list[Entry], mine: list[Entry], theirs: list[Entry]) -> list[Entry] | None:
    """None if the changes touch, or if both sides added or removed turns."""
    base, own, other = map(_tokens, (old, mine, theirs))
    if len(old) not in (len(mine), len(theirs)) or len(base) > _MOST_TOKENS:
        return None
    entries: list[Entry] = []
    for was, a, b in _stretches(base, differences(base, own), differences(base, other), _touches):
        if was != a != b != was:
            return None
        for token in b if a == was else a:
            if isinstance(token, Entry):
                entries.append(token)
            elif entries:
                entries[-1] = replace(entries[-1], text=entries[-1].text + token)
    return [replace(entry, text=entry.text.strip()) for entry in entries if entry.text.strip()]


def _tokens(entries: list[Entry]) -> list[Entry | str]:
    """Each entry without its text, then its words. The empty string keeps the two from touching."""
    tokens: list[Entry | str] = []
    for entry in entries:
        tokens += [replace(entry, text=""), "", *TOKEN.findall(f" {entry.text}")]
    return tokens
