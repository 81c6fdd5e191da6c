"""What the reader of a transcript sees: wrong speakers, the count, and changes in mid-sentence."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.scoring import reference_spans
from transcriber.diarization.arrays import Floats
from transcriber.merge.sentences import ends_sentence
from transcriber.transcript import UNKNOWN_SPEAKER, Turn

_TOLERANCE = 0.1  # seconds around a word's middle
_INTERRUPTION = 1.0  # seconds; a change this near an overlap is an interruption
_PAUSE = 0.3  # seconds between two words that a listener hears as a break


def right_counts(recording: Path) -> range:
    """From the number of voices with 3 s of speech to the number of all voices."""
    seconds: dict[str, float] = defaultdict(float)
    for start, end, name in reference_spans(recording):
        seconds[name] += end - start
    return range(sum(total >= 3 for total in seconds.values()), len(seconds) + 1)


def count_errors(recording: Path, turns: Sequence[Turn]) -> Counter[str]:
    """Counts that can be summed over recordings."""
    voices = len({turn.speaker for turn in turns} - {UNKNOWN_SPEAKER})
    counts = Counter(files=1, right_count=int(voices in right_counts(recording)))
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
    overlaps = [
        (max(a[0], b[0]), min(a[1], b[1]))
        for a, b in combinations(reference_spans(recording), 2)
        if a[2] != b[2] and max(a[0], b[0]) < min(a[1], b[1])
    ]
    counts: Counter[str] = Counter()
    for before, after in pairwise(turns):
        interrupted = any(a - _INTERRUPTION < after.start < b + _INTERRUPTION for a, b in overlaps)
        if before.speaker != after.speaker and not interrupted:
            inside = not ends_sentence(before.words[-1], after.words[0])
            unbroken = inside and after.start - before.end < _PAUSE
            counts.update(changes=1, inside_sentence=inside, inside_phrase=unbroken)
    return counts
