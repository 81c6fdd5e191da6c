"""What the top of a Markdown transcript says: whose it is, and whether it has been edited."""

import os
import re
import zlib
from dataclasses import astuple, dataclass, field
from pathlib import Path

from transcriber.files.fingerprint import Fingerprint
from transcriber.render.markdown import NO_SPEECH, unescape
from transcriber.render.text import CLOCK, seconds

# Editors rewrite the bullets and the emphasis, so any are accepted.
TITLE = re.compile(r"#+ +Transcript: +(.*?)\s*$")
FACT = re.compile(
    r"\s*(?:[-*+]\s+)?[*_]*(Date|Model|Language|Duration|Speakers|Source|Warning)"
    r"(?:[*_]*:|:[*_]+)\s+(.*?)\s*$"
)
STAMP = re.compile(rf"[*_]*\\?\[({CLOCK})(?: *[-–—] *({CLOCK}))?\\?\][*_]*")
CHECKSUMS = re.compile(r"<!-- recording ((?:[0-9a-f]+-){3}[0-9a-f]+), text ([0-9a-f]+) -->")
_ONE_VOICE = "Only one voice was found"


@dataclass(frozen=True)
class Header:
    """The file may have been edited, so any part can be missing."""

    title: str = ""
    facts: dict[str, str] = field(default_factory=dict, hash=False)
    fingerprint: Fingerprint | None = None
    is_transcript: bool = True  # false for an empty file, or for someone's notes under this name
    lacks_speakers: bool = False  # and diarization might add them
    modified: int = 0  # nanoseconds

    @property
    def source(self) -> str:
        return self.facts.get("Source", "")

    @property
    def duration(self) -> float | None:
        found = re.match(CLOCK, self.facts.get("Duration", ""))
        return seconds(found[0]) if found else None


def read_header(path: Path) -> Header | None:
    """None if there is no such file."""
    title, fingerprint, has_body, wants_speakers = "", None, False, True
    facts: dict[str, str] = {}
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            modified = os.fstat(file.fileno()).st_mtime_ns
            for line in file:
                if found := TITLE.match(line):
                    title = title or unescape(found[1])
                elif found := FACT.match(line):
                    facts.setdefault(found[1], unescape(found[2]))
                    wants_speakers &= found[1] != "Speakers" and _ONE_VOICE not in line
                elif found := CHECKSUMS.search(line):
                    fingerprint = Fingerprint(*(int(part, 16) for part in found[1].split("-")))
                elif line.startswith(NO_SPEECH) or "\0" in line:  # in doubt, UTF-16 is a transcript
                    has_body, wants_speakers = True, False
                elif STAMP.match(line):
                    has_body = True
                    if facts:
                        break
    except PermissionError:
        return Header() if os.path.isfile(path) else None  # noqa: PTH113  Path's own may raise
    except OSError:
        return None
    is_transcript = bool(title or fingerprint or has_body or "Duration" in facts)
    return Header(title, facts, fingerprint, is_transcript, wants_speakers, modified)


def with_checksums(markdown: str, fingerprint: Fingerprint) -> str:
    """Add the comment that ties a transcript to its recording, and shows later edits."""
    markdown = without_checksums(markdown)
    recording = "-".join(f"{part:x}" for part in astuple(fingerprint))
    comment = f"<!-- recording {recording}, text {zlib.crc32(markdown.encode()):08x} -->"
    return markdown.replace("\n\n---\n", f"\n\n{comment}\n\n---\n", 1)


def without_checksums(markdown: str) -> str:
    return re.sub(f"{CHECKSUMS.pattern}\n\n", "", markdown, count=1)


def is_unedited(path: Path) -> bool:
    """Whether a Markdown file is just as it was written. False if that cannot be told."""
    markdown = path.read_bytes().decode(errors="replace")
    found = CHECKSUMS.search(markdown)
    return bool(found and int(found[2], 16) == zlib.crc32(without_checksums(markdown).encode()))
