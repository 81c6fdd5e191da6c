"""Any recording -> 16 kHz samples on the timeline that a player shows."""

from transcriber.audio.decoding import Audio, decode, load_audio, probe_duration
from transcriber.audio.samples import Samples, normalize
from transcriber.audio.stereo import StereoCues
from transcriber.transcript import RATE

__all__ = [
    "RATE",
    "Audio",
    "Samples",
    "StereoCues",
    "decode",
    "load_audio",
    "normalize",
    "probe_duration",
]
