"""What both diarizers offer, and the model files that they need."""

from abc import ABC, abstractmethod
from pathlib import Path

from transcriber.audio import Samples, StereoCues
from transcriber.errors import OptionError
from transcriber.models import store
from transcriber.models.catalogue import EMBEDDINGS, SEGMENTATIONS
from transcriber.settings import Settings, parse_options
from transcriber.transcript import Diarization, Interval


class Diarizer(ABC):
    """Finds who speaks when. It keeps nothing from one recording to the next."""

    @abstractmethod
    def analyse(
        self, samples: Samples, speakers: int | range | None, cues: StereoCues | None = None
    ) -> Diarization:
        """Like `diarize`, but also gives the timeline for the merge, and names.

        `cues` are those of the stereo pair that `samples` were mixed from. Only `fast` uses them.
        """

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
    name = settings.embedding or ("wespeaker" if settings.diarizer == "sherpa" else "campplus")
    if name in EMBEDDINGS:
        embedding = store.pinned_file(EMBEDDINGS[name], settings.models_dir)
    elif found := store.local_model(name, settings.models_dir):
        embedding = found
    else:
        raise OptionError(f"embedding={name} is neither a file nor one of {', '.join(EMBEDDINGS)}")
    return store.pinned_file(SEGMENTATIONS[settings.segmentation], settings.models_dir), embedding
