"""SRT and WebVTT: each turn is cut into cues, and the cues are then given time to be read."""

import heapq
import html
import math
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from transcriber.render.text import clock, printable
from transcriber.sentences import ends_sentence
from transcriber.transcript import Transcript, Turn, Word, join, whole_words

WIDTH = 42  # columns of each of a cue's two lines; an East Asian character takes two
SHORTEST, LONGEST = 0.84, 7.0  # seconds of a cue
_EASY_RATE, _FASTEST_RATE = 17, 30  # columns read in a second
_PAUSE = 1.0  # seconds of silence that a cue should not span
_FLICKER = 0.2  # seconds between two cues, below which the first stays until the second

# The costs that cutting weighs. Each cue costs 1.
_AFTER_SENTENCE, _AFTER_CLAUSE, _AFTER_WORD = -1.5, 0.0, 2.0
# In most languages, the words that lean on the next one are the shortest: the, и, de, with.
_AFTER_SHORT_WORD = {1: 14.0, 2: 14.0, 3: 14.0, 4: 3.0}
_AFTER_LABEL, _LONE_WORD, _SPANNED_PAUSE = 20.0, 6.0, 5.0
_LACKING_SECOND = 5.0  # of a cue that is too brief
_UNEVEN_COLUMN = 0.1  # of the difference between two lines


@dataclass(frozen=True)
class _Cue:
    start: float
    end: float
    speaker: str | None
    text: str

    def times(self) -> str:
        return f"{clock(self.start, True, 3)} --> {clock(self.end, True, 3)}"


def srt(transcript: Transcript) -> str:
    return "".join(
        f"{number}\n{cue.times().replace('.', ',')}\n{cue.text}\n\n"
        for number, cue in enumerate(_cues(transcript, for_srt=True), 1)
    )


def vtt(transcript: Transcript) -> str:
    blocks = ["WEBVTT"]
    for cue in _cues(transcript, for_srt=False):
        voice = f"<v {html.escape(printable(cue.speaker), False)}>" if cue.speaker else ""
        blocks.append(f"{cue.times()}\n{voice}{html.escape(cue.text, False)}")
    return "\n\n".join(blocks) + "\n"


def _cues(transcript: Transcript, for_srt: bool) -> list[_Cue]:
    return _timed([cue for turn in transcript.turns for cue in _cut(turn, for_srt)])


def _columns(text: str) -> int:
    if text.isascii():
        return len(text)
    return len(text) + sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)


def _pieces(words: Sequence[Word], for_srt: bool) -> Iterator[Word]:
    """What a line may end after: whole words, or the parts of one that is longer than a line."""
    for word in whole_words(words):
        text = re.sub(r"\s+", " ", printable(word.text))
        if for_srt:  # it has no escapes: an invisible joiner keeps a tag from being one
            text = re.sub(r"<(?=\S)|\{|\\|--(?=>)", "\\g<0>\u2060", text)
        size = WIDTH if _columns(text) == len(text) else WIDTH // 2
        parts = re.findall(rf" ?\S{{1,{size}}}", text)
        step = (word.end - word.start) / max(len(parts), 1)
        for index, part in enumerate(parts):
            yield Word(part, word.start + index * step, word.start + (index + 1) * step)


def _break_cost(word: Word, following: Word) -> float:
    text = word.text.strip()
    if ends_sentence(word, following):
        return _AFTER_SENTENCE
    if unicodedata.category(text[-1])[0] == "P" and text[-1] != ".":
        return _AFTER_CLAUSE
    is_spaced = following.text[0] == " "
    return _AFTER_SHORT_WORD.get(len(text), _AFTER_WORD) if is_spaced else _AFTER_WORD


