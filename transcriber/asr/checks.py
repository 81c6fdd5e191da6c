"""Compare a clip's words with its speech, to find text that is missing, loops or is invented."""

import re
from math import inf

from transcriber.asr.clips import Clip
from transcriber.asr.detection import Span
from transcriber.asr.words import digits
from transcriber.transcript import Word

SHORTEST_HOLE = 2.0  # seconds of speech without words that get a warning
_WORD_SLACK = 0.15  # seconds by which a word's sound may pass its times
_NUMBER_SLACK = 1.2  # the same for a number, whose "thousand dollars" is written as "$" and ",000"
_SLOWEST_WORD, _SLOWEST_LETTER = 0.5, 0.1  # seconds; Whisper's words can swallow skipped speech
_LONGEST_PHRASE = 20  # words
_FASTEST_WORD = 0.12  # seconds, kept up over a whole run of repeats
_SHORTEST_BURST, _BURST_RATE = 4, 12  # words, and words in a second; quick talk reaches 9
_SURE = -0.5  # log probability of a sentence
_LETTER_LOOP = re.compile(r"(\D{1,4}?)\1{9}")


def is_letter_loop(word: Word) -> bool:
    """Whether a word is a few letters over and over, as Whisper writes for some music."""
    return bool(_LETTER_LOOP.search(word.text))


def gaps(clip: Clip, words: list[Word], shortest: float) -> list[Span]:
    """The times between words that hold `shortest` seconds of speech or more."""
    starts = [0, *map(_latest_end, words)]
    ends = [*(word.start - _WORD_SLACK for word in words), inf]
    return [
        (start, end)
        for start, end in zip(starts, ends, strict=True)
        if end - start >= shortest and clip.between(start, end).speech_seconds >= shortest
    ]


def _latest_end(word: Word) -> float:
    if digits(word):
        return word.end + _NUMBER_SLACK
    slowest = _SLOWEST_WORD + _SLOWEST_LETTER * len(word.text)
    return min(word.end, word.start + slowest) + _WORD_SLACK


def is_burst(clip: Clip, words: list[Word]) -> bool:
    """Whether a sentence has more words than anyone says in so little speech.

    The detector can miss most of a real one, but the model is then sure of it.
    """
    is_sure = sum(word.log_probability for word in words) > _SURE
    return len(words) >= max(_SHORTEST_BURST, _BURST_RATE * clip.speech_seconds) and not is_sure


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
