"""Who spoke when: samples in, intervals out. It knows nothing of text."""

from transcriber.diarization.diarizer import Diarizer
from transcriber.settings import Settings
from transcriber.transcript import Diarization

__all__ = ["Diarization", "Diarizer", "create_diarizer"]


def create_diarizer(settings: Settings) -> Diarizer:
    """Load the diarizer that the settings name, importing only that one."""
    if settings.diarizer == "sherpa":
        from transcriber.diarization.sherpa import SherpaDiarizer

        return SherpaDiarizer(settings)
    from transcriber.diarization.fast.diarizer import FastDiarizer

    return FastDiarizer(settings)
