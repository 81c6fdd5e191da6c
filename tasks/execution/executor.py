"""What the local and the cluster executor have in common."""

from collections.abc import Sequence
from typing import Protocol

from transcriber.files.planning import Target
from transcriber_tasks.outcome import Outcome


class Executor(Protocol):
    """Processes recordings in the background, in an order of its own choosing."""

    def submit(self, targets: Sequence[Target]) -> None:
        """Load the models, unless they are loaded, and then queue the recordings.

        Raises TranscriberError, with nothing queued, if the models cannot be loaded.
        """

    def next_outcome(self) -> tuple[Target, Outcome]:
        """Wait for any submitted recording to end. Call it from one thread at a time."""

    def close(self) -> None:
        """Abandon what is outstanding and release the workers. Any thread may call it."""
