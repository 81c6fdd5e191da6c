"""Speech recognition: samples in, timed words out. It knows nothing of speakers."""

from transcriber.asr.recognition import Recognition
from transcriber.asr.recognizer import Recognizer

__all__ = ["Recognition", "Recognizer"]
