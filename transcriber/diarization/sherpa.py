"""The reference diarizer: sherpa-onnx's own pipeline."""

from pathlib import Path
from typing import Any

import numpy as np
import sherpa_onnx

from transcriber import progress
from transcriber.audio import RATE, Samples, StereoCues, normalize
from transcriber.diarization.diarizer import Diarizer, model_files
from transcriber.diarization.network import require_key
from transcriber.errors import ModelError
from transcriber.models import store
from transcriber.models.devices import onnx_options, onnx_providers
from transcriber.settings import Settings
from transcriber.transcript import Diarization, Interval, speaker_counts
from transcriber.voice_features import VoiceFeatures

_WESPEAKER_THRESHOLD = 0.89  # cosine distance; calibrated for that embedding model only
_WINDOW_SECONDS = 10  # the segmenter's input
_SEGMENTER_OUTPUT = (1, 589, 7)  # for one window: its frames, and the classes
_SEGMENTER_METADATA = {
    "sample_rate": RATE,
    "window_size": _WINDOW_SECONDS * RATE,
    "receptive_field_size": 991,
    "receptive_field_shift": 270,
    "num_speakers": 3,
    "powerset_max_classes": 2,
    "num_classes": 7,
}


def _inspect(path: Path) -> Any:
    """A session that is quick to make, for reading the model's metadata and shapes."""
    with store.loading(path):
        import onnxruntime

        options = onnx_options(1)
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        return onnxruntime.InferenceSession(path, options, onnx_providers("cpu"))


def _with_metadata(segmenter: Path) -> Path:
    """The segmenter, or a copy with the metadata that only sherpa-onnx's own export has."""
    session = _inspect(segmenter)
    if _SEGMENTER_METADATA.keys() <= session.get_modelmeta().custom_metadata_map.keys():
        return segmenter

    def make(folder: Path) -> None:
        import onnx

        with store.loading(segmenter):
            silence = np.zeros((1, 1, _WINDOW_SECONDS * RATE), np.float32)
            output = session.run(None, {session.get_inputs()[0].name: silence})[0]
        if output.shape != _SEGMENTER_OUTPUT:
            raise ModelError(f"{segmenter} is not pyannote's segmentation 3.0")
        model = onnx.load(segmenter)
        onnx.helper.set_model_props(model, {k: str(v) for k, v in _SEGMENTER_METADATA.items()})
        onnx.save(model, folder / "model.onnx")

    return store.cached(f"diarizer-{store.checksum(segmenter):08x}-sherpa", make) / "model.onnx"


class SherpaDiarizer(Diarizer):
    """`sherpa_onnx.OfflineSpeakerDiarization`, with one fixed clustering threshold."""

    def __init__(self, settings: Settings) -> None:
        segmentation, embedding = model_files(settings)
        # On a file that it cannot use, sherpa-onnx ends the process instead of raising.
        segmentation = _with_metadata(segmentation)
        require_key(embedding, _inspect(embedding).get_modelmeta().custom_metadata_map, "framework")
        threads = {"num_threads": settings.threads} if settings.threads else {}
        pyannote = sherpa_onnx.OfflineSpeakerSegmentationPyannoteModelConfig(str(segmentation))
        pyannote.window_shift_ratio = (settings.stride or 1) / _WINDOW_SECONDS
        self.config = sherpa_onnx.OfflineSpeakerDiarizationConfig(
            sherpa_onnx.OfflineSpeakerSegmentationModelConfig(pyannote, **threads),
            sherpa_onnx.SpeakerEmbeddingExtractorConfig(str(embedding), **threads),
            sherpa_onnx.FastClusteringConfig(threshold=settings.threshold or _WESPEAKER_THRESHOLD),
            min_duration_on=0.3,
            min_duration_off=0.5,
        )
        self.pipeline = sherpa_onnx.OfflineSpeakerDiarization(self.config)

    def analyse(
        self,
        samples: Samples,
        speakers: int | range | None,
        cues: StereoCues | None = None,
        voices: VoiceFeatures | None = None,
    ) -> Diarization:
        if speakers is None:
            return self._run(samples, None)
        counts = speaker_counts(speakers)
        if len(counts) == 1:
            return self._run(samples, counts.start)
        # sherpa-onnx takes no range, so a count outside it costs a second run.
        found = self._run(samples, None)
        count = len({interval.cluster for interval in found.intervals})
        nearest = min(max(count, counts.start), counts[-1])
        return found if count in (0, nearest) else self._run(samples, nearest)

    def _run(self, samples: Samples, speakers: int | None) -> Diarization:
        def report(done: int, total: int) -> int:
            progress.report("finding voices", done / total)
            return 0

        self.config.clustering.num_clusters = speakers or -1
        self.pipeline.set_config(self.config)
        # It does not cluster a single window, and may crash on less.
        padded = np.pad(
            normalize(samples), (0, max(0, (_WINDOW_SECONDS + 1) * RATE - len(samples)))
        )
        duration = len(samples) / RATE
        intervals = [
            Interval(found.start, min(found.end, duration), found.speaker)
            for found in self.pipeline.process(padded, callback=report).sort_by_start_time()
            if found.start < duration
        ]
        return Diarization(intervals, intervals)
