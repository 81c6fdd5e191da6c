"""The record beside a transcript: a line of JSON with hashes, and a line with word times."""

import hashlib
import json
import os
from bisect import bisect_left, bisect_right
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

from transcriber.saved.writing import content_of
from transcriber.transcript import Transcript, Turn, Word

_VERSION = 1
_MOST_VERSIONS = 20  # of one export, that are recognised when they are restored
_UNREADABLE = (OSError, ValueError, LookupError, TypeError)


def digest(content: bytes) -> str:
    """Git and editors change line endings, which is no edit."""
    return hashlib.sha256(content.replace(b"\r", b"")).hexdigest()[:16]


@dataclass(frozen=True)
class Times:
    """The recognised words, in their turns, and the exact span of each warning."""

    duration: float
    turns: list[Turn]
    spans: list[tuple[float, float]]

    @classmethod
    def of(cls, transcript: Transcript) -> Self:
        spans = [warning.span for warning in transcript.warnings if warning.span]
        return cls(transcript.duration, transcript.turns, spans)


@dataclass(frozen=True)
class History:
    """The versions of an export that we wrote, the latest last."""

    # Each one's digest -> its Markdown's, with a mark if it is a clean copy.
    versions: dict[str, str] = field(default_factory=dict)
    sizes: list[int] = field(default_factory=list)  # in bytes

    def made_from(self, path: str) -> str:
        """An edited export counts as the latest. It is read only if it may be an earlier one."""
        *earlier, latest = self.versions.values()
        *earlier_sizes, size = self.sizes or [-1]
        if not earlier or (os.path.getsize(path) == size and size not in earlier_sizes):  # noqa: PTH202
            return latest
        return self.versions.get(digest(content_of(Path(path))), latest)

    def after(self, old: bytes, new: bytes, made_from: str) -> History:
        """When `new` has replaced `old`."""
        latest = digest(new)
        earlier = [pair for pair in self.versions.items() if pair[0] not in (latest, "")]
        versions = dict([*earlier, (latest, made_from)][-_MOST_VERSIONS:])
        return History(versions, [*(self.sizes or [len(old)])[-_MOST_VERSIONS:], len(new)])


class Hashes(NamedTuple):
    link: str  # the way to the Markdown
    markdown: str  # the digest of the version that the record was made from
    exports: dict[str, History]
    clean: bool  # whether the exports are a clean copy


def read_hashes(path: Path) -> Hashes:
    with suppress(*_UNREADABLE), path.open("rb") as file:
        data = json.loads(file.readline())
        found, sizes = dict(data["exports"]), dict(data.get("sizes", {}))
        exports = {k: History(dict(own), sizes.get(k, [])) for k, own in found.items() if own}
        return Hashes(str(data["link"]), data["markdown"], exports, bool(data.get("clean")))
    return Hashes("", "", {}, False)


def read_times(path: Path) -> Times | None:
    """From a record or a JSON export. None if the file has none."""
    with suppress(*_UNREADABLE):
        if path.suffix == ".json":
            data = json.loads(path.read_bytes())
            spans = [(w["start"], w["end"]) for w in data["warnings"] if w["end"] is not None]
            turns = _json_turns(data["turns"], data["words"])
            return None if "estimated" in data else Times(float(data["duration"]), turns, spans)
        data = json.loads(path.read_bytes().split(b"\n")[1])
        turns = [Turn(None, [Word(*word) for word in words]) for words in data["turns"]]
        return Times(data["duration"], turns, [(start, end) for start, end in data["spans"]])
    return None


def may_have_times(markdown: Path) -> bool:
    """Quick, as it reads none of them. A record that has no times has `null` for them."""
    with suppress(OSError), markdown.with_suffix(".record").open("rb") as record:
        record.readline()
        if not record.read(4).startswith(b"null"):
            return True
    return markdown.with_suffix(".json").exists()


def render(hashes: Hashes, times: Times | None, now: Transcript) -> bytes:
    """A word that `now` lacks loses its text and keeps its time, in case it is typed again."""
    present, by_time = set(now.words), {(word.start, word.end): word for word in now.words}

    def entry(word: Word) -> list[object]:
        if word not in present:
            word = by_time.get((word.start, word.end)) or Word("", word.start, word.end)
        return [word.text, round(word.start, 3), round(word.end, 3), round(word.log_probability, 3)]

    words = times and vars(times) | {"turns": [list(map(entry, t.words)) for t in times.turns]}
    head = {"version": _VERSION, **hashes._asdict()}
    head["exports"] = {kind: own.versions for kind, own in hashes.exports.items()}
    head["sizes"] = {kind: own.sizes for kind, own in hashes.exports.items()}
    texts = (json.dumps(one, ensure_ascii=False, separators=(",", ":")) for one in (head, words))
    return "\n".join([*texts, ""]).encode(errors="replace")  # a path need not be valid text


def _json_turns(turns: list[dict[str, Any]], entries: list[dict[str, Any]]) -> list[Turn]:
    """The words are in order of time, so those of overlapping turns are mixed."""
    words = [Word(e["text"], e["start"], e["end"], e.get("log_probability", 0.0)) for e in entries]
    starts, result, taken = [word.start for word in words], [], set[int]()
    for turn in turns:
        during = range(bisect_left(starts, turn["start"]), bisect_right(starts, turn["end"]))
        free = [i for i in during if i not in taken and entries[i]["speaker"] == turn["speaker"]]
        for may_overlap in (False, True):  # a turn's words overlap each other only after an edit
            left, own = "".join(turn["text"].split()), list[int]()
            for index in free:
                part = "".join(words[index].text.split())
                is_next = may_overlap or not own or starts[index] >= words[own[-1]].end
                if is_next and left.startswith(part):
                    left, own = left[len(part) :], [*own, index]
            if not left:
                break
        taken.update(own)
        result.append(Turn(None, [words[index] for index in own]))
    return result
