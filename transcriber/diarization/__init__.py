"""Who spoke when: samples in, intervals out. It knows nothing of text."""

from transcriber.diarization.diarizer import Diarization, Diarizer
from transcriber.settings import Settings

__all__ = ["Diarization", "Diarizer", "create_diarizer"]


def create_diarizer(settings: Settings) -> Diarizer:
    if settings.diarizer == "sherpa":
        from transcriber.diarization.sherpa import SherpaDiarizer

        return SherpaDiarizer(settings)
    from transcriber.diarization.fast.diarizer import FastDiarizer

    return FastDiarizer(settings)
