"""The Python API. Keywords are the options; no config file is read and nothing is written."""

from pathlib import Path
from typing import Any

from transcriber import diarization
from transcriber.errors import RecordingError
from transcriber.pipeline import Pipeline
from transcriber.settings import keyword_settings
from transcriber.transcript import Transcript


class Transcriber:
    """Keeps its models loaded, for many recordings. Use it from one thread at a time."""

    def __init__(self, **options: Any) -> None:
        self._pipeline = Pipeline(keyword_settings(options))

    def transcribe(self, recording: str | Path) -> Transcript:
        try:
            job = self._pipeline.read(Path(recording).expanduser())
        except RecordingError as error:
            raise RecordingError(f"{recording}: {error}") from None
        self._pipeline.recognize([job])
        self._pipeline.diarize(job)
        return self._pipeline.merge(job)


def transcribe(recording: str | Path, **options: Any) -> Transcript:
    return Transcriber(**options).transcribe(recording)


def load_diarizer(**options: Any) -> diarization.Diarizer:
    return diarization.create_diarizer(keyword_settings(options | {"diarize": True}))
