"""What the page sends and what it gets, as JSON."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import datetime
from itertools import accumulate, pairwise
from typing import Any

from transcriber.errors import RecordingError
from transcriber.files.scan import stamp
from transcriber.minutes import read_minutes
from transcriber.render.markdown import blocks_of
from transcriber.render.page.view import Json, block_view, centiseconds, head_view
from transcriber.render.text import printable
from transcriber.saved import TranscriptFiles
from transcriber.saved.combining import Conflict, Entry, differences, pairs
from transcriber.saved.editing import entries_of
from transcriber.saved.record import may_have_times
from transcriber.settings import FORMATS
from transcriber.transcript import TOKEN, UNKNOWN_SPEAKER
from transcriber_tasks.review.meeting import Meeting
from transcriber_tasks.review.search import Hit, Indexed

Span = tuple[int, int]  # of characters
Pieces = list[tuple[str, bool]]  # of a text, each with whether it is marked

_CONTEXT = 70  # characters shown beside marked words
_LONGEST_WORD = 25  # characters


def read_entries(given: Iterable[Json]) -> list[Entry]:
    """Raises ValueError, TypeError or KeyError for anything but what the page sends."""
    entries = []
    for one in given:
        speaker, text = (printable(one[key] or "").strip() for key in ("speaker", "text"))
        start, end = float(one["start"]), float(one["end"])
        if not (text and 0 <= start < math.inf and 0 <= end < math.inf):
            raise ValueError("a turn needs a text and times")
        note = one["note"] and str(one["note"])
        entries.append(Entry(speaker or None, text, note, start, max(start, end)))
    return entries


def transcript_view(
    meeting: Meeting, files: TranscriptFiles, shown: list[Entry], ids: list[Any], timed: object
) -> Json:
    """Turns keep the ids of those `shown`. The page is sent only the words that it lacks."""
    transcript = files.transcript
    entries = entries_of(transcript)
    known = _counterparts(shown, entries)
    turns = []
    for index, (block, entry) in enumerate(zip(blocks_of(transcript), entries, strict=True)):
        old = shown[known[index]] if index in known else None
        is_same = old == entry and timed == transcript.has_word_times
        if old and not entry.note:
            is_same = is_same and abs(old.start - entry.start) + abs(old.end - entry.end) < 0.03
        turns.append({"id": old and ids[known[index]]} | ({} if is_same else block_view(block)))
    head = head_view(transcript) | {
        "name": meeting.name,
        "stem": printable(files.markdown.stem),
        "isClean": files.is_clean,
        "timed": transcript.has_word_times,
        "hasRecording": bool(meeting.recording),
        "isOfRecording": meeting.target.is_finished,
        "formats": [kind for kind in FORMATS if kind != "rttm" or transcript.speakers],
    }
    return {"head": head, "turns": turns}


def _counterparts(old: list[Entry], new: list[Entry]) -> dict[int, int]:
    """For each index in `new`, the entry with the same text, or else the one that it replaces."""
    same = list(pairs(old, new))
    found = {b: a for a, b in same}
    for (first, start), (last, end) in pairwise([(-1, -1), *same, (len(old), len(new))]):
        between = zip(range(first + 1, last), range(start + 1, end), strict=False)
        found |= {b: a for a, b in between if old[a].note == new[b].note}
    return found


def minutes_view(files: TranscriptFiles) -> Json | None:
    try:
        minutes = read_minutes(files)
    except RecordingError as error:
        return {"entries": [], "remark": as_sentence(str(error))}
    remark = "" if minutes and minutes.is_current else "They are older than the transcript."
    return {"entries": list(map(asdict, minutes.entries)), "remark": remark} if minutes else None


def conflict_view(conflict: Conflict) -> Json:
    """Each side, from a little before its first difference to a little after its last."""

    def tokens(entries: Sequence[Entry]) -> list[str]:
        lines = [f"{one.speaker}: {one.text}" if one.speaker else one.text for one in entries]
        return TOKEN.findall("\n".join(lines))

    def pieces(own: list[str], other: list[str]) -> Pieces:
        found = differences(*([token.strip() for token in side] for side in (own, other)))
        ends = [0, *accumulate(map(len, own))]
        marks = [(ends[a + 1] - len(own[a].lstrip()), ends[b]) for a, b, _ in found if a < b]
        span = (ends[found[0].first], ends[found[-1].last]) if found else (0, ends[-1])
        return _excerpt("".join(own), marks, *span)

    mine, theirs = tokens(conflict.mine), tokens(conflict.theirs)
    start = min(entry.start for entry in conflict.mine + conflict.theirs)
    sides = {"mine": pieces(mine, theirs), "theirs": pieces(theirs, mine)}
    return {"key": conflict.key, "start": start} | sides


def hit_view(hit: Hit, meeting: Meeting) -> Json:
    """It shows the stretch of the text that has the most of the query's words."""
    text, marks = hit.entry.text, hit.marks

    def variety(mark: Span) -> int:
        return len({term for (a, _), term in marks.items() if 0 <= a - mark[0] < _CONTEXT})

    start, end = max(marks, key=variety)
    return {
        "meeting": meeting.id,
        "speaker": hit.entry.speaker,
        "note": hit.entry.note,
        "start": centiseconds(hit.entry.start),
        "text": text,
        "marked": text[start:end],
        "rest": text[start:],
        "pieces": _excerpt(text, marks, start, end + _CONTEXT),
        "hasAll": hit.has_all,
    }


