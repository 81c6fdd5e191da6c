"""Speech that reached two channels, by bleed or through a mixed track, is written once."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TYPE_CHECKING

from transcriber.transcript import RATE, Word

if TYPE_CHECKING:
    from transcriber.audio import Samples

_TOLERANCE = 0.4  # seconds between the ends of one word's two copies
_LEAST_WORDS = 3  # in a shared run; two people do say "thank you" at once
_LONGEST_STEP = 3  # words: a run survives two that were recognised differently


def without_crosstalk(channels: Sequence[list[Word]], audio: Sequence[Samples]) -> list[list[Word]]:
    """Of a run of words that two channels share, the louder channel keeps its copy."""
    dropped: list[set[int]] = [set() for _ in channels]
    for a, b in combinations(range(len(channels)), 2):
        for run in _shared_runs(channels[a], channels[b]):
            start, end = channels[a][run[0][0]].start, channels[a][run[-1][0]].end
            span = slice(round(start * RATE), round(end * RATE) + 1)
            first, second = (abs(audio[c][span]).mean(dtype="float32") for c in (a, b))
            side = int(first >= second)
            dropped[(a, b)[side]].update(range(run[0][side], run[-1][side] + 1))
    return [
        [word for index, word in enumerate(words) if index not in gone]
        for words, gone in zip(channels, dropped, strict=True)
    ]


def _shared_runs(first: list[Word], second: list[Word]) -> Iterator[list[tuple[int, int]]]:
    ends = [word.end for word in second]
    runs: list[list[tuple[int, int]]] = []
    last = -_LONGEST_STEP - 1, -1
    for i, word in enumerate(first):
        low, high = (bisect_left(ends, word.end + by) for by in (-_TOLERANCE, _TOLERANCE))
        for j in range(max(low, last[1] + 1), high):
            if second[j].letters == word.letters:
                if max(i - last[0], j - last[1]) > _LONGEST_STEP:
                    runs.append([])
                runs[-1].append(last := (i, j))
                break
    return (run for run in runs if len(run) >= _LEAST_WORDS)
