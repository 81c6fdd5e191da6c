"""Whether the transcript under a recording's name is that recording's."""

import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from transcriber.files.fingerprint import has_length, time_of
from transcriber.files.header import Header
from transcriber.files.scan import Status, status_of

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


def _is_unchanged(recording: Status, transcript: Status, header: Header) -> bool:
    if not _HAS_CHANGE_TIMES:
        return _has_known_size_and_time(recording, header)
    if recording.changed >= transcript.changed:
        return False
    if not (known := header.fingerprint):
        return True
    # A transcript that is newer only because it was edited says nothing about its recording.
    was_checked = transcript.changed - transcript.modified > _SAVING_TIME
    return known.size == recording.size and (known.modified == time_of(recording) or was_checked)


def _has_known_size_and_time(recording: Status, header: Header) -> bool:
    if not (known := header.fingerprint) or known.size != recording.size:
        return False
    # A recorder without a clock gives its files of one length the same time, in whole seconds.
    is_exact = recording.modified % _SECOND != 0
    return known.modified == time_of(recording) and (is_exact or recording.is_online_only)


@lru_cache(maxsize=1024)  # `watch` asks again at every poll; `status` is for the key
def _matches(source: Path, status: Status, header: Header) -> bool:
    if header.fingerprint:
        return header.fingerprint.matches(source)
    return header.duration is None or has_length(source, header.duration)
