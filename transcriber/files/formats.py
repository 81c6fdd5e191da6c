"""Which of the formats beside a Markdown transcript need writing."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from transcriber.files.header import Header, is_unedited
from transcriber.files.marks import is_marked
from transcriber.files.naming import Target
from transcriber.settings import FORMATS

_LEAST_SHARED_WORDS = 0.8  # of the Markdown's, in a file that was made from it
_WRITING_SECONDS = 0.25  # by which version 0.1 wrote the Markdown after the other formats
_COPYING_SECONDS = 60  # between the files of one transcript, when a folder is copied


def stale_formats(target: Target, kinds: Iterable[str]) -> list[str]:
    """Those of `kinds` that are missing, or older than the finished Markdown."""
    header = target.existing
    assert header
    return [
        kind
        for kind in kinds
        if kind != "md" and (kind != "rttm" or "Speakers" in header.facts)
        if _is_stale(target.output(kind), target.markdown, header)
    ]


def _is_stale(path: Path, markdown: Path, header: Header) -> bool:
    try:
        lag = (header.modified - path.stat().st_mtime_ns) / 1e9
        if lag <= 0 or is_marked(path):
            return lag > 0
        if header.fingerprint:
            return lag > _COPYING_SECONDS or not is_unedited(markdown)
        return lag > _WRITING_SECONDS
    except OSError:
        return True


def derived_formats(target: Target) -> list[str]:
    """The formats that we wrote beside the Markdown, and that must be redone with it."""
    paths = {kind: target.output(kind) for kind in FORMATS if kind != "md"}
    return [
        kind
        for kind, path in paths.items()
        if os.access(path, os.R_OK | os.W_OK) and path.is_file()
        if is_marked(path) or _repeats_text(path, target.markdown)
    ]


def _repeats_text(path: Path, markdown: Path) -> bool:
    """Finds our files that have no mark: those that were copied, or written by version 0.1."""
    if not os.access(markdown, os.R_OK):
        return False
    spoken = markdown.read_text("utf-8", "replace").partition("\n---\n")[2]
    ours, theirs = (
        set(re.findall(r"[^\W\d_]+", text)) for text in (spoken, path.read_text("utf-8", "replace"))
    )
    return len(ours & theirs) > _LEAST_SHARED_WORDS * len(ours)
