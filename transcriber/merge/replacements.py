"""Fix whole words and phrases that an engine keeps getting wrong. Times stay. Pure."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise

from transcriber.merge.turns import LONGEST_PAUSE
from transcriber.transcript import UNSPACED, Word

_LETTER = rf"[^\W{UNSPACED}]"


def replace_phrases(words: Sequence[Word], table: Mapping[str, str]) -> list[Word]:
    """Case is ignored, the longest phrase wins, and replacements are not replaced again."""
    if not table:
        return list(words)
    phrases = sorted(table, key=len, reverse=True)
    choices = "|".join("(" + r"\s+".join(map(re.escape, old.split())) + ")" for old in phrases)
    whole = rf"(?<!{_LETTER})(?<!{_LETTER}['’-])(?:{choices})(?!['’-]?{_LETTER})"
    text = "".join(word.text for word in words)
    offsets = [0, *accumulate(len(word.text) for word in words)]
    result: list[Word] = []
    done = 0
    for match in re.finditer(whole, text, re.IGNORECASE):
        first, last = (bisect_right(offsets, at) - 1 for at in (match.start(), match.end() - 1))
        old = words[first : last + 1]
        if first < done or any(b.start - a.end >= LONGEST_PAUSE for a, b in pairwise(old)):
            continue
        before, after = text[offsets[first] : match.start()], text[match.end() : offsets[last + 1]]
        new = table[phrases[(match.lastindex or 1) - 1]].strip()
        result += [*words[done:first], *_retime(before + new + after if new else "", old)]
        done = last + 1
    return [*result, *words[done:]]


def _retime(text: str, old: Sequence[Word]) -> list[Word]:
    parts = re.findall(r"\s*\S+", text)
    if len(parts) == len(old):
        return [Word(part, word.start, word.end) for part, word in zip(parts, old, strict=True)]
    start, end = old[0].start, old[-1].end
    times = [start + (end - start) * index / len(parts) for index in range(len(parts))]
    return list(map(Word, parts, times, [*times[1:], end]))
