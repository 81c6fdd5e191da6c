"""Whether the transcript under a recording's name is that recording's."""

import os
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from transcriber.errors import RecordingError
from transcriber.files.fingerprint import Fingerprint, time_of
from transcriber.files.scan import TRANSCRIPT_ENDING, Status, is_recording, status_of
from transcriber.saved.markdown.header import Header

_SAVING_TIME = 200_000_000  # nanoseconds from an editor's last write to its renaming of the file
_SECOND = 1_000_000_000  # nanoseconds
# On Windows, st_ctime is the time of creation, which renaming and overwriting leave as it was.
_HAS_CHANGE_TIMES = sys.platform != "win32"


def is_transcript_of(source: Path, markdown: Path, header: Header, names_another: bool) -> bool:
    """`names_another`: the header's `Source` is some other path.

    The recording is opened only if it has changed, or may have, since the transcript did.
    """
    if not header.is_transcript or (names_another and not header.fingerprint):
        return False
    try:
        recording, transcript = status_of(source), status_of(markdown)
        if not names_another and _is_unchanged(recording, transcript, header):
            return True
        matches = _matches(source, recording, header)
    except OSError:
        return True  # a recording that cannot be read is no reason to replace a transcript
    if _HAS_CHANGE_TIMES and matches and (header.fingerprint or header.duration is not None):
        with suppress(OSError):  # renews the transcript's change time, which spares the next check
            markdown.chmod(markdown.stat().st_mode)
    return matches


def recording_of(markdown: Path, header: Header) -> Path | None:
    """The one that the header names or, if both were renamed, one of the transcript's name."""
    named, stem = markdown.parent / header.link, markdown.name.removesuffix(TRANSCRIPT_ENDING)
    if header.link and os.path.exists(named) and is_transcript_of(named, markdown, header, False):  # noqa: PTH110
        return Path(os.path.normpath(named))
    for path in sorted(markdown.parent.iterdir()):
        is_namesake = stem in (path.stem, path.name) and (is_recording(path.name) or path.is_dir())
        if is_namesake and is_transcript_of(path, markdown, header, True):
            return path
    return None


def _is_unchanged(recording: Status, transcript: Status, header: Header) -> bool:
    is_older = _HAS_CHANGE_TIMES and recording.changed < transcript.changed
    if not header.fingerprint or (known := Fingerprint(*header.fingerprint)).size != recording.size:
        return is_older and not header.fingerprint
    has_known_time = known.modified == time_of(recording)
    if not _HAS_CHANGE_TIMES:
        # A recorder without a clock gives its files of one length the same time, in whole seconds.
        return has_known_time and (recording.modified % _SECOND != 0 or recording.is_online_only)
    # A transcript that is newer only because it was edited says nothing about its recording.
    return is_older and (has_known_time or transcript.changed - transcript.modified > _SAVING_TIME)


@lru_cache(maxsize=1024)  # `watch` asks again at every poll; `status` is for the key
def _matches(source: Path, status: Status, header: Header) -> bool:
    if header.fingerprint:
        return Fingerprint(*header.fingerprint).matches(source)
    from transcriber.audio import decode, probe_duration

    try:  # a container's own figure can be an estimate, or that of its video
        return header.agrees(probe_duration(source)) or header.agrees(decode(source).duration)
    except RecordingError:
        return header.duration is None
