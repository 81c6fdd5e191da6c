"""Waits that Ctrl-C can end. On Windows, it does not interrupt a wait that has no timeout."""

from concurrent.futures import Future, wait
from contextlib import suppress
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
