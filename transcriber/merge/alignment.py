"""Give edited text the times of the words that were recognised. Pure.

Turns that still begin as they did cut the text into short stretches, and each stretch is compared
with the recognised words between the same cuts. So the time taken is linear in the length.
"""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import Match, SequenceMatcher
from functools import cache
from itertools import accumulate, pairwise, takewhile

from transcriber.transcript import TOKEN, Turn, Word

_PUNCTUATION = re.compile(r"[\W_]+")
_UP_TO_COLON = re.compile("[^:：]*[:：]|.+")
_SURE_RUN = 3  # tokens in a row that do not match by chance
_MOST_SKIPPED = 3  # tokens
_LONGEST_STRETCH = 1000  # tokens compared at once; the comparison is quadratic
_REACH = 300  # tokens searched for text that was moved to another turn
_LEAST_MATCHED = 1 / 3  # of a passage's tokens; below it, the matches are taken for chance
_ROUNDING = 0.02  # seconds between a stamp and the time that it was printed from
_PACE, _SHORTEST = 0.3, 0.01  # seconds for a typed word: where there is room, and where not
_SLOW_PACE = 0.5  # without any word times, a turn lasts to the next stamp if it is no slower


@dataclass(frozen=True)
class Passage:
    """A paragraph as it now stands, with the times of its stamp if it has one."""

    text: str
    start: float | None = None
    end: float | None = None


@dataclass(frozen=True)
class Aligned:
    """A passage's words, and for each the recognised word that it is, or None if it was typed."""

    words: list[Word]
    originals: list[Word | None]

    def ending_with(self, ending: str) -> Aligned:
        """The last words, which have this text. A word that has to be cut counts as typed."""
        left, rest = len(ending), Aligned([], [])
        for word, original in zip(self.words[::-1], self.originals[::-1], strict=True):
            if left > 0:
                is_whole = len(word.text.lstrip()) <= left
                rest.words.append(word if is_whole else replace(word, text=f" {word.text[-left:]}"))
                rest.originals.append(original if is_whole else None)
            left -= len(word.text)
        return Aligned(rest.words[::-1], rest.originals[::-1])


@dataclass
class _Tokens:
    """A passage in the course of alignment."""

    passage: Passage
    texts: list[str]
    keys: list[str]
    matches: list[int | None]  # positions of recognised tokens


def align(passages: Sequence[Passage], recognized: Sequence[Turn]) -> list[Aligned]:
    """Unchanged words keep their times. Others take those of the words that they replace."""
    aligner = _Aligner(recognized)
    texts = [TOKEN.findall(passage.text) for passage in passages]
    tokens = [
        _Tokens(passage, own, list(map(_key, own)), [None] * len(own))
        for passage, own in zip(passages, texts, strict=True)
    ]
    aligner.match_stretches([one for one in tokens if one.passage.start is not None])
    aligner.match_moved(tokens)
    return aligner.time(tokens)


def unaligned(passages: Sequence[Passage]) -> list[Aligned]:
    """Far quicker than `align`: all text is at its stamp, and is cut only where a label may end."""
    results, time = [], 0.0
    for passage in passages:
        time = time if passage.start is None else passage.start
        words = [Word(text, time, time) for text in _UP_TO_COLON.findall(passage.text.rstrip())]
        results.append(Aligned(words, [None] * len(words)))
    return results


def phrase_finder(recognized: Sequence[Turn]) -> Callable[[str], bool]:
    """A test for whether a text begins with words that were recognised in a row."""

    def keys(text: str) -> list[str]:
        return [_key(token) for token in TOKEN.findall(text) if not _PUNCTUATION.fullmatch(token)]

    @cache
    def spoken() -> str:
        return f" {' '.join(key for turn in recognized for key in keys(turn.text))} "

    return lambda text: f" {' '.join(keys(text)[:_SURE_RUN])} " in spoken()


def _key(token: str) -> str:
    return _PUNCTUATION.sub("", token.casefold()).replace("ё", "е") or token.strip()


def _unmatched_runs(matches: Sequence[int | None]) -> list[tuple[int, int]]:
    flags = [False, *(match is None for match in matches), False]
    edges = [index for index, (a, b) in enumerate(pairwise(flags)) if a != b]
    return list(zip(edges[::2], edges[1::2], strict=True))


def _neighbours(
    matches: Sequence[int | None], first: int, last: int
) -> tuple[int | None, int | None]:
    return matches[first - 1] if first else None, matches[last] if last < len(matches) else None


def _blocks(first: Sequence[str], second: Sequence[str]) -> list[Match]:
    """The matching runs, then an empty one at the end. Long input is matched by its rarer words."""
    is_long = len(second) > 2 * _LONGEST_STRETCH
    return SequenceMatcher(None, first, second, autojunk=is_long).get_matching_blocks()


