"""Put people's names to clusters, from samples of their voices. Unclear matches get no name."""

from dataclasses import dataclass

import numpy as np

from transcriber.audio import RATE, Samples
from transcriber.diarization.diarizer import Span
from transcriber.diarization.fast.embeddings import Embeddings

# The least similarity for a name. A wrong name is worse than none, so it is above the highest that
# two different people reached, among 25 voices of the tuning half in five channels.
_MIN_SIMILARITY = 0.62
_NARROWBAND_SIMILARITY = 0.2  # that any two voices gain if both lack the high bands
_MIN_ACROSS_BANDS = 0.6  # between a call and wideband speech; one pair of those voices passes it
_MARGIN = 0.1  # of similarity, over the next person and over the next cluster
MIN_SECONDS = 2.0  # of speech in a sample or a cluster; less embeds too badly
_MOST_SECONDS = 60.0  # of one person, from one recording


@dataclass(frozen=True)
class Voice:
    """One person's speech in one recording. Each of the embeddings has one row."""

    recorded: Embeddings
    filtered: Embeddings | None = None  # wideband speech, through a telephone band

    @property
    def is_narrowband(self) -> bool:
        return bool(self.recorded.narrowband[0] > 0.5)


def excerpt(channels: list[Samples], spans: list[Span] | None) -> Samples:
    """The longest spans joined, each from the channel that is loudest in it. None is all, mixed."""
    if spans is None:
        return np.asarray(sum(channel.astype(np.float32) for channel in channels))
    parts = [
        max(
            (channel[round(start * RATE) : round(end * RATE)] for channel in channels),
            key=lambda part: float(np.abs(part).sum(dtype=np.float32)),
        )
        for start, end in _longest(spans)
    ]
    return np.concatenate([np.zeros(0), *parts]).astype(np.float32)


def _longest(spans: list[Span]) -> list[Span]:
    """Up to the most that is needed of one voice, in order of time."""
    chosen, left = [], _MOST_SECONDS
    for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
        if left > 0:
            chosen.append((start, min(end, start + left)))
            left -= end - start
    return sorted(chosen)


def telephone_band(samples: Samples) -> Samples:
    """Filter a wideband sample, so that it can be compared with voices on a call."""
    spectrum, hertz = np.fft.rfft(samples), np.fft.rfftfreq(len(samples), 1 / RATE)
    spectrum *= np.interp(hertz, [150, 350, 3300, 3900], [0, 1, 1, 0])
    return np.fft.irfft(spectrum)


def _score(first: Voice, second: Voice) -> float:
    """By how much two voices' similarity passes the least for their bandwidths."""
    similarity, least = first.recorded.similarity(second.recorded)[0, 0], _MIN_SIMILARITY
    narrow, wide = (first, second) if first.is_narrowband else (second, first)
    if narrow.is_narrowband and wide.filtered:  # the two comparisons err on different people
        filtered = wide.filtered.similarity(narrow.recorded)[0, 0]
        similarity, least = (similarity + filtered) / 2, _MIN_ACROSS_BANDS
    shared = min(first.recorded.narrowband[0], second.recorded.narrowband[0])
    return float(similarity - least - _NARROWBAND_SIMILARITY * shared)


def match(clusters: list[Voice], people: dict[str, list[Voice]]) -> dict[int, str]:
    """The names of the clusters that clearly match one person."""
    if not people:
        return {}
    scores = np.array(
        [
            [max(_score(voice, cluster) for voice in own) for cluster in clusters]
            for own in people.values()
        ]
    )
    scores[:, [cluster.recorded.seconds[0] < MIN_SECONDS for cluster in clusters]] = -np.inf
    found = {}
    for person, name in enumerate(people):
        cluster = int(scores[person].argmax())
        rivals = [*np.delete(scores[person], cluster), *np.delete(scores[:, cluster], person)]
        if scores[person, cluster] >= max(0, max(rivals, default=-np.inf) + _MARGIN):
            found[cluster] = name
    return found
