"""What the top of a Markdown transcript says: whose it is, and whether it has been edited."""

import os
import re
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from transcriber.render.markdown import NO_SPEECH, unescape
from transcriber.render.text import CLOCK, seconds
from transcriber.saved import migrate
from transcriber.saved.markdown.blocks import LINE
from transcriber.saved.markdown.private import STAMP, mask, visible
from transcriber.saved.record import digest

# Editors rewrite the bullets and the emphasis, so any are accepted.
TITLE = re.compile(r"#+\s+Transcript:\s+(.*?)\s*$")
_FACT = re.compile(
    r"\s*(?:[-*+]\s+)?[*_]*(Recorded|Date|Model|Language|Duration|Speakers|Source|Warning)"
    r"(?:[*_]*:|:[*_]+)\s+(.*)",
    re.DOTALL,
)
CHECKSUMS = re.compile(r"<!-- recording ((?:[0-9a-f]+-){3}[0-9a-f]+), text ([0-9a-f]+) -->\n*")
_BODY = re.compile(rf"^[ \t]*(?:{STAMP.pattern}|{re.escape(NO_SPEECH)})", re.MULTILINE)
_LENGTH_ERROR = 0.25  # seconds by which two readings of one recording's length may differ


@dataclass(frozen=True)
class Header:
    """The file may have been edited, so any part can be missing."""

    title: str = ""
    facts: dict[str, str] = field(default_factory=dict, hash=False)
    fingerprint: tuple[int, ...] = ()  # of the recording
    is_transcript: bool = True  # false for an empty file, or for someone's notes under this name
    is_legible: bool = True  # false for UTF-16
    is_unedited: bool = False  # also false if that cannot be told
    lacks_speakers: bool = False  # and diarization might add them
    digest: str = ""  # of the whole file

    @property
    def link(self) -> str:
        """The way to the recording."""
        return self.facts.get("Source") or self.title

    @property
    def duration(self) -> float | None:
        found = re.match(CLOCK, self.facts.get("Duration", ""))
        return seconds(found[0]) if found else None

    def agrees(self, length: float) -> bool:
        """Whether a length may be the stated one, which is cut to whole seconds."""
        return (stated := self.duration) is None or abs(length - stated - 0.5) < 0.5 + _LENGTH_ERROR


def read_header(path: Path) -> Header | None:
    """None if there is no such file."""
    try:
        content = path.read_bytes()
    except OSError:
        return Header() if os.path.isfile(path) else None  # noqa: PTH113  Path's own may raise
    text = content.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")
    body, checksums = _BODY.search(text), CHECKSUMS.search(text)
    lines = LINE.findall(visible(mask(text[: body.start()] if body else text)[0]))
    title = next((unescape(name[1]) for line in lines if (name := TITLE.match(line))), "")
    found = entries(lines).values()
    facts = {key: unescape(value) for key, value, _ in found}
    is_settled = "Speakers" in facts or any(kind == "one_voice" for *_, kind in found)
    return Header(
        title,
        facts,
        tuple(int(part, 16) for part in checksums[1].split("-")) if checksums else (),
        bool(title or checksums or body or "Duration" in facts),
        "\0" not in text,
        bool(checksums and int(checksums[2], 16) == _checksum(text.replace(checksums[0], "", 1))),
        not (is_settled or (body and NO_SPEECH in body[0])),
        digest(content),
    )


def entries(lines: list[str]) -> dict[int, tuple[str, str, str]]:
    """Key, value and a warning's kind, by line. A rule or a heading ends the header."""
    found: dict[int, tuple[str, str, str]] = {}
    for index, line in enumerate(lines):
        if fact := _FACT.match(line):
            value, _, tag = re.sub(r"\s*\n\s*", " ", fact[2]).partition("<!-- kind: ")
            kind = fact[1] == "Warning" and (tag.partition(" ")[0] or migrate.kind_of(value))
            found[index] = fact[1], value.strip(), kind or ""
        elif found and re.match(r"#|([-*_] *){3,}$", line):
            break
    return found


def with_checksums(markdown: str, fingerprint: tuple[int, ...]) -> str:
    """Add the comment that ties a transcript to its recording, and shows later edits."""
    markdown, recording = CHECKSUMS.sub("", markdown, 1), "-".join(f"{n:x}" for n in fingerprint)
    comment = f"<!-- recording {recording}, text {_checksum(markdown):08x} -->"
    return markdown.replace("\n\n---\n", f"\n\n{comment}\n\n---\n", 1)


def _checksum(markdown: str) -> int:
    return zlib.crc32(markdown.encode())
