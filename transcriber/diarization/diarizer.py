"""What both diarizers offer, and the model files that they need."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path

from transcriber.audio import Samples, StereoCues
from transcriber.errors import OptionError
from transcriber.models import store
from transcriber.models.catalogue import EMBEDDINGS, SEGMENTATIONS
from transcriber.settings import Settings, parse_options
from transcriber.transcript import Diarization, Interval
from transcriber.voice_features import VoiceFeatures

type Span = tuple[float, float]
type LoadExtractor = Callable[[], Callable[[Samples], VoiceFeatures | None]]


class Diarizer(ABC):
    """Finds who speaks when. It keeps nothing from one recording to the next."""

    notes: Sequence[str] = ()  # for the user, once in a run

    @abstractmethod
    def analyse(
        self,
        samples: Samples,
        speakers: int | range | None,
        cues: StereoCues | None = None,
        voices: VoiceFeatures | None = None,
    ) -> Diarization:
        """Like `diarize`, but also gives the timeline for the merge, and names.

        `cues` are those of the stereo pair that `samples` were mixed from, and `voices` are the
        recogniser's. Only `fast` uses them.
        """

    def enrol(self, name: str, channels: list[Samples], spans: list[Span] | None) -> None:
        """Learn a person's voice from spans of a recording, or from all of it.

        Raises:
            RecordingError: There is too little speech.
        """
        raise OptionError("voices needs diarizer=fast")

    def diarize(self, samples: Samples, speakers: int | range | None = None) -> list[Interval]:
        """Find who speaks when.

        Args:
            samples: 16 kHz mono audio, as from `load_audio`.
            speakers: The number of voices, if it is known, or a `range` of such numbers.

        Returns:
            Intervals in seconds, in order of start. Those of different clusters may overlap.
        """
        if not isinstance(speakers, range):
            speakers = parse_options({"speakers": speakers}, Path()).get("speakers")
        elif not speakers or speakers.start < 1 or speakers.step != 1:
            raise OptionError(f"bad value speakers={speakers}: use consecutive numbers, 1 or more")
        return self.analyse(samples, speakers).intervals


def model_files(settings: Settings) -> tuple[Path, Path]:
    """The segmentation and embedding models, downloaded if need be."""
    embedding = embedding_file(settings)  # first, as its name may be wrong
    return segmentation_file(settings), embedding


def segmentation_file(settings: Settings) -> Path:
    return store.pinned_file(SEGMENTATIONS[settings.segmentation], settings.models_dir)


def embedding_file(settings: Settings) -> Path:
    name = settings.embedding or ("wespeaker" if settings.diarizer == "sherpa" else "campplus")
    if name in EMBEDDINGS:
        return store.pinned_file(EMBEDDINGS[name], settings.models_dir)
    if found := store.local_model(name, settings.models_dir):
        return found
    raise OptionError(f"embedding={name} is neither a file nor one of {', '.join(EMBEDDINGS)}")
