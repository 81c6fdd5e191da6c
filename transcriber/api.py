"""The Python API. Keywords are the options; no config file is read and no transcript is written."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from transcriber import diarization, pipeline
from transcriber.errors import OptionError, RecordingError
from transcriber.files.temporary import Recording, on_disk
from transcriber.pipeline import Pipeline
from transcriber.progress import Listener, listener, reported_to
from transcriber.settings import Settings, keyword_settings, parse_options
from transcriber.transcript import RATE, Transcript

_DIARIZER_ONLY = {
    "diarizer",
    "stride",
    "threshold",
    "min_cluster_size",
    "segmentation",
    "embedding",
}
_FOR_DIARIZER = {
    *_DIARIZER_ONLY,
    "diarize",
    "voices",
    "threads",
    "device",
    "compute_type",
    "models_dir",
}


class Options(TypedDict, total=False):
    """The keywords of `transcribe`, `Transcriber` and `load_diarizer`. None means the default.

    Attributes:
        diarize: Label speakers. Off by default.
        speakers: The number of voices, or a range such as "2-4". Implies `diarize`.
        voices: Samples in a folder, or transcripts, that name people. Implies `diarize`.
        threads: The CPU budget. 0, the default, leaves each library its own setting.
        model: "auto" (the default), or a speech model's name, hub id or folder.
        engine: What runs the model. By default the model decides.
        language: A code such as "ru". By default it is detected.
        device: Where the speech model runs. "auto", the default, takes a GPU if one is usable.
        compute_type: The precision, such as "int8" or "float32". By default the quickest.
        vocabulary: Terms that the speech model should expect.
        replace: Phrases to replace in the text, as {recognised: meant}.
        split_channels: Keep channels apart, or mix them. By default their content decides.
        diarizer: "fast" (the default), or "sherpa", the reference.
        stride: Seconds between the diarizer's segmentation windows.
        threshold: The cosine distance that separates voices. Lower finds more of them.
        min_cluster_size: A smaller cluster is merged more readily. A fraction, or a count.
        segmentation: The precision of the segmentation model.
        embedding: The speaker embedding model: "campplus", "wespeaker", "titanet" or a file.
        models_dir: A folder that is searched for models before the cache and the hub.
    """

    diarize: bool | None
    speakers: int | range | str | None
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

    def __init__(self, *, progress: Listener | None = None, **options: Unpack[Options]) -> None:
        """Load the models, downloading them if need be.

        Args:
            progress: Called with a stage's name and a fraction from 0 to 1: of a download or a
                conversion while the models load, and then of each whole recording.
            **options: See `Options`.

        Raises:
            TranscriberError: An option is wrong, or a model cannot be loaded.
        """
        settings = _settings(options, set(Options.__annotations__), "the Python API")
        if not settings.diarize:
            _settings(options, set(options) - _DIARIZER_ONLY, "a transcript without diarize=True")
        self._progress = progress
        with reported_to(progress or listener.get()):
            self._pipeline = Pipeline(settings)

    def transcribe(
        self,
        recording: Recording,
        *,
        language: str | None = None,
        speakers: int | range | str | None = None,
        sample_rate: int = RATE,
    ) -> Transcript:
        """Transcribe one recording.

        Args:
            recording: A path, a file opened in binary mode, or a NumPy array of samples. A folder
                is one meeting, with a file for each person.
            language: For this recording, in place of the transcriber's.
            speakers: For this recording, in place of the transcriber's. Implies `diarize`.
            sample_rate: Of an array.

        Returns:
            The text, words, turns and warnings. `to_text` renders them in any format.

        Raises:
            TranscriberError: An option is wrong, or the recording cannot be read.
        """
        changes = parse_options({"language": language, "speakers": speakers}, Path.cwd())
        with (
            on_disk(recording, sample_rate) as (path, name),
            reported_to(self._progress or listener.get()),
        ):
            (result,) = self._pipeline.with_options(**changes).run([path])
        try:
            return replace(result.get(), source=name)
        except RecordingError as error:
            raise RecordingError(f"{name}: {error}") from None


def transcribe(
    recording: Recording,
    *,
    sample_rate: int = RATE,
    progress: Listener | None = None,
    **options: Unpack[Options],
) -> Transcript:
    """Load the models and transcribe one recording. For several, use a `Transcriber`.

    Args:
        recording: A path, a file opened in binary mode, or a NumPy array of samples.
        sample_rate: Of an array.
        progress: See `Transcriber`.
        **options: See `Options`.

    Returns:
        The text, words, turns and warnings. `to_text` renders them in any format.

    Raises:
        TranscriberError: An option is wrong, or a model or the recording cannot be loaded.
    """
    return Transcriber(progress=progress, **options).transcribe(recording, sample_rate=sample_rate)


def load_diarizer(**options: Unpack[Options]) -> diarization.Diarizer:
    """Load a diarizer without a speech model.

    Args:
        **options: Those of `Options` that concern the diarizer. Give `speakers` to `diarize`.

    Returns:
        A diarizer, whose `diarize` takes the samples that `load_audio` returns.

    Raises:
        TranscriberError: An option is wrong, or a model cannot be loaded.
    """
    settings = _settings({**options, "diarize": True}, _FOR_DIARIZER, "a diarizer")
    return pipeline.load_diarizer(settings)


def _settings(options: Mapping[str, Any], allowed: set[str], subject: str) -> Settings:
    settings = keyword_settings(options)
    if ignored := [name for name in options if name not in allowed and options[name] is not None]:
        raise OptionError(f"{ignored[0]} has no effect on {subject}")
    return settings
