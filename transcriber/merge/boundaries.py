"""Move changes of speaker to sentence ends and pauses.

Word times and the diarizer's edges are both uncertain, so a change often lands a word or two
from the true one. Viterbi decoding weighs each relabelled word against a change in mid-sentence.
"""

from collections.abc import Sequence
from itertools import groupby

from transcriber.sentences import ends_sentence, starts_small
from transcriber.transcript import Word

_MAX_SHIFT = 1.0  # seconds by which a change may move
# Costs are in seconds of relabelled speech. Chosen on the tuning half of the generated talks.
_CHANGE_COST = 1.0  # of a change between two words with no punctuation and no pause
_COMMA_DISCOUNT = 0.5  # of that cost, after a comma or a dash
_FULL_PAUSE = 0.5  # seconds of silence that make a change free, as a sentence end does
_WORD_COST = 0.1  # added to a relabelled word's length, which can be near 0


def move_changes(words: Sequence[Word], clusters: Sequence[int | None]) -> list[int | None]:
    """Each word's cluster after the moves. An unknown speaker stays unknown."""
    totals: dict[int | None, float] = {None: 0.0}
    pointers = []
    for index, choices in enumerate(_choices(words, clusters)):
        word, own = words[index], clusters[index]
        change = _change_cost(words[index - 1], word) if index else 0.0
        steps = {
            new: min(
                ((total + change * (old != new), old) for old, total in totals.items()),
                key=lambda step: step[0],
            )
            for new in choices
        }
        relabelling = _WORD_COST + word.end - word.start
        totals = {new: total + relabelling * (new != own) for new, (total, _) in steps.items()}
        pointers.append({new: old for new, (_, old) in steps.items()})
    path = [min(totals, key=totals.__getitem__)]
    for previous in reversed(pointers):
        path.append(previous[path[-1]])
    return path[-2::-1]


def _change_cost(before: Word, after: Word) -> float:
    if ends_sentence(before, after):
        return 0.0
    cost = _CHANGE_COST * max(0.0, 1 - (after.start - before.end) / _FULL_PAUSE)
    return cost * (_COMMA_DISCOUNT if before.text[-1] in ",;:-–—、，" else 1)


def _choices(words: Sequence[Word], clusters: Sequence[int | None]) -> list[list[int | None]]:
    """Each word's own cluster, and those of the runs beside its own that are near enough."""
    choices = [[cluster] for cluster in clusters]
    for cluster, group in groupby(range(len(words)), clusters.__getitem__):
        run = list(group)
        first, last = words[run[0]], words[run[-1]]
        if cluster is None or (len(run) <= 2 and ends_sentence(last) and not starts_small(first)):
            continue  # a short answer such as "Yes." keeps its speaker, even in mid-sentence
        before = clusters[run[0] - 1] if run[0] else None
        after = clusters[run[-1] + 1] if run[-1] + 1 < len(words) else None
        for index in run:
            if index in (0, len(words) - 1):
                continue  # a change moves between words, never off either end
            if before is not None and words[index].end - first.start <= _MAX_SHIFT:
                choices[index].append(before)
            if after is not None and last.end - words[index].start <= _MAX_SHIFT:
                choices[index].append(after)
    return choices
