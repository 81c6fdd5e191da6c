"""Who spoke when: samples in, intervals out. It knows nothing of text."""

from transcriber.diarization.diarizer import Diarizer, LoadExtractor
from transcriber.errors import ModelError, describe
from transcriber.settings import Settings
from transcriber.transcript import Diarization

__all__ = ["Diarization", "Diarizer", "create_diarizer"]


def create_diarizer(settings: Settings, load_extractor: LoadExtractor) -> Diarizer:
    """Load the diarizer that the settings name, importing only that one.

    `load_extractor` is called only if CAM++ is not to be had.
    """
    try:
        if settings.diarizer == "sherpa":
            from transcriber.diarization.sherpa import SherpaDiarizer

            return SherpaDiarizer(settings)
        from transcriber.diarization.fast.diarizer import FastDiarizer
    except ImportError as error:
        raise ModelError(f"cannot load the diarizer: {describe(error)}") from error
    return FastDiarizer(settings, load_extractor)
