"""How the library tells whoever listens that slow work is moving. It never prints."""

from collections.abc import Callable
from contextvars import ContextVar

Listener = Callable[[str, float], None]

listener: ContextVar[Listener] = ContextVar("listener", default=lambda stage, fraction: None)


def report(stage: str, fraction: float) -> None:
    listener.get()(stage, fraction)
