"""Progress of slow work, passed to a listener, as the library itself never prints."""

from collections.abc import Callable
from contextvars import ContextVar

Listener = Callable[[str, float], None]  # takes a stage's name and the fraction of it that is done

listener: ContextVar[Listener] = ContextVar("listener", default=lambda stage, fraction: None)


def report(stage: str, fraction: float) -> None:
    listener.get()(stage, fraction)
