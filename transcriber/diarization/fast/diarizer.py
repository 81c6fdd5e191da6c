"""The default diarizer: segment, embed each piece once, cluster, assign."""

from pathlib import Path

import numpy as np

from transcriber.audio import RATE, Samples, load_audio
from transcriber.diarization.diarizer import Diarization, Diarizer, model_files
from transcriber.diarization.fast import assign, identify
from transcriber.diarization.fast.cluster import Clustering
from transcriber.diarization.fast.embed import Embedder
from transcriber.diarization.fast.hints import Hints
from transcriber.diarization.fast.prints import Prints
from transcriber.diarization.fast.segment import Piece, cut_pieces, track_activity
from transcriber.diarization.network import Network
from transcriber.errors import OptionError, RecordingError
from transcriber.models.devices import choose_device
from transcriber.settings import Settings

_STRIDE = 8.0
_SHORTEST_SAMPLE = 2.0  # seconds of speech that a name needs


class FastDiarizer(Diarizer):
    def __init__(self, settings: Settings) -> None:
        device = choose_device(
            "cpu" if settings.device == "gpu" else settings.device, "onnxruntime"
        )
        segmentation, embedding = model_files(settings)
        runtime = device, settings.threads, settings.compute_type == "float32"
        self.segmenter = Network(segmentation, *runtime)
        self.embedder = Embedder(embedding, *runtime)
        self.stride, self.threads = settings.stride or _STRIDE, settings.threads
        self.clustering = Clustering(
            settings.threshold or Clustering.threshold,
            settings.min_cluster_size or Clustering.min_cluster_size,
        )
        samples = identify.find_samples(settings.voices) if settings.voices else {}
        self.people = {name: self._enrol(paths) for name, paths in samples.items()}

    def analyse(self, samples: Samples, speakers: int | None) -> Diarization:
        activity, pieces, prints = self._listen(samples)
        if not prints.seconds.any():
            return Diarization([], [])
        hints = Hints.between(pieces)
        voices = self.clustering.voices(prints, hints, speakers)
        labels = np.unique(assign.assign(prints, hints, voices), return_inverse=True)[1]
        duration = len(samples) / RATE
        return Diarization(
            assign.intervals(pieces, labels, duration),
            assign.dominant(pieces, labels, activity, duration),
            identify.match(prints.grouped(labels), self.people),
        )

    def _listen(self, samples: Samples) -> tuple[Samples, list[Piece], Prints]:
        activity = track_activity(self.segmenter, samples, self.stride, self.threads)
        pieces = cut_pieces(activity, samples)
        return activity, pieces, self.embedder.embed(samples, pieces)

    def _enrol(self, paths: list[Path]) -> list[Prints]:
        """The main voice of each sample: someone else may have said "go ahead"."""
        voices = []
        for path in paths:
            try:
                samples = load_audio(path)
            except RecordingError as error:
                raise OptionError(f"voice sample {path}: {error}") from None
            for version in (samples, identify.as_by_telephone(samples)):
                _, pieces, prints = self._listen(version)
                if prints.seconds.sum() >= _SHORTEST_SAMPLE:
                    found = self.clustering.voices(prints, Hints.between(pieces), None)
                    voices.append(found[found.seconds.argmax(0, keepdims=True)])
                elif version is samples:
                    raise OptionError(
                        f"voice sample {path}: under {_SHORTEST_SAMPLE:g} s of speech"
                    )
        return voices
