"""Put the voice features of clips on their recording's timeline."""

import numpy as np

from transcriber.asr.clips import Clip
from transcriber.models.graph import Array
from transcriber.voice_features import FRAME_SECONDS


def lay_out(clip: Clip, rows: Array, frames: Array) -> None:
    """Copy a clip's rows to the frames of its recording."""
    for stretch, offset in zip(clip.stretches, clip.offsets, strict=False):
        start, end = (round(time / FRAME_SECONDS) for time in stretch.audio)
        first = round(offset / FRAME_SECONDS)
        frames[start:end] = rows.take(np.arange(first, first + end - start), axis=0, mode="clip")
