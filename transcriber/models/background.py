"""Load models on other threads. ONNX Runtime frees the interpreter, which goes on importing."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from transcriber.models.devices import cores

_current: ContextVar[tuple[ThreadPoolExecutor, list[Future[Any]]] | None] = ContextVar(
    "background", default=None
)


@contextmanager
def loading(threads: int) -> Iterator[None]:
    """Wait at the end for what is started inside, or leave that to an outer block."""
    if _current.get():
        yield
        return
    started: list[Future[Any]] = []
    with ThreadPoolExecutor(cores(threads)) as pool, _current.set((pool, started)):
        yield
    for future in started:
        future.result()  # raises its error


def start[Result](load: Callable[[], Result]) -> Future[Result]:
    """`load` must import nothing new, as two threads that import one package can deadlock."""
    current = _current.get()
    assert current, "call it inside `loading`"
    pool, started = current
    started.append(future := pool.submit(load))
    return future
