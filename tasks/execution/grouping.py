"""How recordings are shared out among workers, given their durations in seconds."""

import math
from collections.abc import Mapping, Sequence

from transcriber.files.planning import Target

_SHORT_SECONDS = 120  # such a recording cannot fill an engine's batch by itself
_GROUP_SIZE = 8  # short recordings that are recognised together
_LEAST_LOAD = 0.8  # of the longest recording's duration, for one more worker to be of use


def probe_durations(targets: Sequence[Target]) -> dict[Target, float]:
    """0 where the duration is unknown. It imports numeric libraries, so call it in a worker."""
    from transcriber.audio import probe_duration

    return {target: probe_duration(target.source) for target in targets}


def useful_workers(durations: Mapping[Target, float]) -> int:
    """More workers than can be kept busy would leave the longest recording with fewer cores."""
    longest = max(durations.values())
    return int(sum(durations.values()) / longest + 1 - _LEAST_LOAD) if longest else len(durations)


def group_recordings(durations: Mapping[Target, float], workers: int) -> list[list[Target]]:
    """The groups, in the order in which to start them. A long recording is a group by itself."""
    short = [target for target, seconds in durations.items() if 0 < seconds <= _SHORT_SECONDS]
    count = min(len(short), math.ceil(len(short) / (_GROUP_SIZE * workers)) * workers)
    groups = [short[i * len(short) // count : (i + 1) * len(short) // count] for i in range(count)]
    groups += [[t] for t, seconds in durations.items() if not 0 < seconds <= _SHORT_SECONDS]
    if workers > 1:  # longest first, so that the workers finish together
        groups.sort(key=lambda group: -sum(durations[target] for target in group))
    return groups
