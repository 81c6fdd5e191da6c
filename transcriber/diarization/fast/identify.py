"""Put people's names to clusters, from samples of their voices. Unclear matches get no name."""

from dataclasses import dataclass

import numpy as np

from transcriber.audio import RATE, Samples
from transcriber.diarization.fast.embeddings import Embeddings
from transcriber.files.voices import Span

# The least corrected cosine for a name. A wrong name is worse than none, so each is above the
# highest that two different people reached, among 23 voices in simulated meetings and calls.
_MIN_WIDEBAND = 0.62
_MIN_NARROWBAND = 0.77  # a telephone line makes voices alike
_MIN_ACROSS_BANDS = 0.56
_MARGIN = 0.1  # of similarity, over the next person and over the next cluster
MIN_SECONDS = 2.0  # of speech in a sample or a cluster; less embeds too badly


@dataclass(frozen=True)
class Voice:
    """One person's speech in one recording. Each of the embeddings has one row."""

    recorded: Embeddings
    filtered: Embeddings | None = None  # wideband speech, through a telephone band

    @property
    def is_narrowband(self) -> bool:
        return bool(self.recorded.narrowband[0] > 0.5)


def excerpt(channels: list[Samples], spans: list[Span] | None) -> Samples:
    """The spans joined, each from the channel that is loudest in it. None is all, mixed."""
    if spans is None:
        return np.asarray(sum(channel.astype(np.float32) for channel in channels))
    parts = [
        max(
            (channel[round(start * RATE) : round(end * RATE)] for channel in channels),
            key=lambda part: float(np.abs(part).sum(dtype=np.float32)),
        )
        for start, end in spans
    ]
    return np.concatenate([np.zeros(0), *parts]).astype(np.float32)


def telephone_band(samples: Samples) -> Samples:
    """Filter a wideband sample, so that it can be compared with voices on a call."""
    spectrum, hertz = np.fft.rfft(samples), np.fft.rfftfreq(len(samples), 1 / RATE)
    spectrum *= np.interp(hertz, [150, 350, 3300, 3900], [0, 1, 1, 0])
    return np.fft.irfft(spectrum)


def _score(first: Voice, second: Voice) -> float:
    """By how much two voices' similarity passes the least for their bandwidths."""
    similarity = float(first.recorded.similarity(second.recorded)[0, 0])
    if first.is_narrowband and second.is_narrowband:
        return similarity - _MIN_NARROWBAND
    narrow, wide = (first, second) if first.is_narrowband else (second, first)
    if narrow.is_narrowband and wide.filtered:  # the two comparisons err on different people
        filtered = float(wide.filtered.similarity(narrow.recorded)[0, 0])
        return (similarity + filtered) / 2 - _MIN_ACROSS_BANDS
    return similarity - _MIN_WIDEBAND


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
