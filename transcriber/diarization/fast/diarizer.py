"""The default diarizer: segment, embed each piece once, cluster, assign."""

from dataclasses import dataclass, replace

from transcriber.audio import RATE, Samples, StereoCues, decode
from transcriber.diarization.arrays import Floats
from transcriber.diarization.diarizer import Diarizer, model_files
from transcriber.diarization.fast import assign, identify
from transcriber.diarization.fast.adjacency import Adjacency
from transcriber.diarization.fast.cluster import Clustering
from transcriber.diarization.fast.embed import Embedder
from transcriber.diarization.fast.embeddings import Embeddings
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
from transcriber.errors import OptionError, RecordingError
from transcriber.files.voices import VoiceSource, find_voices, longest_spans
from transcriber.models.devices import choose_device
from transcriber.settings import Settings
from transcriber.transcript import Diarization, Interval, speaker_counts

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
        if device == "cpu" and settings.compute_type != "float32":
            if settings.segmentation == "fp32":
                segmentation = int8_segmenter(segmentation)
            if settings.embedding in (None, "campplus"):  # no other has been measured in int8
                embedding = int8_embedder(embedding)
        self.segmenter = Network(segmentation, device, SEGMENTER_BATCH)
        self.embedder = Embedder(embedding, device, settings.threads)
        self.stride, self.threads = settings.stride or _STRIDE, settings.threads
        self.clustering = Clustering(
            weights_for(settings.threshold),
            settings.min_cluster_size or Clustering.min_cluster_size,
        )
        self.people: dict[str, list[identify.Voice]] = {}
        for source in find_voices(settings.voices) if settings.voices else ():
            self._enrol(source)

    def analyse(
        self, samples: Samples, speakers: int | range | None, cues: StereoCues | None = None
    ) -> Diarization:
        return self.group(self.embed(samples, cues), speakers, samples)

    def embed(self, samples: Samples, cues: StereoCues | None = None) -> EmbeddedSpeech:
        """The steps that run the networks, and take nearly all the time."""
        activity = speaker_activity(self.segmenter, samples, self.stride, self.threads)
        pieces = cut_pieces(activity, samples)
        embeddings = self.embedder.embed(samples, pieces)
        if cues:
            embeddings = replace(embeddings, positions=locate(cues, pieces))
        return EmbeddedSpeech(len(samples) / RATE, activity, pieces, embeddings)

    def group(
        self, speech: EmbeddedSpeech, speakers: int | range | None, samples: Samples | None = None
    ) -> Diarization:
        """The steps after `embed`: cluster, build the timelines and, with `samples`, name."""
        pieces, embeddings = speech.pieces, speech.embeddings
        if not embeddings.seconds.any():
            return Diarization([], [])
        counts = None if speakers is None else speaker_counts(speakers)
        labels = self.clustering.labels(embeddings, Adjacency.between(pieces), counts)
        dominant = assign.dominant(pieces, labels, speech.activity, speech.duration)
        return Diarization(
            assign.intervals(pieces, labels, speech.duration),
            dominant,
            {} if samples is None else self._names(embeddings.grouped(labels), dominant, samples),
            movable_changes=True,
        )

    def _names(
        self, clusters: Embeddings, dominant: list[Interval], samples: Samples
    ) -> dict[int, str]:
        voices = [identify.Voice(clusters[index : index + 1]) for index in range(len(clusters))]
        if any(voice.is_narrowband for own in self.people.values() for voice in own):
            for index, voice in enumerate(voices):
                spans = [(one.start, one.end) for one in dominant if one.cluster == index]
                excerpt = identify.excerpt([samples], longest_spans(spans))
                voices[index] = self._with_filtered(voice.recorded, excerpt)
        return identify.match(voices, self.people)

    def _enrol(self, source: VoiceSource) -> None:
        try:
            channels = decode(source.recording).channels
        except RecordingError as error:
            raise OptionError(f"voice sample {source.recording}: {error}") from None
        for name, spans in source.people.items():
            samples = identify.excerpt(channels, spans)
            if recorded := self._main_voice(samples):
                self.people.setdefault(name, []).append(self._with_filtered(recorded, samples))
            elif spans is None:  # in a meeting, someone may well have said too little
                raise OptionError(
                    f"voice sample {source.recording}: under {identify.MIN_SECONDS:g} s of speech"
                )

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
        labels = self.clustering.labels(speech.embeddings, Adjacency.between(speech.pieces), None)
        found = speech.embeddings.grouped(labels)
        return found[found.seconds.argmax(0, keepdims=True)]