def spread(texts: Sequence[str], start: float, end: float) -> list[Word]:
    """Words of equal length."""
    step = max(end - start, 0) / len(texts)
    starts = [start + index * step for index in range(len(texts))]
    return [
        Word(text, at, at + max(step, _SHORTEST)) for text, at in zip(texts, starts, strict=True)
    ]


class _Aligner:
    """Holds the recognised words, and which of them have been given out."""

    def __init__(self, recognized: Sequence[Turn]) -> None:
        turns = sorted((turn for turn in recognized if turn.words), key=lambda turn: turn.start)
        self.words = [word for turn in turns for word in turn.words]
        split = [TOKEN.findall(word.text) for word in self.words]
        self.keys = [_key(token) for own in split for token in own]
        self.word_of = [index for index, own in enumerate(split) for _ in own]
        self.token_of = [0, *accumulate(map(len, split))]
        self.turn_times = [turn.start for turn in turns]
        self.turn_firsts = [0, *accumulate(len(turn.words) for turn in turns)]  # indexes of words
        self.used: set[int] = set()  # positions of tokens

    def match_stretches(self, stamped: list[_Tokens]) -> None:
        stretch: list[_Tokens] = []
        first, length = -1, 0
        for tokens in sorted(stamped, key=lambda one: one.passage.start or 0):
            start = tokens.passage.start or 0
            cut = self._anchor(tokens.keys, start, after=first)
            if cut is None and length > _LONGEST_STRETCH:
                cut = max(first, self.token_of[self._word_at(start)])
            if cut is not None:
                self._match(stretch, max(first, 0), cut)
                stretch, first, length = [], cut, 0
            stretch.append(tokens)
            length += len(tokens.keys)
        self._match(stretch, max(first, 0), len(self.keys))

    def _anchor(self, keys: list[str], start: float, after: int) -> int | None:
        """The position of a recognised turn that begins in this second, with these words."""
        low, high = (bisect_left(self.turn_times, start + by) for by in (-_ROUNDING, 1 + _ROUNDING))
        # Its first words may have been edited, or a label typed in front of them.
        openings = [keys[skip : skip + _SURE_RUN] for skip in range(_MOST_SKIPPED + 1)]
        firsts = [self.token_of[self.turn_firsts[turn]] for turn in range(low, high)]
        firsts = [first for first in firsts if first > after]
        sure = [first for first in firsts if self.keys[first : first + _SURE_RUN] in openings]
        likely = [first for first in firsts if self.keys[first : first + 1] == keys[:1]]
        return next(iter(likely or sure), None)

    def _word_at(self, time: float) -> int:
        """The first word from this time on. Times run forwards only within a turn."""
        turn = bisect_left(self.turn_times, time - _ROUNDING)
        first, last = self.turn_firsts[max(turn - 1, 0)], self.turn_firsts[turn]
        return bisect_left(self.words, time - _ROUNDING, first, last, key=lambda word: word.start)

    def _match(self, stretch: list[_Tokens], first: int, last: int) -> None:
        keys = [key for tokens in stretch for key in tokens.keys]
        matches: list[int | None] = [None] * len(keys)
        shift = 0
        for (a, b, size), following in pairwise(_blocks(keys, self.keys[first:last])):
            # A short run counts only if it is in step with a run beside it.
            if size >= _SURE_RUN or any(
                abs(b - a - other) <= _SURE_RUN for other in (shift, following.b - following.a)
            ):
                matches[a : a + size] = range(first + b, first + b + size)
                shift = b - a
        offsets = accumulate((len(tokens.keys) for tokens in stretch), initial=0)
        for tokens, (start, end) in zip(stretch, pairwise(offsets), strict=True):
            found = [match for match in matches[start:end] if match is not None]
            if len(found) >= _LEAST_MATCHED * (end - start):
                tokens.matches = matches[start:end]
                self.used.update(found)

    def match_moved(self, passages: list[_Tokens]) -> None:
        """Find what is left among the recognised words that are left, nearby."""
        previous = -1  # where the passage before ends
        for tokens in passages:
            if tokens.passage.start is not None:
                previous = self.token_of[self._word_at(tokens.passage.start)] - 1
            for first, last in _unmatched_runs(tokens.matches):
                self._match_run(tokens, first, last, previous)
            previous = max((m for m in tokens.matches if m is not None), default=previous)

    def _match_run(self, tokens: _Tokens, first: int, last: int, previous: int) -> None:
        left, right = _neighbours(tokens.matches, first, last)
        reach = _REACH + last - first
        low = left + 1 if left is not None else (previous if right is None else right) - reach
        high = right if right is not None else (previous if left is None else left) + reach
        free = [p for p in range(max(low, 0), min(high, len(self.keys))) if p not in self.used]
        expected = (previous if left is None else left) + 1  # for the run's first token
        for a, b, size in _blocks(tokens.keys[first:last], [self.keys[p] for p in free])[:-1]:
            found = free[b : b + size]
            if size >= _SURE_RUN or 0 <= found[0] - expected <= a or found[-1] + 1 == right:
                tokens.matches[first + a : first + a + size] = found
                self.used.update(found)
                expected = found[0] - a

    def time(self, passages: list[_Tokens]) -> list[Aligned]:
        taken = {self.word_of[position] for position in self.used}
        stamps = sorted(one.passage.start for one in passages if one.passage.start is not None)
        results: list[Aligned] = []
        previous_end = 0.0
        for tokens in passages:
            texts, indexes = self._join_tokens(tokens)
            start = previous_end if tokens.passage.start is None else tokens.passage.start
            next_stamp = (
                stamps[at] if (at := bisect_right(stamps, start)) < len(stamps) else math.inf
            )
            originals = [None if index is None else self.words[index] for index in indexes]
            words = [
                Word(text, 0, 0)
                if old is None
                else Word(text, old.start, old.end, old.log_probability)
                for text, old in zip(texts, originals, strict=True)
            ]
            for first, last in _unmatched_runs(indexes):
                left, right = _neighbours(indexes, first, last)
                if left is None and right is None:
                    words = self._time_passage(texts, tokens.passage, start, next_stamp, taken)
                else:
                    words[first:last] = self._time_run(texts[first:last], left, right, taken)
            results.append(Aligned(words, originals))
            if words and (tokens.passage.start is not None or any(originals)):
                previous_end = words[-1].end
        return results

    def _join_tokens(self, tokens: _Tokens) -> tuple[list[str], list[int | None]]:
        """The passage's words, and the index of the recognised word that each is."""
        texts: list[str] = []
        indexes: list[int | None] = []
        latest = -1
        for text, match in zip(tokens.texts, tokens.matches, strict=True):
            index = None if match is None else self.word_of[match]
            if texts and (
                index == indexes[-1] if index is not None else _PUNCTUATION.fullmatch(text)
            ):
                texts[-1] += text
                continue
            texts.append(text)
            indexes.append(None if index == latest else index)
            latest = latest if index is None else index
        return texts, indexes

    def _free(self, first: int, step: int, beside: int, taken: set[int]) -> list[int]:
        """Words that no text has, from `first` on in one direction, in the turn of `beside`."""
        turn = bisect_right(self.turn_firsts, beside)
        if turn == len(self.turn_firsts):
            return []
        last = self.turn_firsts[turn] if step > 0 else self.turn_firsts[turn - 1] - 1
        return list(takewhile(lambda index: index not in taken, range(first, last, step)))

    def _take(self, texts: list[str], indexes: list[int], taken: set[int]) -> list[Word]:
        taken.update(indexes)
        old = [self.words[index] for index in indexes]
        if len(old) != len(texts):
            return spread(texts, old[0].start, old[-1].end)
        return [Word(text, word.start, word.end) for text, word in zip(texts, old, strict=True)]

    def _time_passage(
        self, texts: list[str], passage: Passage, start: float, next_stamp: float, taken: set[int]
    ) -> list[Word]:
        """None of it was recognised: it was rewritten, or typed into a gap."""
        if passage.start is not None:
            first, limit = self._word_at(start), passage.end or next_stamp
            free = [i for i in self._free(first, 1, first, taken) if self.words[i].start < limit]
            if free and self.words[first].start < start + 1:
                return self._take(texts, free, taken)
        pace = _PACE if self.words else _SLOW_PACE
        return spread(texts, start, passage.end or min(next_stamp, start + pace * len(texts)))

    def _time_run(
        self, texts: list[str], left: int | None, right: int | None, taken: set[int]
    ) -> list[Word]:
        """Typed words after the recognised word `left`, before `right`, or both."""
        count = len(texts)
        anchor, step = (left, 1) if left is not None else (right or 0, -1)
        if free := self._free(anchor + step, step, anchor, taken):
            # If many more words than these are gone, most of them were deleted, not replaced.
            nearest = free if len(free) <= 2 * count + 1 else free[:count]
            return self._take(texts, sorted(nearest), taken)
        # Inserted words fill the pause. Without one they overlap the word before, which stays put.
        word = self.words[anchor]
        if left is None:
            pause = word.start - (self.words[anchor - 1].end if anchor else 0)
            length = min(max(pause, _SHORTEST * count), _PACE * count)
            return spread(texts, max(word.start - length, 0), word.start)
        following = anchor + 1 if right is None else right
        pause = self.words[following].start - word.end if following < len(self.words) else math.inf
        end = word.end + min(max(pause, 0), _PACE * count)
        return spread(texts, max(min(word.end, end - _SHORTEST * count), word.start), end)
