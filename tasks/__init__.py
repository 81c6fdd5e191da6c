"""The doit workflow. In a dodo.py: `from transcriber_tasks import *`."""

from transcriber_tasks.creators import task_models, task_transcribe, task_watch
from transcriber_tasks.doit_run import DOIT_CONFIG

__all__ = ["DOIT_CONFIG", "task_models", "task_transcribe", "task_watch"]
