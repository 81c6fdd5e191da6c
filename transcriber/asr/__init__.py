"""Speech recognition: samples in, timed words out. It knows nothing of speakers."""

from transcriber.asr.engine import Engine
from transcriber.asr.load import load_engine
from transcriber.asr.recognition import Recognition, recognize
from transcriber.asr.recognizer import Recognizer

__all__ = ["Engine", "Recognition", "Recognizer", "load_engine", "recognize"]
