"""Put people's names to clusters, from samples of their voices. A doubt leaves a number."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from transcriber.audio import RATE, Samples
from transcriber.diarization.fast.prints import Prints
from transcriber.errors import OptionError
from transcriber.files.scan import recordings_in

_ALIKE = 0.62
_LEAD = 0.1  # over the next person, and over the next cluster
_LEAST_SECONDS = 2.0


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


def as_by_telephone(samples: Samples) -> Samples:
    """A voice on a call is far more like this than like its own wideband sample."""
    spectrum, hertz = np.fft.rfft(samples), np.fft.rfftfreq(len(samples), 1 / RATE)
    spectrum *= np.interp(hertz, [150, 350, 3300, 3900], [0, 1, 1, 0])
    return np.fft.irfft(spectrum)


def _likeness(samples: list[Prints], clusters: Prints) -> Samples:
    """That of the best sample, among those nearest to each cluster in bandwidth."""
    likeness = np.concatenate([sample.likeness(clusters) for sample in samples])
    mismatch = np.array([np.abs(sample.narrow - clusters.narrow).round() for sample in samples])
    return np.asarray(np.where(mismatch == mismatch.min(axis=0), likeness, 0).max(axis=0))


def match(clusters: Prints, people: dict[str, list[Prints]]) -> dict[int, str]:
    if not people:
        return {}
    likeness = np.array([_likeness(own, clusters) for own in people.values()])
    likeness[:, clusters.seconds < _LEAST_SECONDS] = 0
    found = {}
    for person, name in enumerate(people):
        cluster = int(likeness[person].argmax())
        rivals = [*np.delete(likeness[person], cluster), *np.delete(likeness[:, cluster], person)]
        if likeness[person, cluster] >= max(_ALIKE, max(rivals, default=0) + _LEAD):
            found[cluster] = name
    return found
