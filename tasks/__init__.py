"""The doit workflow. In a dodo.py: `from transcriber_tasks import *`."""

import sys
from importlib import import_module
from types import TracebackType
from typing import TYPE_CHECKING, Any

_print_exception = sys.excepthook


def _excepthook(
    kind: type[BaseException], error: BaseException, traceback: TracebackType | None
) -> None:
    """Ctrl-C prints no traceback, even while the modules or the tasks are loading."""
    if not issubclass(kind, KeyboardInterrupt):
        _print_exception(kind, error, traceback)


sys.excepthook = _excepthook

if TYPE_CHECKING:
    from transcriber_tasks.workflow import (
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


def __getattr__(name: str) -> Any:
    """Import on first use, as a worker process needs neither doit nor the tasks."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("transcriber_tasks.workflow"), name)
