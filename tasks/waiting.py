"""Waits that Ctrl-C can end. On Windows, it does not interrupt a wait that has no timeout."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import copy_context
from queue import Empty, Queue

_WAKE_SECONDS = 0.2


class WakingQueue[Item](Queue[Item]):
    """A queue whose endless `get` wakes now and then."""

    def get(self, block: bool = True, timeout: float | None = None) -> Item:
        while block and timeout is None:
            with suppress(Empty):
                return super().get(timeout=_WAKE_SECONDS)
        return super().get(block, timeout)


def result_of[Item](future: Future[Item]) -> Item:
    while not future.done():
        wait([future], _WAKE_SECONDS)
    return future.result()


def interruptible[Item](work: Callable[[], Item]) -> Item:
    """Do blocking work in a thread that Ctrl-C abandons."""
    future = Future[Item]()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=[run], daemon=True).start()
    return result_of(future)
