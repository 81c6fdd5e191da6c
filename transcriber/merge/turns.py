"""Words and intervals -> turns. Pure."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence

from transcriber.sentences import ends_sentence
from transcriber.transcript import UNKNOWN_SPEAKER, Interval, Turn, Word

LONGEST_PAUSE = 2.0  # seconds of silence that start a new turn
LONGEST_TURN = 60.0  # seconds; keeps a timestamp near every sentence
_PHRASE_PAUSE = 0.5  # seconds of silence after which another channel's words may come
_EPSILON = 1e-6  # seconds of rounding error


def attribute(words: Sequence[Word], intervals: Iterable[Interval]) -> list[int | None]:
    """For each word, the one cluster that overlaps it most; None for no overlap or a tie."""
    upcoming = sorted(intervals, key=lambda interval: interval.start, reverse=True)
    current: list[Interval] = []
    clusters = []
    for word in words:
        while upcoming and upcoming[-1].start < word.end:
            current.append(upcoming.pop())
        current = [interval for interval in current if interval.end > word.start]
        sums: dict[int, float] = defaultdict(float)
        for interval in current:
            overlap = min(word.end, interval.end) - max(word.start, interval.start)
            sums[interval.cluster] += max(0, overlap)
        best, second, *_ = sorted([*sums.values(), 0, 0], reverse=True)
        clusters.append(max(sums, key=sums.__getitem__) if best - second > _EPSILON else None)
    return clusters


def interleave(channels: Sequence[Sequence[Word]]) -> list[tuple[int, int]]:
    """Channel and index of every word, in time order, but keeping each phrase together."""
    keyed = []
    for channel, words in enumerate(channels):
        for index, word in enumerate(words):
            before = words[index - 1]
            if not index or word.start - before.end >= _PHRASE_PAUSE or ends_sentence(before):
                phrase_start = word.start
            keyed.append((phrase_start, channel, index))
    return [(channel, index) for _, channel, index in sorted(keyed)]


def label[Cluster: Hashable](
    clusters: Iterable[Cluster | None], names: Mapping[Cluster, str]
) -> dict[Cluster, str]:
    """Numbers follow first appearance; a name takes the place of its number."""
    known = [cluster for cluster in dict.fromkeys(clusters) if cluster is not None]
    return {one: names.get(one, f"Speaker {number}") for number, one in enumerate(known, 1)}


def into_turns[Cluster: Hashable](
    words: Iterable[tuple[Word, Cluster | None]], labels: Mapping[Cluster, str] | None
) -> list[Turn]:
    """Without `labels` these are a plain transcript's paragraphs, which still keep voices apart."""
    turns: list[Turn] = []
    speaking = None
    for word, cluster in words:
        if (
            not turns
            or cluster != speaking
            or word.start - turns[-1].end >= LONGEST_PAUSE - _EPSILON
        ):
            known = labels and cluster is not None and labels[cluster]
            turns.append(Turn(None if labels is None else known or UNKNOWN_SPEAKER, []))
        elif word.end - turns[-1].start > LONGEST_TURN + _EPSILON:
            last = turns.pop()
            cut = _last_sentence_start(last.words, word)
            turns += [Turn(last.speaker, part) for part in (last.words[:cut], last.words[cut:])]
        turns[-1].words.append(word)
        speaking = cluster
    return turns


def _last_sentence_start(words: list[Word], following: Word) -> int:
    """Where to cut a full turn: at the start of `following`'s sentence, or else at its end."""
    after = following
    for cut in range(len(words), 0, -1):
        if following.end - after.start > LONGEST_TURN:
            break
        if ends_sentence(words[cut - 1], after):
            return cut
        after = words[cut - 1]
    return len(words)
