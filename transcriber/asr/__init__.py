"""Speech recognition: samples in, timed words out. It knows nothing of speakers."""

from transcriber.asr.recognition import Recognition
from transcriber.asr.recognizer import Recognizer
from transcriber.asr.voices import VoiceExtractor

__all__ = ["Recognition", "Recognizer", "VoiceExtractor"]
