"""What both diarizers offer, and the model files that they need."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path

from transcriber.audio import Samples
from transcriber.errors import OptionError
from transcriber.models import store
from transcriber.models.catalogue import EMBEDDINGS, SEGMENTATIONS
from transcriber.settings import Settings, parse_options
from transcriber.transcript import Interval


@dataclass(frozen=True)
class Diarization:
    intervals: list[Interval]  # overlaps included
    dominant: list[Interval]  # what the merge reads: one voice at a time, where that is known
    names: dict[int, str] = field(default_factory=dict)


class Diarizer(ABC):
    """Keeps nothing from one recording to the next."""

    @abstractmethod
    def analyse(self, samples: Samples, speakers: int | None) -> Diarization: ...

    def diarize(self, samples: Samples, speakers: int | None = None) -> list[Interval]:
        """Who speaks when in 16 kHz mono samples, in seconds, with overlaps."""
        parse_options({"speakers": speakers}, Path())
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