def _cut(turn: Turn, for_srt: bool) -> list[_Cue]:
    """The cheapest cuts, by dynamic programming. SRT has no field for a speaker, so it is text."""
    name = [Word(f"{turn.speaker}:", turn.start, turn.start)] if for_srt and turn.speaker else []
    label, words = list(_pieces(name, for_srt)), list(_pieces(turn.words, for_srt))
    if label and words:
        words[0] = replace(words[0], text=f" {words[0].text.lstrip()}")
    words, count = label + words, len(label) + len(words)
    # These are indexed by the place between two words.
    costs = [_AFTER_SENTENCE, *(_break_cost(*pair) for pair in pairwise(words)), _AFTER_SENTENCE]
    costs[1 : len(label) + 1] = [_AFTER_LABEL] * len(label)
    pauses = [0, 0, *accumulate(b.start - a.end >= _PAUSE for a, b in pairwise(words))]
    offsets = [0, *accumulate(_columns(word.text) for word in words)]
    reach = [
        bisect_right(offsets, at + WIDTH + word.text.startswith(" ")) - 1
        for at, word in zip(offsets, words, strict=False)
    ] + [count]  # where a line that begins here ends at the latest
    best, ends = [0.0] * (count + 1), [count] * count
    for first in reversed(range(count)):
        best[first], start = math.inf, words[first].start
        for last in range(first + 1, reach[reach[first]] + 1):
            if words[last - 1].end - start > LONGEST and last > first + 1:
                break
            room = (words[last].start if last < count else words[-1].end) - start
            cost = best[last] + 1 + costs[last] + _LACKING_SECOND * max(SHORTEST - room, 0)
            cost += _SPANNED_PAUSE * (pauses[last] - pauses[first + 1])
            if last - first == 1 and max(costs[first], costs[last]) > _AFTER_SENTENCE:
                cost += _LONE_WORD
            if cost < best[first]:
                best[first], ends[first] = cost, last

    def lines(first: int, last: int) -> str:
        if reach[first] >= last:
            return join(words[first:last])
        middle = min(
            (at for at in range(first + 1, reach[first] + 1) if reach[at] >= last),
            key=lambda at: (
                min(costs[at], _AFTER_WORD * 2)
                + _UNEVEN_COLUMN * abs(offsets[first] + offsets[last] - 2 * offsets[at])
                + _LONE_WORD * (at == last - 1)
            ),
        )
        return f"{join(words[first:middle])}\n{join(words[middle:last])}"

    cues, first = [], 0
    while first < count:
        last = ends[first]
        cues.append(_Cue(words[first].start, words[last - 1].end, turn.speaker, lines(first, last)))
        first = last
    return cues


def _timed(cues: list[_Cue]) -> list[_Cue]:
    """In the order given, each long enough to read, and as near to its speech as that allows."""
    least = [max(SHORTEST, _columns(cue.text) / _FASTEST_RATE) for cue in cues]
    wanted = [cue.start for cue in cues]
    for index, (cue, following) in enumerate(pairwise(cues)):  # borrow the silence before a cue
        earliest = max(cues[index - 1].end if index else 0, cue.start - SHORTEST)
        wanted[index] = min(cue.start, max(earliest, following.start - least[index]))
    # Less the time that the cues before it need, the starts must not fall: isotonic regression.
    # Absolute errors are summed, so a turn that was moved far takes no others along.
    needed = [0, *accumulate(least)]
    heap: list[float] = []
    ceilings = []
    for start, before in reversed(list(zip(wanted, needed, strict=False))):
        heapq.heappush(heap, start - before)
        heapq.heappushpop(heap, start - before)
        ceilings.append(heap[0])
    slacks = accumulate(reversed(ceilings), max, initial=0.0)
    starts = [round(a + b, 3) for a, b in zip(list(slacks)[1:], needed, strict=False)]
    timed = []
    for cue, start, limit in zip(cues, starts, [*starts[1:], math.inf], strict=False):
        end = max(cue.end, start + max(SHORTEST, _columns(cue.text) / _EASY_RATE))
        end = limit if limit - end < _FLICKER else end
        timed.append(replace(cue, start=start, end=round(min(end, start + LONGEST, limit), 3)))
    return timed