def row_view(meeting: Meeting, indexed: Indexed | None) -> Json:
    """Until the search has read the transcript, there is only what its header says."""
    target = meeting.target
    header = target.existing if meeting.has_transcript else None
    count = header.facts.get("Speakers", "") if header else ""
    speakers = count and f"{count} speaker{'s' * (count != '1')}"
    warnings = [as_sentence(target.problem)] if target.problem else []
    if header and indexed:
        names = dict.fromkeys(e.speaker for e in indexed.entries if e.speaker != UNKNOWN_SPEAKER)
        if any(name and not name.startswith("Speaker ") for name in names):
            speakers = ", ".join(filter(None, names))
        warnings += indexed.warnings
    lacks = None
    if not (target.is_finished or target.problem):
        lacks = "transcript"
        if header:
            warnings.append("The recording has changed since this transcript was made.")
    elif header and target.source != target.markdown:
        lacks = None if may_have_times(target.markdown) else "times"
    return {
        "id": meeting.id,
        "name": meeting.name,
        "date": date_of(meeting),
        "duration": header and header.duration,
        "speakers": speakers,
        "warnings": warnings,
        "opens": bool(header),
        "lacks": lacks,
    }


def date_of(meeting: Meeting) -> str:
    """To the minute, in a form that sorts."""
    facts = meeting.target.existing.facts if meeting.target.existing else {}
    if stated := facts.get("Recorded") or facts.get("Date"):
        return printable(stated[:16])
    found = stamp(meeting.target.source)
    return f"{datetime.fromtimestamp(found[1] / 1e9):%Y-%m-%d %H:%M}" if found else ""


def as_sentence(message: str) -> str:
    """One that begins with a file's name keeps its case."""
    first, space, rest = printable(message).partition(" ")
    return f"{first.capitalize() if first.isalpha() else first}{space}{rest}."


def _excerpt(text: str, marks: Iterable[Span], start: int, end: int) -> Pieces:
    """The text from `start` to `end`, with some words on each side."""
    done, end = _space_near(text, start - _CONTEXT), _space_near(text, end + _CONTEXT)
    pieces = [("…", False)] if done > 0 else []
    for first, last in marks:
        if done <= first and last <= end:
            pieces += [(text[done:first], False), (text[first:last], True)]
            done = last
    pieces += [(text[done:end] + (" …" if end < len(text) else ""), False)]
    return [piece for piece in pieces if piece[0]]


def _space_near(text: str, index: int) -> int:
    """Where to cut a text. Some scripts have no spaces."""
    if index > len(text) - _LONGEST_WORD and index > 0:
        return len(text)
    return 0 if index < _LONGEST_WORD else max(index, text.find(" ", index, index + _LONGEST_WORD))
