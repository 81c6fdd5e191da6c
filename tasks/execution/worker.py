"""A child process that holds the models, so that a crash in native code ends only that process.

Ctrl-C need not wait for native code either: the parent kills the child.
"""

import mmap
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from transcriber import progress
from transcriber.errors import TranscriberError, describe
from transcriber.files.planning import Target
from transcriber.settings import Settings
from transcriber.transcript import Transcript
from transcriber_tasks.execution.grouping import probe_durations
from transcriber_tasks.outcome import Outcome

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

    from transcriber_tasks.execution.runner import RecordingRunner

_PROGRESS_SECONDS = 0.1  # between two readings of the child's progress
_IMPORT_HEADROOM = 128 << 20  # bytes of address space: OpenBLAS's code, a buffer and a thread


class WorkerDiedError(TranscriberError):
    """The child process ended in the middle of a call."""


class Worker:
    """The parent's handle on one child. If the child dies, the next `load` starts another."""

    def __init__(self) -> None:
        self._pool: Executor | None = None
        self._pid: int | None = None
        self._lock = threading.Lock()
        self._closed = False

    def probe_durations(self, targets: Sequence[Target]) -> dict[Target, float]:
        return self._call(lambda stage, fraction: None, probe_durations, targets)

    def load(
        self,
        settings: Settings,
        recognizer: bool,
        listener: progress.Listener,
        upcoming: Sequence[Target] = (),
    ) -> list[str]:
        """Load the models, unless they are loaded. Returns notes for the user."""
        return self._call(listener, _load, settings, recognizer, upcoming)

    def run(
        self,
        targets: Sequence[Target],
        listener: progress.Listener,
        upcoming: Sequence[Target] = (),
    ) -> Iterator[Outcome]:
        """The outcome of each recording, in order. `upcoming` are read meanwhile."""
        self._call(listener, _begin, targets, upcoming)
        for _ in targets:
            yield self._call(listener, _next_outcome)

    def word_times(self, source: Path, listener: progress.Listener) -> Transcript:
        """Recognise a recording whose text is known already. Nothing is written."""
        return self._call(listener, _word_times, source)

    def close(self) -> None:
        """Kill the child. A call that is waiting for it in another thread then fails."""
        self._closed = True
        self._stop()

    def _call[Result](
        self, listener: progress.Listener, function: Callable[..., Result], *arguments: Any
    ) -> Result:
        try:
            with self._lock:
                if self._closed:
                    raise TranscriberError("the run was stopped")
                if not (self._pool and self._is_alive()):
                    self._start()
                assert self._pool
                future = self._pool.submit(_run_in_child, function, *arguments)
            while True:
                finished = wait([future], _PROGRESS_SECONDS).done
                while self._progress.poll():
                    listener(*self._progress.recv())
                if finished:
                    result: Result = future.result()
                    return result
        except BrokenExecutor:
            self._stop()
            raise WorkerDiedError("the worker process died, perhaps for lack of memory") from None

    def _start(self) -> None:
        from concurrent.futures import ProcessPoolExecutor

        # A forked child would inherit locks that this process's other threads hold.
        context = multiprocessing.get_context("spawn")
        self._progress, self._progress_sender = context.Pipe(duplex=False)
        self._pool = ProcessPoolExecutor(1, context, _initialize, (self._progress_sender,))
        with _interrupts_blocked():
            started = self._pool.submit(os.getpid)
        self._pid = started.result()

    def _is_alive(self) -> bool:
        return any(child.pid == self._pid for child in multiprocessing.active_children())

    def _stop(self) -> None:
        with self._lock:
            if self._pool:
                for child in multiprocessing.active_children():
                    if child.pid == self._pid:
                        child.kill()
                self._pool.shutdown()
                self._pool = None


@contextmanager
def _interrupts_blocked() -> Iterator[None]:
    """A child inherits the block, so Ctrl-C cannot make it print a traceback while it starts."""
    if sys.platform == "win32":
        yield
        return
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)


# The rest runs in the child.

_runner: RecordingRunner | None = None
_outcomes: Iterator[Outcome] = iter(())


def _initialize(progress_sender: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which answers it
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    sending = threading.Lock()

    def send(stage: str, fraction: float) -> None:
        with sending, suppress(OSError):  # the parent may have been killed a moment ago
            progress_sender.send((stage, fraction))

    progress.listener.set(send)
    os.dup2(2, 1)  # what libraries print must not get into the command's own output
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
            sys.addaudithook(_check_headroom)


def _check_headroom(event: str, _: tuple[Any, ...]) -> None:
    """Under `ulimit -v`, SciPy's OpenBLAS retries a failed allocation for ever as it loads."""
    if event == "import":
        try:
            mmap.mmap(-1, _IMPORT_HEADROOM).close()
        except OSError:
            raise MemoryError("the limit on memory (ulimit -v) is too low") from None


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _run_in_child[Result](function: Callable[..., Result], *arguments: Any) -> Result:
    """To unpickle a library's exception, the parent would have to import that library."""
    try:
        return function(*arguments)
    except Exception as error:
        raise TranscriberError(describe(error)) from None


def _load(settings: Settings, recognizer: bool, upcoming: Sequence[Target]) -> list[str]:
    from transcriber_tasks.execution.runner import RecordingRunner

    global _runner
    _runner = _runner or RecordingRunner(settings, recognizer, upcoming)
    return _runner.notes


def _word_times(source: Path) -> Transcript:
    assert _runner
    return _runner.word_times(source)


def _begin(targets: Sequence[Target], upcoming: Sequence[Target]) -> None:
    global _outcomes
    assert _runner
    _outcomes = _runner.run(targets, upcoming)


def _next_outcome() -> Outcome:
    return next(_outcomes)
