"""The word contract: whole words, in order, each of positive length, on the recording's time."""

import re
from collections.abc import Iterable
from dataclasses import replace

from transcriber.transcript import UNSPACED, Word

SHORTEST = 0.01  # seconds
_LONGEST, _LONGEST_DIGIT = 2.0, 1.0  # seconds of a word, and more for each of its digits
_STARTS_WORD = re.compile(rf"\s|(?=\w)[{UNSPACED}]")
_OPENING = "\"'“„«¿¡([{「『—–-$#"


def assemble(tokens: Iterable[Word]) -> list[Word]:
    """Join tokens into words. Punctuation stays with its word, and adds no time to it."""
    words: list[Word] = []
    waiting: list[Word] = []  # spaces and opening marks, for the word that follows
    for token in tokens:
        spoken = any(character.isalnum() for character in token.text)
        new = bool(waiting or not words or _STARTS_WORD.match(token.text))
        if new and spoken:
            text = "".join(part.text for part in (*waiting, token))
            words.append(replace(token, text=text))
            waiting = []
        elif new and (waiting or not words or not token.text.strip().strip(_OPENING)):
            waiting.append(token)
        else:
            last = words[-1]
            words[-1] = replace(last, text=last.text + token.text)
            if spoken:
                score = last.log_probability + token.log_probability
                words[-1] = replace(words[-1], end=token.end, log_probability=score)
    if words:
        first, rest = words[0], "".join(part.text for part in waiting).rstrip()
        if not _STARTS_WORD.match(first.text):  # or it would run on from the clip before
            words[0] = replace(first, text=f" {first.text}")
        words[-1] = replace(words[-1], text=words[-1].text + rest)
    return words


def digits(word: Word) -> int:
    return sum(map(str.isdigit, word.text))


def repair(words: list[Word], start: float, end: float) -> list[Word]:
    """Make times run forwards within `start` to `end`, moving them as little as possible."""
    shortest = min(SHORTEST, (end - start) / (len(words) + 1))
    repaired: list[Word] = []
    floor = start
    for index, word in enumerate(words):
        remaining = len(words) - index - 1
        ceiling = end - remaining * shortest
        begins = min(max(word.start, floor), ceiling - shortest)
        previous = floor  # rounding can put `begins` a hair before it
        next_start = words[index + 1].start if remaining else end
        longest = _LONGEST + _LONGEST_DIGIT * digits(word)
        floor = max(min(word.end, next_start, begins + longest, ceiling), begins + shortest)
        repaired.append(Word(word.text, max(begins, previous), floor, word.log_probability))
    return repaired


def spread(text: str, seconds: float) -> list[Word]:
    """Guess times from letter counts, for a model that gives none."""
    pace = seconds / max(len(text), 1)
    return [Word(m[0], m.start() * pace, m.end() * pace) for m in re.finditer(r"\s*\S+", text)]
