"""The default diarizer: segment, embed each piece once, cluster, assign."""

from dataclasses import dataclass, replace
from pathlib import Path

from transcriber.audio import RATE, Samples, StereoCues, load_audio
from transcriber.diarization.arrays import Floats
from transcriber.diarization.diarizer import Diarizer, model_files
from transcriber.diarization.fast import assign, identify
from transcriber.diarization.fast.adjacency import Adjacency
from transcriber.diarization.fast.cluster import Clustering
from transcriber.diarization.fast.embed import Embedder
from transcriber.diarization.fast.embeddings import Embeddings
from transcriber.diarization.fast.pair_model import weights_for
from transcriber.diarization.fast.positions import locate
from transcriber.diarization.fast.segment import Piece, cut_pieces, speaker_activity
from transcriber.diarization.network import Network
from transcriber.errors import OptionError, RecordingError
from transcriber.models.devices import choose_device
from transcriber.settings import Settings
from transcriber.transcript import Diarization, speaker_counts

_STRIDE = 8.0  # seconds between 10 s windows; shorter strides were slower and no better


@dataclass(frozen=True)
class EmbeddedSpeech:
    """What the two networks found in a recording."""

    duration: float
    activity: Floats
    pieces: list[Piece]
    embeddings: Embeddings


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
            weights_for(settings.threshold),
            settings.min_cluster_size or Clustering.min_cluster_size,
        )
        samples = identify.find_samples(settings.voices) if settings.voices else {}
        self.people = {name: self._enrol(paths) for name, paths in samples.items()}

    def analyse(
        self, samples: Samples, speakers: int | range | None, cues: StereoCues | None = None
    ) -> Diarization:
        return self.group(self.embed(samples, cues), speakers)

    def embed(self, samples: Samples, cues: StereoCues | None = None) -> EmbeddedSpeech:
        """The steps that run the networks, and take nearly all the time."""
        activity = speaker_activity(self.segmenter, samples, self.stride, self.threads)
        pieces = cut_pieces(activity, samples)
        embeddings = self.embedder.embed(samples, pieces)
        if cues:
            embeddings = replace(embeddings, positions=locate(cues, pieces))
        return EmbeddedSpeech(len(samples) / RATE, activity, pieces, embeddings)

    def group(self, speech: EmbeddedSpeech, speakers: int | range | None) -> Diarization:
        """The steps after `embed`: cluster, build the timelines and find names."""
        pieces, embeddings = speech.pieces, speech.embeddings
        if not embeddings.seconds.any():
            return Diarization([], [])
        counts = None if speakers is None else speaker_counts(speakers)
        labels = self.clustering.labels(embeddings, Adjacency.between(pieces), counts)
        return Diarization(
            assign.intervals(pieces, labels, speech.duration),
            assign.dominant(pieces, labels, speech.activity, speech.duration),
            identify.match(embeddings.grouped(labels), self.people),
            movable_changes=True,
        )

    def _enrol(self, paths: list[Path]) -> list[Embeddings]:
        """The main voice of each sample: someone else may have said "go ahead"."""
        voices = []
        for path in paths:
            try:
                samples = load_audio(path)
            except RecordingError as error:
                raise OptionError(f"voice sample {path}: {error}") from None
            for version in (samples, identify.telephone_band(samples)):
                speech = self.embed(version)
                if speech.embeddings.seconds.sum() >= identify.MIN_SECONDS:
                    adjacency = Adjacency.between(speech.pieces)
                    labels = self.clustering.labels(speech.embeddings, adjacency, None)
                    found = speech.embeddings.grouped(labels)
                    voices.append(found[found.seconds.argmax(0, keepdims=True)])
                elif version is samples:
                    raise OptionError(
                        f"voice sample {path}: under {identify.MIN_SECONDS:g} s of speech"
                    )
        return voices
