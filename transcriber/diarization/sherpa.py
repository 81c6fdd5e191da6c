"""The reference diarizer: sherpa-onnx's own pipeline."""

from pathlib import Path

import numpy as np
import sherpa_onnx

from transcriber import progress
from transcriber.audio import RATE, Samples, StereoCues, normalize
from transcriber.diarization.diarizer import Diarizer, model_files
from transcriber.diarization.network import require_key
from transcriber.models import store
from transcriber.models.devices import onnx_options, onnx_providers
from transcriber.settings import Settings
from transcriber.transcript import Diarization, Interval, speaker_counts

_WESPEAKER_THRESHOLD = 0.89  # cosine distance; calibrated for that embedding model only
_WINDOW_SECONDS = 10  # the segmenter's input


def _check_kind(path: Path, key: str) -> None:
    import onnxruntime

    options = onnx_options(1)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    with store.loading(path):
        session = onnxruntime.InferenceSession(path, options, onnx_providers("cpu"))
    require_key(path, session.get_modelmeta().custom_metadata_map, key)


class SherpaDiarizer(Diarizer):
    """`sherpa_onnx.OfflineSpeakerDiarization`, with one fixed clustering threshold."""

    def __init__(self, settings: Settings) -> None:
        segmentation, embedding = model_files(settings)
        # On a file that it cannot use, sherpa-onnx ends the process instead of raising.
        _check_kind(segmentation, "window_size")
        _check_kind(embedding, "framework")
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
        self, samples: Samples, speakers: int | range | None, cues: StereoCues | None = None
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
