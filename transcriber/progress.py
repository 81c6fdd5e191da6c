"""Progress of slow work, passed to a listener, as the library itself never prints."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float], None]  # takes a stage's name and the fraction of it that is done

listener: ContextVar[Listener] = ContextVar("listener", default=lambda stage, fraction: None)


@contextmanager
def reported_to(receiver: Listener) -> Iterator[None]:
    token = listener.set(receiver)
    try:
        yield
    finally:
        listener.reset(token)


def report(stage: str, fraction: float) -> None:
    listener.get()(stage, fraction)
