"""Read a transcript back: its text and labels from the Markdown, its word times from the JSON."""

import json
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import accumulate, takewhile
from pathlib import Path
from typing import Any

from transcriber.errors import RecordingError
from transcriber.files.document import Block, Paragraph, notes_in, plain, split_blocks
from transcriber.files.header import FACT
from transcriber.merge.alignment import Aligned, Passage, align
from transcriber.render.markdown import NO_SPEECH, SavedTranscript, escape
from transcriber.render.text import CLOCK, seconds, sentence
from transcriber.transcript import UNSPACED, Notice, NoticeKind, Transcript, Turn, Word

_LABEL = re.compile(r"[*_]*([^\n]{1,60}?)(?:(?<!\\)[*_]+)?[:：](?![\d/])(?:[*_]+(?=\s))?\s*")
_MOST_LABEL_WORDS = 5
_LEAST_RECOGNIZED = 0.5  # of the words of a paragraph without a stamp; with less, it is a note
_SPAN = re.compile(rf" (?:at|from) ({CLOCK})(?: to ({CLOCK}))?\.$")
_NOTICE_KINDS: dict[str, NoticeKind] = {
    "speakers are not labelled": "no_speakers",
    "may not be a separate person": "small_speaker",
    "no known speaker": "unknown_speaker",
    "Asked for": "speaker_count",
    "There is no speech": "no_speech",
    "Audio is damaged": "damage",
    "may be looping": "looping_text",
    "like another language": "foreign_speech",
}


