"""Settle each word's speaker, from the timeline, the sound of the word, and the sentences.

Word times and the diarizer's edges are both uncertain, so a change often lands a word or two
from the true one. Viterbi decoding weighs each relabelled word against a change in mid-sentence.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from transcriber.sentences import ends_sentence, starts_small
from transcriber.transcript import Word

Costs = dict[int | None, float]  # of each cluster that a word may get

_MAX_SHIFT = 1.0  # seconds by which a change may move
_NEAR = 5.0  # seconds from a known speaker's word, within which an unknown one may be theirs
# Costs are in seconds of relabelled speech. Chosen on the tuning half of the generated talks.
_CHANGE_COST = 1.0  # of a change between two words with no punctuation and no pause
_COMMA_DISCOUNT = 0.5  # of that cost, after a comma or a dash
_FULL_PAUSE = 0.5  # seconds of silence that make a change free, as a sentence end does
_WORD_COST = 0.1  # added to a relabelled word's length, which can be near 0
_SOUND_WEIGHT = 10.0  # for each second and each unit of likeness to a voice; 6 to 16 do as well
_FAR_COST = 1.0  # for each second of a word that goes to a voice that the timeline has not near it
_LEAST_CHANGE = 0.01  # so that a word with no evidence stays with its neighbour


def move_changes(
    words: Sequence[Word],
    clusters: Sequence[int | None],
    likenesses: Sequence[Mapping[int, float]] | None = None,
) -> list[int | None]:
    """Each word's cluster after the moves. `likenesses` say how like each voice a word sounds."""
    totals: Costs = {None: 0.0}
    pointers = []
    for index, costs in enumerate(_costs(words, clusters, likenesses or [{}] * len(words))):
        change = _change_cost(words[index - 1], words[index]) if index else 0.0
        steps = {
            new: min(
                ((total + change * (old != new), old) for old, total in totals.items()),
                key=lambda step: step[0],
            )
            for new in costs
        }
        totals = {new: total + costs[new] for new, (total, _) in steps.items()}
        pointers.append({new: old for new, (_, old) in steps.items()})
    path = [min(totals, key=totals.__getitem__)]
    for previous in reversed(pointers):
        path.append(previous[path[-1]])
    return path[-2::-1]


def _change_cost(before: Word, after: Word) -> float:
    if ends_sentence(before, after):
        return _LEAST_CHANGE
    cost = _CHANGE_COST * max(0.0, 1 - (after.start - before.end) / _FULL_PAUSE)
    return _LEAST_CHANGE + cost * (_COMMA_DISCOUNT if before.text[-1] in ",;:-–—、，" else 1)


def _costs(
    words: Sequence[Word],
    clusters: Sequence[int | None],
    likenesses: Sequence[Mapping[int, float]],
) -> Iterator[Costs]:
    near = _neighbours(words, clusters)
    for word, own, others, likeness in zip(words, clusters, near, likenesses, strict=True):
        seconds = _WORD_COST + word.end - word.start
        costs = dict.fromkeys(likeness, 1 + _FAR_COST) | dict.fromkeys(others, 1.0)
        if own is not None:
            costs[own] = 0
        yield {
            cluster: seconds * (cost - _SOUND_WEIGHT * likeness.get(cluster, 0))
            for cluster, cost in costs.items()
        } or {None: 0.0}


def _neighbours(words: Sequence[Word], clusters: Sequence[int | None]) -> list[list[int]]:
    """For each word, the clusters of the runs beside its own that are near enough."""
    found: list[list[int]] = [[] for _ in words]
    for cluster, group in groupby(range(len(words)), clusters.__getitem__):
        run = list(group)
        first, last = words[run[0]], words[run[-1]]
        is_known = cluster is not None
        if is_known and len(run) <= 2 and ends_sentence(last) and not starts_small(first):
            continue  # a short answer such as "Yes." keeps its speaker, even in mid-sentence
        for other in (run[0] - 1, run[-1] + 1):
            if not 0 <= other < len(words) or (voice := clusters[other]) is None:
                continue
            for index in run:
                word, beside = words[index], words[other]
                shift = word.end - first.start if other < index else last.end - word.start
                gap = max(word.start - beside.end, beside.start - word.end)
                # A change moves between words, never off either end.
                can_move = shift <= _MAX_SHIFT and 0 < index < len(words) - 1
                if can_move if is_known else gap <= _NEAR:
                    found[index].append(voice)
    return found
