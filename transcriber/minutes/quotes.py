"""Find a model's quotation in the transcript, and take the words, time and speaker from there."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from transcriber.sentences import ends_sentence
from transcriber.transcript import TOKEN, Turn, join

_FEWEST_WORDS = 3  # "Yes" is found anywhere, and supports nothing
_MOST_ADDED = 25  # words at each end, to make whole sentences


@dataclass(frozen=True)
class Quote:
    start: float
    speaker: str  # several, if it runs across turns; empty in a plain transcript
    text: str


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold())).replace("ё", "е")


class Quotations:
    """Case, spaces and punctuation may differ. The words and their order may not."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        self._words = [word for turn in turns for word in turn.words]
        self._turns = [turn for turn in turns for _ in turn.words]
        keys = [letters(word.text) for word in self._words]
        self._letters, self._offsets = "".join(keys), [0, *accumulate(map(len, keys))]
        self._edges = set(self._offsets)
        names = {turn.speaker for turn in turns if turn.speaker}
        self._labels = re.compile("|".join(f"{re.escape(name)}:" for name in names))

    def find(self, quote: str) -> Quote | None:
        quote = self._labels.sub("", quote)
        if len(TOKEN.findall(quote)) < _FEWEST_WORDS or not (wanted := letters(quote)):
            return None
        for found in re.finditer(f"(?={wanted})", self._letters):
            if {found.start(), end := found.start() + len(wanted)} <= self._edges:
                first = bisect_left(self._offsets, found.start() + 1) - 1
                return self._sentences(first, bisect_left(self._offsets, end))
        return None

    def _sentences(self, first: int, last: int) -> Quote:
        """Whole ones, so that "we ship" cannot hide the "I doubt that" before it."""
        lowest, highest = first - _MOST_ADDED, last + _MOST_ADDED
        while first > lowest and not self._is_boundary(first):
            first -= 1
        while last < highest and not self._is_boundary(last):
            last += 1
        turns, words = self._turns[first:last], self._words[first:last]
        speakers = dict.fromkeys(turn.speaker for turn in turns if turn.speaker)
        before, after = ("" if self._is_boundary(edge) else "…" for edge in (first, last))
        return Quote(words[0].start, ", ".join(speakers), before + join(words) + after)

    def _is_boundary(self, at: int) -> bool:
        words = self._words
        if at in (0, len(words)) or self._turns[at - 1] is not self._turns[at]:
            return True
        return ends_sentence(words[at - 1], words[at])
