"""Private, local transcripts that say who said what and when."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# Before any engine is imported: each of them reports usage unless told not to.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1", OPENVINO_TELEMETRY_OPTOUT="1", HF_HUB_DISABLE_TELEMETRY="1"
)

if TYPE_CHECKING:
    from transcriber.api import Options, Transcriber, load_diarizer, transcribe
    from transcriber.audio import load_audio
    from transcriber.clean import clean_copy
    from transcriber.errors import TranscriberError
    from transcriber.render import to_bytes, to_text
    from transcriber.saved import load_transcript

__all__ = [
    "Options",
    "Transcriber",
    "TranscriberError",
    "clean_copy",
    "load_audio",
    "load_diarizer",
    "load_transcript",
    "to_bytes",
    "to_text",
    "transcribe",
]


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` and a rerun load no numeric library."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    modules = {
        "clean_copy": "clean",
        "load_audio": "audio",
        "load_transcript": "saved",
        "to_text": "render",
        "to_bytes": "render",
        "TranscriberError": "errors",
    }
    return getattr(import_module(f"transcriber.{modules.get(name, 'api')}"), name)