def read_markdown(path: Path) -> str:
    try:
        markdown = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise RecordingError(f"{path.name} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise RecordingError(f"cannot read {path.name} ({error.strerror})") from None
    if NO_SPEECH not in markdown and all(isinstance(b, str) for b in split_blocks(markdown)):
        raise RecordingError(f"no line of {path.name} starts with a time such as [00:00]")
    return markdown


def read_json(path: Path) -> Transcript | None:
    """None if there is no such file, or it is not a transcript."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        data = json.loads(path.read_text("utf-8-sig"))
        warnings = [
            replace(read_notice(one["text"]), span=one["end"] and (one["start"], one["end"]))
            for one in data["warnings"]
        ]
        return Transcript(
            Path(data["recording"]),
            float(data["duration"]),
            data["model"],
            data["languages"],
            False,
            _json_turns(data["turns"], data["words"]),
            warnings,
            datetime.fromisoformat(data["date"]),
        )
    return None


def _json_turns(turns: list[dict[str, Any]], entries: list[dict[str, Any]]) -> list[Turn]:
    """The words are in order of time, so those of overlapping turns are mixed."""
    words = [Word(e["text"], e["start"], e["end"], e.get("log_probability", 0.0)) for e in entries]
    starts, result = [word.start for word in words], []
    taken: set[int] = set()
    for turn in turns:
        during = range(bisect_left(starts, turn["start"]), bisect_right(starts, turn["end"]))
        free = {
            i: words[i]
            for i in during
            if i not in taken and entries[i]["speaker"] == turn["speaker"]
        }
        # A turn's words overlap each other only after an edit.
        own = _spell(turn["text"], free, overlap=False) or _spell(turn["text"], free, overlap=True)
        taken.update(own)
        result.append(Turn(turn["speaker"], [words[index] for index in own]))
    return result


def _spell(text: str, words: dict[int, Word], overlap: bool) -> list[int]:
    """The keys of the words that make up this text, or none. With `overlap`, a part will do."""
    text, keys, offset, end = "".join(text.split()), [], 0, 0.0
    for key, word in words.items():
        part = "".join(word.text.split())
        if text.startswith(part, offset) and (overlap or word.start >= end):
            keys.append(key)
            offset, end = offset + len(part), word.end
    return keys if overlap or offset == len(text) else []


def read_transcript(markdown: str, source: Path, recognized: Transcript | None) -> SavedTranscript:
    """`recognized` gives the exact times. Without it, a turn's words are spread from its stamp."""
    blocks = split_blocks(markdown)
    timed = read_turns(blocks, recognized.turns if recognized else [])
    others: dict[int, list[str]] = defaultdict(list)
    turns: list[Turn] = []
    for index, block in enumerate(blocks):
        if index in timed:
            turns.append(timed[index])
        else:
            others[len(turns)].append(str(block))
    entries = header_entries(blocks)
    facts = dict(entries.values())
    language, detected = re.subn(r" \(detected\)$", "", facts.get("Language", "unknown"))
    date = datetime.now()
    with suppress(ValueError):
        date = datetime.fromisoformat(facts.get("Date", ""))
    duration = _duration(facts.get("Duration", ""), recognized, turns)
    exact = {sentence(one, duration): one for one in (recognized.warnings if recognized else ())}
    return SavedTranscript(
        source,
        duration,
        facts.get("Model", ""),
        [] if language == "unknown" else language.split(", "),
        bool(detected),
        turns,
        [
            exact.get(value) or read_notice(value)
            for key, value in entries.values()
            if key == "Warning"
        ],
        date,
        markdown,
        facts,
        {index: notes_in("".join(texts)) for index, texts in others.items()},
    )


def _duration(stated: str, recognized: Transcript | None, turns: list[Turn]) -> float:
    if recognized:
        return recognized.duration
    if found := re.match(CLOCK, stated):  # a whole hour is written 60:00, so this one is over it
        return seconds(found[0]) + 0.001 * (found[0] == "01:00:00")
    return max((turn.end for turn in turns), default=0.0)


def header_entries(blocks: Sequence[Block]) -> dict[int, tuple[str, str]]:
    """The key and value of each line of the header, by its index among the blocks."""
    head = takewhile(lambda block: isinstance(block, str), blocks)
    lines = ((index, FACT.match(str(block))) for index, block in enumerate(head))
    return {index: (found[1], plain(found[2])) for index, found in lines if found}


def read_notice(warning: str) -> Notice:
    kinds = [kind for sign, kind in _NOTICE_KINDS.items() if sign in warning]
    kind: NoticeKind = kinds[0] if kinds else "missing_text"
    if found := _SPAN.search(warning):
        span = seconds(found[1]), seconds(found[2] or found[1])
        return Notice(kind, warning[: found.start()], span)
    return Notice(kind, warning.removesuffix("."))


def split_label(paragraph: Paragraph, names: Collection[str] = ()) -> tuple[str | None, str]:
    """What may be a speaker's name, and the Markdown after it. Known `names` may hold a colon."""
    for name in names:
        if paragraph.text.startswith(label := f"{escape(name)}: "):
            return name, paragraph.text.removeprefix(label)
    found = _LABEL.match(paragraph.text)
    if found and len(found[1].split()) <= _MOST_LABEL_WORDS and (name := plain(found[1])):
        return " ".join(name.split()), paragraph.text[found.end() :]
    return None, paragraph.text


def read_turns(
    blocks: Sequence[Block], recognized: Sequence[Turn], convert: Callable[[str], str] = plain
) -> dict[int, Turn]:
    """The blocks that are speech, by index. `convert` makes the words' text of their Markdown."""
    paragraphs = {i: block for i, block in enumerate(blocks) if isinstance(block, Paragraph)}
    known = {turn.speaker for turn in recognized if turn.speaker}
    unusual = sorted((name for name in known if not re.fullmatch(r"\w+( \w+)?", name)), key=len)
    labelled = {index: split_label(one, unusual[::-1]) for index, one in paragraphs.items()}
    # After a stamp with no end, a label is expected. Elsewhere the words before a colon are one
    # only if they are a known name, or were not spoken.
    expected = {i for i, one in paragraphs.items() if one.stamp and one.end is None}
    known |= {name for index in expected if (name := labelled[index][0])}
    passages = [
        Passage(
            _spaced(convert(labelled[index][1] if labelled[index][0] in known else one.text)),
            one.start,
            one.end,
        )
        for index, one in paragraphs.items()
    ]
    turns: dict[int, Turn] = {}
    speaker = None
    for (index, paragraph), aligned in zip(
        paragraphs.items(), align(passages, recognized), strict=True
    ):
        (name, rest), words = labelled[index], aligned.words
        if name and name not in known:
            words = _without_label(aligned, convert(rest))
            name = name if len(words) < len(aligned.words) else None
        if not paragraph.stamp:
            share = sum(map(bool, aligned.originals)) / max(len(words), 1)
            follows_turn = index - 1 in turns or index - 2 in turns
            if share < _LEAST_RECOGNIZED and not (name in known and follows_turn and recognized):
                continue
            name = name or speaker
        if words:
            first = aligned.originals[-len(words)]
            if first and first.text.strip() == words[0].text.strip():
                words[0] = first  # Markdown does not show whether it had a leading space
            turns[index] = Turn(speaker := name, words)
    return turns


def _spaced(text: str) -> str:
    """A word brings its leading space, in scripts that have them."""
    return text if re.match(f"[{UNSPACED}]", text) else f" {text}"


def _without_label(aligned: Aligned, rest: str) -> list[Word]:
    """The words after a doubtful label, or all of them if it was spoken."""
    lengths = list(accumulate(len(word.text) for word in aligned.words))
    count = bisect_left(lengths, lengths[-1] - len(rest.strip()) - 1) + 1 if lengths else 0
    spoken = aligned.originals
    if any(spoken[:count]) or not any(spoken[count:]):
        return aligned.words
    return aligned.words[count:]
