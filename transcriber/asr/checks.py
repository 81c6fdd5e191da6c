"""Compare a clip's words with its speech, to find text that is missing or loops."""

import itertools
import re

from transcriber.asr.clips import Clip
from transcriber.asr.detection import Span
from transcriber.transcript import Word

_SHORTEST_HOLE = 2.0  # seconds of speech in which no word starts
_LONGEST_PHRASE = 20  # words
_FASTEST_WORD = 0.12  # seconds, kept up over a whole run of repeats
_LETTER_LOOP = re.compile(r"(\D{1,4}?)\1{9}")


def is_letter_loop(word: Word) -> bool:
    """Whether a word is a few letters over and over, as Whisper writes for some music."""
    return bool(_LETTER_LOOP.search(word.text))


def holes(clip: Clip, words: list[Word]) -> list[Span]:
    """Stretches of speech that got no words."""
    marks = [clip.span[0], *(word.start + 0.3 for word in words), clip.span[1]]
    found = []
    for start, end in itertools.pairwise(marks):
        if end - start < _SHORTEST_HOLE:
            continue
        if (gap := clip.between(start, end)).speech_seconds >= _SHORTEST_HOLE:
            found.append(gap.span)
    return found


def loops(words: list[Word]) -> list[tuple[int, int, int]]:
    """The first word, end and period of each phrase repeated more than people repeat one."""
    keys = [word.letters for word in words]
    found, first = [], 0
    while first < len(keys):
        for period in range(1, _LONGEST_PHRASE + 1):
            end = first + period
            while end < len(keys) and keys[end] == keys[end - period]:
                end += 1
            if end <= len(keys) and _is_loop(words[first:end], period):
                found.append((first, end, period))
                first = end - 1
                break
        first += 1
    return found


def _is_loop(run: list[Word], period: int) -> bool:
    if len(run) < max(8, 2 * period):
        return False
    return len(run) >= max(16, 5 * period) or _too_fast(run[period:])


def _too_fast(words: list[Word]) -> bool:
    return sum(word.end - word.start < _FASTEST_WORD / 2 for word in words) > len(words) / 2


def without_repeats(words: list[Word]) -> list[Word]:
    """Drop the repeats of a loop that have no audio of their own. Spoken ones have, and stay."""
    repeats = {
        index
        for first, end, period in loops(words)
        for index in range(first + period, end)
        if _too_fast(words[index - (index - first) % period :][:period])
    }
    return [word for index, word in enumerate(words) if index not in repeats]
