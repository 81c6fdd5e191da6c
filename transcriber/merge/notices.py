"""What becomes of a warning when its transcript is edited. Pure."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from transcriber.transcript import UNKNOWN_SPEAKER, Notice, Turn, speakers_of

ABOUT_SPEAKERS = ("one_voice", "no_speakers", "small_speaker", "speaker_count", "unknown_speaker")
# Twice the limits of a small speaker, as words' times differ from the diarizer's.
_MERGED_SECONDS, _MERGED_SHARE = 10.0, 0.04


def renamed(notice: Notice, names: Mapping[str, str]) -> Notice:
    old = _subject(notice, names)
    return replace(notice, text=names[old] + notice.text.removeprefix(old)) if old else notice


def still_holding(
    notice: Notice, turns: Sequence[Turn], duration: float, stated_speakers: str | None
) -> Notice | None:
    """The warning as it applies to these turns, or None if an edit has settled it."""
    speakers = speakers_of(turns)
    match notice.kind:
        case "one_voice" | "no_speakers":
            holds = not speakers
        case "no_speech":
            holds = not turns
        case "speaker_count":
            holds = stated_speakers == str(len(speakers))
        case "small_speaker":
            name = _subject(notice, speakers)
            spoken = sum(w.end - w.start for t in turns if t.speaker == name for w in t.words)
            holds = bool(name) and spoken < max(_MERGED_SECONDS, _MERGED_SHARE * duration)
        case "unknown_speaker":
            count = sum(len(turn.words) for turn in turns if turn.speaker == UNKNOWN_SPEAKER)
            counted = "1 word has" if count == 1 else f"{count} words have"
            holds = count > 0
            notice = replace(notice, text=re.sub(r"^\d+ \S+ \S+", counted, notice.text))
        case _:
            holds = True
    return notice if holds else None


def _subject(notice: Notice, names: Iterable[str]) -> str:
    """The speaker whom a warning is about. Such a warning begins with the name."""
    found = [name for name in names if notice.text.startswith(f"{name} ")]
    return max(found, key=len, default="") if notice.kind == "small_speaker" else ""
