"""The Python API. Keywords are the options; no config file is read and nothing is written."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, TypedDict, Unpack

from transcriber import diarization
from transcriber.errors import RecordingError
from transcriber.pipeline import Pipeline
from transcriber.settings import keyword_settings
from transcriber.transcript import Transcript


class Options(TypedDict, total=False):
    """The keywords of `transcribe`, `Transcriber` and `load_diarizer`. None means the default.

    Attributes:
        diarize: Label speakers. Off by default.
        speakers: The known number of voices. Implies `diarize`.
        voices: Samples in a folder, or transcripts, that name people. Implies `diarize`.
        threads: The CPU budget. 0, the default, leaves each library its own setting.
        model: "auto" (the default), or a speech model's name, hub id or folder.
        engine: What runs the model. By default the model decides.
        language: A code such as "ru". By default it is detected.
        device: Where the speech model runs. "auto", the default, takes a GPU if one is usable.
        compute_type: The precision, such as "int8" or "float32". By default the quickest.
        vocabulary: Terms that the speech model should expect.
        replace: Phrases to replace in the text, as {recognised: meant}.
        split_channels: Recognise each channel by itself.
        diarizer: "fast" (the default), or "sherpa", the reference.
        stride: Seconds between the diarizer's segmentation windows.
        threshold: The cosine distance that separates voices. Lower finds more of them.
        min_cluster_size: The smallest cluster, as a fraction of the speech or a whole count.
        segmentation: The precision of the segmentation model.
        embedding: The speaker embedding model: "campplus", "wespeaker", "titanet" or a file.
        models_dir: A folder that is searched for models before the cache and the hub.
    """

    diarize: bool | None
    speakers: int | None
    voices: str | Path | None
    threads: int | None
    model: str | Path | None
    engine: Literal["faster-whisper", "onnx-asr", "openvino"] | None
    language: str | None
    device: Literal["auto", "cpu", "cuda", "gpu"] | None
    compute_type: str | None
    vocabulary: Sequence[str] | None
    replace: Mapping[str, str] | None
    split_channels: bool | None
    diarizer: Literal["fast", "sherpa"] | None
    stride: float | None
    threshold: float | None
    min_cluster_size: float | None
    segmentation: Literal["fp32", "int8"] | None
    embedding: str | Path | None
    models_dir: str | Path | None


class Transcriber:
    """Keeps its models loaded, for many recordings. Use it from one thread at a time."""

    def __init__(self, **options: Unpack[Options]) -> None:
        """Load the models, downloading them if need be.

        Args:
            **options: See `Options`.

        Raises:
            TranscriberError: An option is wrong, or a model cannot be loaded.
        """
        self._pipeline = Pipeline(keyword_settings(options))

    def transcribe(self, recording: str | Path) -> Transcript:
        """Transcribe one recording.

        Args:
            recording: An audio or video file.

        Returns:
            The words, turns and warnings. `to_text` renders them in any format.

        Raises:
            TranscriberError: The file cannot be read.
        """
        (result,) = self._pipeline.run([Path(recording).expanduser()])
        try:
            return result.get()
        except RecordingError as error:
            raise RecordingError(f"{recording}: {error}") from None


def transcribe(recording: str | Path, **options: Unpack[Options]) -> Transcript:
    """Load the models and transcribe one recording. For several, use a `Transcriber`.

    Args:
        recording: An audio or video file.
        **options: See `Options`.

    Returns:
        The words, turns and warnings. `to_text` renders them in any format.

    Raises:
        TranscriberError: An option is wrong, a model cannot be loaded, or the file cannot be read.
    """
    return Transcriber(**options).transcribe(recording)


def load_diarizer(**options: Unpack[Options]) -> diarization.Diarizer:
    """Load a diarizer without a speech model.

    Args:
        **options: See `Options`. Those of speech recognition have no effect.

    Returns:
        A diarizer, whose `diarize` takes the samples that `load_audio` returns.

    Raises:
        TranscriberError: An option is wrong, or a model cannot be loaded.
    """
    return diarization.create_diarizer(keyword_settings({**options, "diarize": True}))
