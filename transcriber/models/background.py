"""Load models on other threads. ONNX Runtime frees the interpreter, which goes on importing."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from transcriber.models.devices import cores


class _Loads:
    """The thread that starts them has a core to itself, and joins in when it has no other work."""

    def __init__(self, threads: int) -> None:
        self.pool = ThreadPoolExecutor(max(1, cores(threads) - 1))
        self.waiting: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self.started: list[Future[Any]] = []

    def work(self) -> None:
        with suppress(IndexError):
            while True:
                load, future = self.waiting.popleft()
                try:
                    future.set_result(load())
                except Exception as error:
                    future.set_exception(error)


_current: ContextVar[_Loads | None] = ContextVar("background", default=None)


@contextmanager
def loading(threads: int) -> Iterator[None]:
    """Wait at the end for what is started inside, or leave that to an outer block."""
    if _current.get():
        yield
        return
    loads = _Loads(threads)
    with loads.pool, _current.set(loads):
        yield
        loads.work()
    for future in loads.started:
        future.result()  # raises its error


def start[Result](load: Callable[[], Result]) -> Future[Result]:
    """`load` must import nothing new, as two threads that import one package can deadlock."""
    loads = _current.get()
    assert loads, "call it inside `loading`"
    loads.started.append(future := Future[Result]())
    loads.waiting.append((load, future))
    loads.pool.submit(loads.work)
    return future
