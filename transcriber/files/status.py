"""Whether the transcript under a recording's name is that recording's."""

import os
import sys
from functools import lru_cache
from pathlib import Path

from transcriber.errors import RecordingError
from transcriber.files.fingerprint import Fingerprint, time_of
from transcriber.files.scan import TRANSCRIPT_ENDING, Status, is_recording, status_of
from transcriber.saved.markdown.header import Header

_SECOND = 1_000_000_000  # nanoseconds
# On Windows, st_ctime is the time of creation, which renaming and overwriting leave as it was.
_HAS_CHANGE_TIMES = sys.platform != "win32"


def is_transcript_of(source: Path, markdown: Path, header: Header, names_another: bool) -> bool:
    """`names_another`: the header's `Source` is some other path.

    The recording is not opened while it has the size and the time that the header knows.
    """
    if not header.is_transcript or (names_another and not header.fingerprint):
        return False
    try:
        status = status_of(source)
        is_unchanged = not names_another and _is_unchanged(status, markdown, header)
        return is_unchanged or _matches(source, status, header)
    except OSError:
        return True  # a recording that cannot be read is no reason to replace a transcript


def recording_of(markdown: Path, header: Header) -> Path | None:
    """The one that the header names or, if both were renamed, one of the transcript's name."""
    named, stem = markdown.parent / header.link, markdown.name.removesuffix(TRANSCRIPT_ENDING)
    if header.link and os.path.exists(named) and is_transcript_of(named, markdown, header, False):  # noqa: PTH110
        return named.parent.resolve() / named.name
    for path in sorted(markdown.parent.iterdir()):
        is_namesake = stem in (path.stem, path.name) and (is_recording(path.name) or path.is_dir())
        if is_namesake and is_transcript_of(path, markdown, header, True):
            return path
    return None


def _is_unchanged(recording: Status, markdown: Path, header: Header) -> bool:
    if not header.fingerprint:
        is_older = _HAS_CHANGE_TIMES and recording.changed < status_of(markdown).changed
        return is_older or header.duration is None
    # A recorder without a clock gives its files of one length the same time, in whole seconds.
    is_exact = recording.modified % _SECOND != 0 or recording.is_online_only
    return is_exact and header.fingerprint[:2] == (recording.size, time_of(recording))


@lru_cache(maxsize=1024)  # `watch` asks again at every poll; `status` is for the key
def _matches(source: Path, status: Status, header: Header) -> bool:
    if header.fingerprint:
        return Fingerprint(*header.fingerprint).matches(source)
    from transcriber.audio import decode, probe_duration

    try:  # a container's own figure can be an estimate, or that of its video
        return header.agrees(probe_duration(source)) or header.agrees(decode(source).duration)
    except RecordingError:
        return False
