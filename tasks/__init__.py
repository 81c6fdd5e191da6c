"""The doit workflow. In a dodo.py: `from transcriber_tasks import *`."""

import sys
from types import TracebackType

_print_exception = sys.excepthook


def _excepthook(
    kind: type[BaseException], error: BaseException, traceback: TracebackType | None
) -> None:
    """Ctrl-C prints no traceback, even while the modules below or the tasks are loading."""
    if not issubclass(kind, KeyboardInterrupt):
        _print_exception(kind, error, traceback)


sys.excepthook = _excepthook

from transcriber_tasks.workflow import (  # noqa: E402
    DOIT_CONFIG,
    task_minutes,
    task_models,
    task_review,
    task_transcribe,
    task_watch,
    transcripts,
)

__all__ = [
    "DOIT_CONFIG",
    "task_minutes",
    "task_models",
    "task_review",
    "task_transcribe",
    "task_watch",
    "transcripts",
]
