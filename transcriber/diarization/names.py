"""Put people's names to clusters, from samples of their voices. A doubt leaves a number."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from transcriber.diarization.prints import Prints
from transcriber.errors import OptionError
from transcriber.scan import recordings_in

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


def match(clusters: Prints, people: dict[str, list[Prints]]) -> dict[int, str]:
    if not people:
        return {}
    likeness = np.array(
        [np.max([one.likeness(clusters)[0] for one in own], axis=0) for own in people.values()]
    )
    likeness[:, clusters.seconds < _LEAST_SECONDS] = 0
    found = {}
    for person, name in enumerate(people):
        cluster = int(likeness[person].argmax())
        rivals = [*np.delete(likeness[person], cluster), *np.delete(likeness[:, cluster], person)]
        if likeness[person, cluster] >= max(_ALIKE, max(rivals, default=0) + _LEAD):
            found[cluster] = name
    return found
