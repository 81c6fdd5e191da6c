"""Read a folder that has one file for each participant of a meeting."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from transcriber.errors import RecordingError
from transcriber.files.scan import files_of

if TYPE_CHECKING:
    from transcriber.audio import Audio

# Zoom joins a name, a count and the meeting's id: audioAnnaLee11234567890.m4a.
_ZOOM_TRACK = re.compile(r"audio(.+?)\d{10,}|audio_only_\d+_(.+)")
_ZOOM_MIX = re.compile(r"(audio|video)\d{9,11}|audio_only(_\d+)?|zoom_\d+")
_ZOOM_ID = 10  # digits, unless the files show otherwise


def track_names(folder: Path) -> dict[Path, str]:
    """Each person's file, and their name. Zoom's mix of them all is left out."""
    paths = files_of(folder)
    own = [path for path in paths if not _ZOOM_MIX.fullmatch(path.stem)] or paths
    stems = [path.stem for path in paths if re.fullmatch(r"audio.*\d{9}", path.stem)]
    shared = len(os.path.commonprefix([stem[::-1] for stem in stems]))  # noqa: RUF071
    digits = shared if 9 <= shared <= 11 else _ZOOM_ID
    counts = [stem[-digits - 1] for stem in stems]

    def name(stem: str) -> str:
        if _ZOOM_MIX.fullmatch(stem) or not (found := _ZOOM_TRACK.fullmatch(stem)):
            return stem
        if found[2]:
            return found[2].replace("_", " ")
        rest, count = stem[len("audio") : -digits], stem[-digits - 2 : -digits]
        is_long = count.isdecimal() and 10 <= int(count) <= len(own)
        has_two_digits = is_long and (count[1] == "0" or counts.count(count[1]) > 1)
        return rest[: -1 - has_two_digits] or stem

    return {path: name(path.stem) for path in own}


def read_recording(source: Path, split_channels: bool | None) -> Audio:
    """A file, or a folder of tracks."""
    from transcriber.audio import decode

    return read_tracks(source) if source.is_dir() else decode(source, split_channels)


def read_tracks(folder: Path) -> Audio:
    """A channel for each file, titled with its person's name. The files begin together."""
    from transcriber.audio import Audio, decode

    channels, damage, names = [], [], track_names(folder)
    for path in names:
        try:
            track = decode(path, split_channels=False)
        except RecordingError as error:
            raise RecordingError(f"{path.name}: {error}") from None
        channels += track.channels
        damage += track.damage
    if not channels:
        raise RecordingError("the folder holds no recordings")
    length = max(map(len, channels))
    for channel in channels:
        channel.resize(length, refcheck=False)
    return Audio(channels, sorted(damage), list(names.values()))
