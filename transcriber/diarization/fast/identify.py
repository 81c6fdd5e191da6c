"""Put people's names to clusters, from samples of their voices. Unclear matches get no name."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from transcriber.audio import RATE, Samples
from transcriber.diarization.arrays import Floats
from transcriber.diarization.fast.embeddings import Embeddings
from transcriber.errors import OptionError
from transcriber.files.scan import recordings_in

# A wrong name is worse than none, so these are strict.
_MIN_SIMILARITY = 0.62  # corrected cosine between a person's sample and a cluster
_MARGIN = 0.1  # of similarity, over the next person and over the next cluster
MIN_SECONDS = 2.0  # of speech in a sample or a cluster; less embeds too badly


def find_samples(folder: Path) -> dict[str, list[Path]]:
    """`Anna.m4a` and every recording under `Anna/` are Anna's."""
    samples = defaultdict(list)
    for path in recordings_in(folder):
        first, *deeper = path.relative_to(folder).parts
        name = first if deeper else path.stem
        if re.fullmatch(r"Speaker (\d+|\?)", name):
            raise OptionError(f"voice sample {path}: {name} is the label of an unnamed speaker")
        samples[name].append(path)
    if not samples:
        raise OptionError(f"voices={folder} holds no recordings")
    return samples


def telephone_band(samples: Samples) -> Samples:
    """Filter a wideband sample, so that it can be compared with voices on a call."""
    spectrum, hertz = np.fft.rfft(samples), np.fft.rfftfreq(len(samples), 1 / RATE)
    spectrum *= np.interp(hertz, [150, 350, 3300, 3900], [0, 1, 1, 0])
    return np.fft.irfft(spectrum)


def _best_similarity(samples: list[Embeddings], clusters: Embeddings) -> Floats:
    """The best sample's similarity, among those nearest to each cluster in bandwidth."""
    similarity = np.concatenate([sample.similarity(clusters) for sample in samples])
    mismatch = np.array(
        [np.abs(sample.narrowband - clusters.narrowband).round() for sample in samples]
    )
    return np.asarray(np.where(mismatch == mismatch.min(axis=0), similarity, 0).max(axis=0))


def match(clusters: Embeddings, people: dict[str, list[Embeddings]]) -> dict[int, str]:
    """The names of the clusters that clearly match one person."""
    if not people:
        return {}
    similarity = np.array([_best_similarity(own, clusters) for own in people.values()])
    similarity[:, clusters.seconds < MIN_SECONDS] = 0
    found = {}
    for person, name in enumerate(people):
        cluster = int(similarity[person].argmax())
        rivals = [
            *np.delete(similarity[person], cluster),
            *np.delete(similarity[:, cluster], person),
        ]
        if similarity[person, cluster] >= max(_MIN_SIMILARITY, max(rivals, default=0) + _MARGIN):
            found[cluster] = name
    return found
