"""The doit workflow. In a dodo.py: `from transcriber_tasks import *`."""

from transcriber_tasks.workflow import (
    DOIT_CONFIG,
    task_models,
    task_transcribe,
    task_watch,
    transcripts,
)

__all__ = ["DOIT_CONFIG", "task_models", "task_transcribe", "task_watch", "transcripts"]
