"""Read a folder that has one file for each participant of a meeting."""

import re
from pathlib import Path

from transcriber.audio import Audio, decode
from transcriber.errors import RecordingError
from transcriber.files.scan import files_of

_ZOOM_NAME = re.compile(r"audio(.+?)\d{9,}")  # as in audioAnnaLee11234567890.m4a


def read_tracks(folder: Path) -> Audio:
    """A channel for each file, titled with its person's name. The files begin together."""
    channels, damage, names = [], [], []
    for path in files_of(folder):
        try:
            track = decode(path, split_channels=False)
        except RecordingError as error:
            raise RecordingError(f"{path.name}: {error}") from None
        channels += track.channels
        damage += track.damage
        names.append(zoom[1] if (zoom := _ZOOM_NAME.fullmatch(path.stem)) else path.stem)
    if not channels:
        raise RecordingError("the folder holds no recordings")
    length = max(map(len, channels))
    for channel in channels:
        channel.resize(length, refcheck=False)
    return Audio(channels, sorted(damage), names)
