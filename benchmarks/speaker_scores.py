"""What the reader of a transcript sees: wrong speakers, the count, and changes in mid-sentence."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.scoring import reference_spans
from benchmarks.voices import Half
from transcriber.diarization.arrays import Floats
from transcriber.sentences import ends_sentence
from transcriber.transcript import UNKNOWN_SPEAKER, Turn, Word, speaker_counts

_TOLERANCE = 0.1  # seconds around a word's middle
_INTERRUPTION = 1.0  # seconds; a change this near an overlap is an interruption
_TALK: dict[Half, str] = {
    "tuning": "de_dialogue1 de_room en_townhall en_earnings en_news en_pair ru_caller yue_radio",
    "test": "de_dialogue2 de_two_microphones en_interview en_sales_call en_booking_call "
    "ru_stream yue_talk",
}


def talk_half(corpus: Path, half: Half) -> list[Path]:
    return [corpus / "talk" / f"{stem}.opus" for stem in _TALK[half].split()]


def right_counts(recording: Path) -> range:
    """From the number of voices with 3 s of speech to the number of all voices."""
    if (stated := recording.with_suffix(".speakers")).exists():
        return speaker_counts(int(stated.read_text()))
    seconds: dict[str, float] = defaultdict(float)
    for start, end, name in reference_spans(recording):
        seconds[name] += end - start
    return range(sum(total >= 3 for total in seconds.values()), len(seconds) + 1)


def count_errors(recording: Path, turns: Sequence[Turn]) -> Counter[str]:
    """Counts that can be summed over recordings."""
    voices = len({turn.speaker for turn in turns} - {UNKNOWN_SPEAKER})
    counts = Counter(files=1, right_count=int(voices in right_counts(recording)))
    if recording.with_suffix(".speakers").exists():  # it has no times
        return counts
    return counts + _wrong_words(recording, turns) + _changes(recording, turns)


def _wrong_words(recording: Path, turns: Sequence[Turn]) -> Counter[str]:
    spans = reference_spans(recording)
    starts, ends, names = map(np.array, zip(*spans, strict=True))
    people = names[:, None] == np.unique(names)
    matches: dict[str | None, Floats] = defaultdict(lambda: np.zeros(people.shape[1]))
    words = 0
    for turn in turns:
        for word in turn.words:
            middle = (word.start + word.end) / 2
            speaking = people[(starts - _TOLERANCE <= middle) & (middle <= ends + _TOLERANCE)]
            words += bool(len(speaking))
            matches[turn.speaker] += speaking.any(axis=0) * (turn.speaker != UNKNOWN_SPEAKER)
    shared = np.array([*matches.values()]).reshape(-1, people.shape[1])
    right = int(shared[linear_sum_assignment(shared, maximize=True)].sum())
    return Counter(words=words, wrong_words=words - right)


def _changes(recording: Path, turns: Sequence[Turn]) -> Counter[str]:
    """Changes of speaker where nobody is interrupted.

    One with no sentence end is `unpunctuated`. If the speaker does change between those two words,
    the turn was cut short or the recogniser left out the stop. Otherwise it is `inside_sentence`.
    """
    spans = reference_spans(recording)

    def nearest(word: Word) -> str:
        middle = (word.start + word.end) / 2
        return min(spans, key=lambda span: max(span[0] - middle, middle - span[1]))[2]

    overlaps = [
        (max(a[0], b[0]), min(a[1], b[1]))
        for a, b in combinations(spans, 2)
        if a[2] != b[2] and max(a[0], b[0]) < min(a[1], b[1])
    ]
    counts: Counter[str] = Counter()
    for before, after in pairwise(turns):
        interrupted = any(a - _INTERRUPTION < after.start < b + _INTERRUPTION for a, b in overlaps)
        if before.speaker != after.speaker and not interrupted:
            last, first = before.words[-1], after.words[0]
            unpunctuated = not ends_sentence(last, first)
            inside = unpunctuated and nearest(last) == nearest(first)
            counts.update(changes=1, unpunctuated=unpunctuated, inside_sentence=inside)
    return counts
