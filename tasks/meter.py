"""The figures beside a progress bar: how much is done, how fast, and the time left."""

import time
from collections import deque

from transcriber.progress import Download

_WINDOW = 30.0  # seconds of progress that the rate is taken from
_SHORTEST = 2.0  # seconds; a rate from less would jump about


def size(stage: str) -> str:
    """A download's size, or nothing for any other stage."""
    return f"{stage.total_bytes / 1e6:,.0f} MB" if isinstance(stage, Download) else ""


class Meter:
    """Follows one piece of work."""

    def __init__(self) -> None:
        self._points: deque[tuple[float, float]] = deque()  # time and fraction

    def figures(self, stage: str, fraction: float) -> str:
        rate, parts = self._rate(fraction), [f"{fraction:.0%}"]
        if isinstance(stage, Download):
            parts[0] += f" of {size(stage)}"
            parts += [f"{rate * stage.total_bytes / 1e6:.1f} MB/s"] if rate else []
        if rate and fraction < 1:
            minutes, seconds = divmod(round((1 - fraction) / rate), 60)
            parts.append(f"{minutes}:{seconds:02} left")
        return ", ".join(parts)

    def _rate(self, fraction: float) -> float:
        """The fraction done in a second, or 0 while that is unknown."""
        now, points = time.monotonic(), self._points
        if points and fraction <= points[0][1]:  # time before the first advance says nothing
            points.clear()
        points.append((now, fraction))
        while len(points) > 2 and points[1][0] < now - _WINDOW:
            points.popleft()
        seconds = now - points[0][0]
        return (fraction - points[0][1]) / seconds if seconds >= _SHORTEST else 0.0
