"""The default diarizer: segment, embed each piece once, cluster, assign."""

from pathlib import Path

import numpy as np

from transcriber.audio import RATE, Samples, load_audio
from transcriber.diarization.arrays import Floats
from transcriber.diarization.diarizer import Diarizer, model_files
from transcriber.diarization.fast import assign, identify
from transcriber.diarization.fast.adjacency import Adjacency
from transcriber.diarization.fast.cluster import Clustering
from transcriber.diarization.fast.embed import Embedder
from transcriber.diarization.fast.embeddings import Embeddings
from transcriber.diarization.fast.segment import Piece, cut_pieces, speaker_activity
from transcriber.diarization.network import Network
from transcriber.errors import OptionError, RecordingError
from transcriber.models.devices import choose_device
from transcriber.settings import Settings
from transcriber.transcript import Diarization

_STRIDE = 8.0  # seconds between 10 s windows; shorter strides were slower and no better


class FastDiarizer(Diarizer):
    """pyannote's segmentation and CAM++ embeddings, with our own clustering."""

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
        activity, pieces, embeddings = self._embed(samples)
        if not embeddings.seconds.any():
            return Diarization([], [])
        adjacency = Adjacency.between(pieces)
        voices = self.clustering.voices(embeddings, adjacency, speakers)
        labels = np.unique(assign.assign(embeddings, adjacency, voices), return_inverse=True)[1]
        duration = len(samples) / RATE
        return Diarization(
            assign.intervals(pieces, labels, duration),
            assign.dominant(pieces, labels, activity, duration),
            identify.match(embeddings.grouped(labels), self.people),
        )

    def _embed(self, samples: Samples) -> tuple[Floats, list[Piece], Embeddings]:
        activity = speaker_activity(self.segmenter, samples, self.stride, self.threads)
        pieces = cut_pieces(activity, samples)
        return activity, pieces, self.embedder.embed(samples, pieces)

    def _enrol(self, paths: list[Path]) -> list[Embeddings]:
        """The main voice of each sample: someone else may have said "go ahead"."""
        voices = []
        for path in paths:
            try:
                samples = load_audio(path)
            except RecordingError as error:
                raise OptionError(f"voice sample {path}: {error}") from None
            for version in (samples, identify.telephone_band(samples)):
                _, pieces, embeddings = self._embed(version)
                if embeddings.seconds.sum() >= identify.MIN_SECONDS:
                    found = self.clustering.voices(embeddings, Adjacency.between(pieces), None)
                    voices.append(found[found.seconds.argmax(0, keepdims=True)])
                elif version is samples:
                    raise OptionError(
                        f"voice sample {path}: under {identify.MIN_SECONDS:g} s of speech"
                    )
        return voices
