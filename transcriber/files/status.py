"""Whether the transcript under a recording's name is that recording's."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from transcriber.files.fingerprint import has_length, time_of
from transcriber.files.header import Header

_SAVING_TIME = 200_000_000  # nanoseconds from an editor's last write to its renaming of the file


def is_transcript_of(source: Path, markdown: Path, header: Header, names_another: bool) -> bool:
    """`names_another`: the header's `Source` is some other path.

    The recording is opened only if it has changed, or may have, since the transcript did.
    """
    if not header.is_transcript or (names_another and not header.fingerprint):
        return False
    try:
        recording, transcript = source.stat(), markdown.stat()
        if not names_another and _is_unchanged(recording, transcript, header):
            return True
        matches = _matches(source, recording.st_size, _changed(recording), header)
    except OSError:
        return True  # a recording that cannot be read is no reason to replace a transcript
    if matches and (header.fingerprint or header.duration is not None):
        with suppress(OSError):  # renews the transcript's change time, which spares the next check
            markdown.chmod(transcript.st_mode)
    return matches


def _is_unchanged(recording: os.stat_result, transcript: os.stat_result, header: Header) -> bool:
    if _changed(recording) >= _changed(transcript):
        return False
    if not (known := header.fingerprint):
        return True
    # A transcript that is newer only because it was edited says nothing about its recording.
    was_checked = transcript.st_ctime_ns - transcript.st_mtime_ns > _SAVING_TIME
    return known.size == recording.st_size and (known.modified == time_of(recording) or was_checked)


def _changed(status: os.stat_result) -> int:
    """A file that is renamed or unpacked into place keeps its old modification time."""
    return max(status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=1024)  # `watch` asks again at every poll; `size` and `changed` are for the key
def _matches(source: Path, size: int, changed: int, header: Header) -> bool:
    if header.fingerprint:
        return header.fingerprint.matches(source)
    return header.duration is None or has_length(source, header.duration)
