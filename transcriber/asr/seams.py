"""Mend the seams between clips that were read apart.

A model ends a clip with a full stop, and may begin the next with a capital, wherever the cut fell.
Unless it is sure of both, the words on each side of the cut are read again together.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import pairwise

from transcriber.asr.clips import Clip, joined
from transcriber.asr.engines.base import Engine
from transcriber.asr.results import ClipResult, run_engine
from transcriber.asr.words import repair
from transcriber.merge.turns import LONGEST_PAUSE
from transcriber.sentences import capitalize, ends_sentence, keeps_its_dot, starts_small
from transcriber.transcript import Word

# Tuned values.
_SURE = -0.4  # log probability of the stop and of the next clip's first token together
_BEFORE, _AFTER = 0.9, 0.4  # seconds on each side of a cut in which the words read again start
_EDGE = 0.05  # seconds of audio outside those words
_UNBROKEN = 0.1  # seconds of pause under which the cut may be inside a word
_MOST_REREAD = 2  # words on each side of such a cut that the new reading may replace

_MARKS = re.compile(r"[^\w%$€£]*$")

Pair = tuple[list[Word], list[Word]]  # the words before a seam, and those after it


def mend_seams(
    channels: Sequence[Sequence[ClipResult]], reader: Engine | None
) -> list[list[ClipResult]]:
    """Each channel's results, in order. Only the text of `reader` is read again."""
    places = [pair for one in channels for pair in pairwise(r for r in one if r.words)]
    # A clip plays its stretches back to back, so the model never heard how long a pause was.
    seams = [(a, b) for a, b in places if a.raw is not b.raw or _is_long_pause(a.words, b.words)]
    doubtful = [(a, b) for a, b in seams if a.engine is b.engine is reader and _is_doubtful(a, b)]
    requests = [(_bridge(left, right), left.language) for left, right in doubtful]
    readings = run_engine(reader, requests, "joining sentences") if reader else []
    bridges = {left: one.words for (left, _), one in zip(doubtful, readings, strict=True)}
    words = {result: result.words for results in channels for result in results}
    for left, right in seams:
        pair = words[left], words[right]
        spliced = _spliced(pair, bridges.get(left, []), _pause(left, right) < _UNBROKEN)
        words[left], words[right] = spliced or _agreeing(pair, right.language)
    return [[replace(result, words=words[result]) for result in results] for results in channels]


def _pause(left: ClipResult, right: ClipResult) -> float:
    return right.clip.span[0] - left.clip.span[1]


def _is_long_pause(left: list[Word], right: list[Word]) -> bool:
    """Whether a new paragraph starts here."""
    return right[0].start - left[-1].end >= LONGEST_PAUSE


def _is_doubtful(left: ClipResult, right: ClipResult) -> bool:
    last, first = left.words[-1], right.words[0]
    if left.language != right.language or _is_long_pause(left.words, right.words):
        return False
    if _pause(left, right) < _UNBROKEN:
        return True
    if starts_small(first) or not ends_sentence(last):  # a small letter shows that it goes on
        return not starts_small(first)
    return left.raw.tokens[-1].log_probability + right.raw.tokens[0].log_probability < _SURE


def _bridge(left: ClipResult, right: ClipResult) -> Clip:
    start = next(w.start for w in left.words if w.start >= left.words[-1].start - _BEFORE)
    end = [w.end for w in right.words if w.start <= right.words[0].start + _AFTER][-1]
    return joined([left.clip, right.clip]).between(start - _EDGE, end + _EDGE)


def _spliced(pair: Pair, bridge: list[Word], is_unbroken: bool) -> Pair | None:
    """Take the bridge's text between the nearest words on each side that it shares, if any."""
    left, right = pair
    reach = _MOST_REREAD + 1 if is_unbroken else 1
    tail, head = left[-reach:], right[:reach]
    old, new = ([word.letters for word in words] for words in (tail + head, bridge))
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    shared = [(i + n, j + n) for i, j, size in blocks for n in range(size)]
    before = [(i, j) for i, j in shared if i < len(tail)]
    after = [(i - len(tail), j) for i, j in shared if i >= len(tail)]
    if not before or not after:
        return None
    (last, start), (first, end) = before[-1], after[0]
    closing = replace(tail[last], text=_with_marks_of(bridge[start].text, tail[last].text))
    opening = replace(head[first], text=_with_marks_of(head[first].text, bridge[end].text))
    between = bridge[start + 1 : end] if is_unbroken else []
    kept = [*left[: -len(tail)], *tail[:last], closing, *between]
    words = repair([*kept, opening, *right[first + 1 :]], left[0].start, right[-1].end)
    return words[: len(kept)], words[len(kept) :]


def _with_marks_of(source: str, text: str) -> str:
    return _MARKS.sub("", text) + source[len(_MARKS.sub("", source)) :]


def _agreeing(pair: Pair, language: str | None) -> Pair:
    """With no new reading to go by, make the mark and the next letter agree."""
    left, right = pair
    last, first = left[-1], right[0]
    if _is_long_pause(left, right) and last.text.endswith(","):
        last = replace(last, text=f"{last.text[:-1]}.")
    elif keeps_its_dot(last):
        return pair
    if ends_sentence(last) and starts_small(first):
        if last.text.endswith(".") and not _is_long_pause(left, right):
            last = replace(last, text=last.text[:-1])  # the small letter is right more often
        else:
            first = replace(first, text=capitalize(first.text, language))
    return [*left[:-1], last], [first, *right[1:]]
