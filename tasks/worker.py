"""A station in a process of its own, so that a crash or Ctrl-C in native code ends only that."""

import os
import pickle
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from transcriber import progress
from transcriber.errors import TranscriberError, describe
from transcriber.settings import Settings

# Ctrl-C reaches the whole process group; the parent alone answers it.
_PROGRAM = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "from transcriber_tasks.worker import serve; serve()"
)


class WorkerDiedError(TranscriberError):
    pass


class Worker:
    """The parent's end. After a death, the next call starts a new process."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.process: subprocess.Popen[bytes] | None = None

    def load(self, listener: progress.Listener) -> list[str]:
        """Start the process and its models, unless they are up. Returns notes for the user."""
        if self.process and self.process.poll() is None:
            return []
        command = [sys.executable, "-P", "-c", _PROGRAM]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        try:
            return list(self.ask(self.settings, listener))
        except TranscriberError:
            self.stop()
            raise

    def ask(self, request: object, listener: progress.Listener) -> Any:
        process = self.process
        assert process and process.stdin and process.stdout
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            while (message := pickle.load(process.stdout))[0] == "progress":
                listener(*message[1:])
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self.stop()
            raise WorkerDiedError(
                f"the worker process died (status {process.returncode}), perhaps for lack of memory"
            ) from None
        if message[0] == "error":
            raise TranscriberError(message[1])
        return message[1]

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            with suppress(OSError), self.process:  # closes the pipes and waits
                pass


def serve() -> None:
    """The child's end: settings first, then the arguments of `Station.run`, one reply to each."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what libraries print must not get among the replies
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    sending = threading.Lock()

    def send(*message: object) -> None:
        with sending, suppress(OSError):
            pickle.dump(message, replies)
            replies.flush()

    def receive() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(1)  # the parent is gone

    threading.Thread(target=receive, daemon=True).start()
    progress.listener.set(lambda stage, fraction: send("progress", stage, fraction))
    try:
        from transcriber_tasks.station import Station

        station = Station(requests.get())
        send("result", station.notes())
        while True:
            send("result", station.run(*requests.get()))
    except Exception as error:
        send("error", describe(error))
        os._exit(1)
