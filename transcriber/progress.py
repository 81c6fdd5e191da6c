"""Progress of slow work, passed to a listener, as the library itself never prints."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Self

Listener = Callable[[str, float], None]  # takes a stage's name and the fraction of it that is done

listener: ContextVar[Listener] = ContextVar("listener", default=lambda stage, fraction: None)


class Download(str):
    """A stage's name that also has its size. `fraction * total_bytes` bytes have arrived.

    A download that goes on from an earlier run starts above 0.
    """

    total_bytes: int

    def __new__(cls, name: str, total_bytes: int = 0) -> Self:  # pickle passes only the name
        stage = super().__new__(cls, name)
        stage.total_bytes = total_bytes
        return stage


@contextmanager
def reported_to(receiver: Listener) -> Iterator[None]:
    token = listener.set(receiver)
    try:
        yield
    finally:
        listener.reset(token)


@contextmanager
def part(start: float, end: float, stage: str | None = None) -> Iterator[None]:
    """What is reported inside is this part of the whole, under the name `stage` if one is given.

    It never goes back, even where a step inside starts again from 0.
    """
    whole, done = listener.get(), 0.0

    def scaled(name: str, fraction: float) -> None:
        nonlocal done
        if isinstance(name, Download):  # it has a measure of its own
            whole(name, fraction)
        else:
            done = max(done, fraction)
            whole(stage or name, start + done * (end - start))

    with reported_to(scaled):
        yield


def report(stage: str, fraction: float) -> None:
    listener.get()(stage, fraction)
