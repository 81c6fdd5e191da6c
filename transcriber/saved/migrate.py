"""What releases 0.1 and 0.2 wrote: warnings without their kind, and exports without a record.

An export that was copied without its record is read in the same way.
"""

import html
import json
import re
import zipfile
import zlib
from collections import Counter
from itertools import groupby
from pathlib import Path

from transcriber.render import to_text
from transcriber.saved.record import History, digest
from transcriber.transcript import NoticeKind, Transcript

_KINDS: dict[str, NoticeKind] = {
    "Only one voice was found": "one_voice",
    "speakers are not labelled": "no_speakers",
    "may not be a separate person": "small_speaker",
    "no known speaker": "unknown_speaker",
    "Asked for": "speaker_count",
    "There is no speech": "no_speech",
    "Audio is damaged": "damage",
    "Text may be missing": "missing_text",
    "may be looping": "looping_text",
    "like another language": "foreign_speech",
}
_OPENINGS = {"txt": r"\s*Transcript:\s", "csv": "start.end.speaker.text\n"}
_LEAST_SHARED_WORDS = 0.5  # of the Markdown's, in a file that was made from it


def kind_of(warning: str) -> NoticeKind:
    return next((kind for sign, kind in _KINDS.items() if sign in warning), "other")


def history_of(path: Path, transcript: Transcript, markdown: str) -> History | None:
    """None if the file is not an export of this transcript. In doubt, it counts as edited."""
    kind = path.suffix[1:]
    try:
        content = path.read_bytes()
        # 0.2 put a checksum of the content in the last digits of the modification time.
        is_intact = path.stat().st_mtime_ns % 10**7 == (zlib.crc32(content) % 99_999 + 1) * 100
        if kind == "docx":
            with zipfile.ZipFile(path) as archive:
                text = archive.read("word/document.xml").decode()
            text, kind = html.unescape(re.sub("<.*?>", " ", text)), "txt"
        else:
            text = content.decode("utf-8-sig", "replace").replace("\r", "")
        found, due = _words(text, kind), _words(to_text(transcript, kind), kind)
    except OSError, ValueError, LookupError, TypeError, zipfile.BadZipFile:
        return None
    is_alike = len(found.keys() & due.keys()) >= _LEAST_SHARED_WORDS * len(due)
    if not (is_intact or (is_alike and re.match(_OPENINGS.get(kind, ""), text))):
        return None
    has_comments = kind == "html" and re.search(
        r'"markdown":"[^\n]*(~~|u003c!-- (?!rec|kind))', text
    )
    is_current = found == due and not has_comments
    return History({digest(content) if is_intact else "": markdown if is_current else ""})


def _words(text: str, kind: str) -> Counter[str]:
    """The speech, names and notes of an export, whatever its times and layout."""
    if kind == "json":
        text = " ".join(f"{turn['speaker']} {turn['text']}" for turn in json.loads(text)["turns"])
    elif kind == "html":
        data = json.loads(re.findall(r'type="application/json">(.*?)</script>', text)[0])
        turns = [turn["words"] if isinstance(turn, dict) else turn for turn in data["turns"]]
        names = data["names"] if "names" in data else {t["speaker"] or "" for t in data["turns"]}
        text = " ".join([*names, *("".join(word[0] for word in own) for own in turns)])
    elif kind == "vtt":  # each cue repeats its speaker
        voices = [voice for voice, _ in groupby(re.findall("<v (.*?)>", text))]
        text = " ".join([re.sub("<v .*?>", "", text), *voices])
    text = re.sub(r"(?m)^\d+$|\d+[:.][\d:.,]+|\u2060", "", text)
    return Counter(re.findall(r"[\u0e00-\u9fff]|[^\W\u0e00-\u9fff]+|[.,?!]", text))
