"""The default diarizer: segment, embed each piece once, cluster, assign."""

from dataclasses import dataclass, replace
from pathlib import Path

from transcriber import progress
from transcriber.audio import RATE, Samples, StereoCues
from transcriber.diarization.arrays import Floats, Indices
from transcriber.diarization.diarizer import (
    Diarizer,
    LoadExtractor,
    Span,
    embedding_file,
    segmentation_file,
)
from transcriber.diarization.fast import assign, identify
from transcriber.diarization.fast.adjacency import Adjacency
from transcriber.diarization.fast.cluster import Clustering
from transcriber.diarization.fast.embed import Embedder
from transcriber.diarization.fast.embeddings import Embeddings
from transcriber.diarization.fast.frames import Likeness, with_voices
from transcriber.diarization.fast.pair_model import weights_for
from transcriber.diarization.fast.positions import locate
from transcriber.diarization.fast.quantize import int8_embedder, int8_segmenter
from transcriber.diarization.fast.segment import (
    SEGMENTER_BATCH,
    Piece,
    cut_pieces,
    speaker_activity,
)
from transcriber.diarization.network import Network
from transcriber.errors import RecordingError
from transcriber.models.devices import blas_limit, choose_device, cores
from transcriber.models.store import DownloadError
from transcriber.settings import Settings
from transcriber.transcript import Diarization, Interval, speaker_counts
from transcriber.voice_features import VoiceFeatures

_STRIDE = 8.0  # seconds between 10 s windows; shorter strides were slower and no better
_MOST_THREADS = 8  # each holds a batch's activations


@dataclass(frozen=True)
class EmbeddedSpeech:
    """What the networks found in a recording."""

    duration: float
    activity: Floats
    pieces: list[Piece]
    embeddings: Embeddings
    voices: VoiceFeatures | None = None


class FastDiarizer(Diarizer):
    """pyannote's segmentation and our own clustering, on CAM++, Parakeet's features or both."""

    def __init__(self, settings: Settings, load_extractor: LoadExtractor) -> None:
        device = choose_device(
            "cpu" if settings.device == "gpu" else settings.device, "onnxruntime"
        )
        self.settings, self.threads = settings, min(cores(settings.threads), _MOST_THREADS)
        self.notes: list[str] = []
        embedding, segmentation = self._embedding_file(), segmentation_file(settings)
        self.extractor = None if embedding else load_extractor()
        if device == "cpu" and settings.compute_type != "float32":
            if settings.segmentation == "fp32":
                segmentation = int8_segmenter(segmentation, self.notes)
            # No other embedding has been measured in int8.
            if embedding and settings.embedding in (None, "campplus"):
                embedding = int8_embedder(embedding, self.notes)
        self.segmenter = Network(segmentation, device, SEGMENTER_BATCH)
        self.embedder = Embedder(embedding, device, self.threads)
        self.people: dict[str, list[identify.Voice]] = {}

    def _embedding_file(self) -> Path | None:
        """None if it cannot be fetched and no option depends on it."""
        settings = self.settings
        try:
            return embedding_file(settings)
        except DownloadError as error:
            if error.is_passing or settings.embedding or settings.voices:
                raise
            self.notes.append(f"Telling voices apart with Parakeet alone: {error}")
            return None

    def analyse(
        self,
        samples: Samples,
        speakers: int | range | None,
        cues: StereoCues | None = None,
        voices: VoiceFeatures | None = None,
    ) -> Diarization:
        extracted = 0.0
        if self.extractor and not voices:
            with progress.part(0, extracted := 0.8, "finding voices"):
                voices = self.extractor(samples)
        with progress.part(extracted, 1):
            speech = replace(self.embed(samples, cues), voices=voices)
        return self.group(speech, speakers, samples)

    def embed(self, samples: Samples, cues: StereoCues | None = None) -> EmbeddedSpeech:
        """The steps that run the networks, and take nearly all the time."""
        stride = self.settings.stride or _STRIDE
        activity = speaker_activity(self.segmenter, samples, stride, self.threads)
        pieces = cut_pieces(activity, samples)
        embeddings = self.embedder.embed(samples, pieces)
        if cues:
            embeddings = replace(embeddings, positions=locate(cues, pieces))
        return EmbeddedSpeech(len(samples) / RATE, activity, pieces, embeddings)

    def group(
        self, speech: EmbeddedSpeech, speakers: int | range | None, samples: Samples | None = None
    ) -> Diarization:
        """The steps after `embed`: cluster, build the timelines and, with `samples`, name."""
        pieces, embeddings, voices = speech.pieces, speech.embeddings, speech.voices
        evidence = with_voices(embeddings, voices, pieces) if voices else embeddings
        if not (evidence.sources and evidence.seconds.any()):
            return Diarization([], [])
        labels = self._labels(evidence, pieces, speakers)
        dominant = assign.dominant(pieces, labels, speech.activity, speech.duration)
        return Diarization(
            assign.intervals(pieces, labels, speech.duration),
            dominant,
            {} if samples is None else self._names(embeddings.grouped(labels), dominant, samples),
            movable_changes=True,
            likeness=Likeness(voices, evidence.of("features").grouped(labels)) if voices else None,
        )

    def _labels(
        self, evidence: Embeddings, pieces: list[Piece], speakers: int | range | None
    ) -> Indices:
        clustering = Clustering(
            weights_for(evidence.sources, self.settings.threshold),
            self.settings.min_cluster_size or Clustering.min_cluster_size,
        )
        counts = None if speakers is None else speaker_counts(speakers)
        with blas_limit(1):  # its products are small, and threads would only wait for each other
            return clustering.labels(evidence, Adjacency.between(pieces), counts)

    def _names(
        self, clusters: Embeddings, dominant: list[Interval], samples: Samples
    ) -> dict[int, str]:
        voices = [identify.Voice(clusters[index : index + 1]) for index in range(len(clusters))]
        if any(voice.is_narrowband for own in self.people.values() for voice in own):
            for index, voice in enumerate(voices):
                spans = [(one.start, one.end) for one in dominant if one.cluster == index]
                excerpt = identify.excerpt([samples], spans)
                voices[index] = self._with_filtered(voice.recorded, excerpt)
        return identify.match(voices, self.people)

    def enrol(self, name: str, channels: list[Samples], spans: list[Span] | None) -> None:
        samples = identify.excerpt(channels, spans)
        if not (recorded := self._main_voice(samples)):
            raise RecordingError(f"under {identify.MIN_SECONDS:g} s of speech")
        self.people.setdefault(name, []).append(self._with_filtered(recorded, samples))

    def _with_filtered(self, recorded: Embeddings, samples: Samples) -> identify.Voice:
        voice = identify.Voice(recorded)
        if voice.is_narrowband or len(samples) < identify.MIN_SECONDS * RATE:
            return voice
        return identify.Voice(recorded, self._main_voice(identify.telephone_band(samples)))

    def _main_voice(self, samples: Samples) -> Embeddings | None:
        """Someone else may have said "go ahead". None if there is too little speech."""
        speech = self.embed(samples)
        if speech.embeddings.seconds.sum() < identify.MIN_SECONDS:
            return None
        found = speech.embeddings.grouped(self._labels(speech.embeddings, speech.pieces, None))
        return found[found.seconds.argmax(0, keepdims=True)]
