"""The formats that programs read: JSON, RTTM and CSV."""

import csv
import io
import json
import re
import sys
from contextlib import suppress

from transcriber.render.text import clock, printable, sentence
from transcriber.transcript import UNKNOWN_SPEAKER, Transcript, Turn, Word

JSON_VERSION = 1
_COLUMNS = ("start", "end", "speaker", "text")
# Also after a comma or a semicolon, at which a spreadsheet with other settings would split.
_FORMULA = re.compile(r"""(^\s*|[,;]"*)(?=[-=+@＝＋－＠])""")


def as_json(transcript: Transcript) -> str:
    def entry(item: Word | Turn, speaker: str | None) -> dict[str, object]:
        times = {"start": round(item.start, 3), "end": round(item.end, 3)}
        return times | {"speaker": speaker and printable(speaker), "text": item.text}

    def word_entry(word: Word, speaker: str | None) -> dict[str, object]:
        score = round(word.log_probability, 3)
        return entry(word, speaker) | ({"log_probability": score} if score else {})

    turns = transcript.turns
    words = sorted(((w, t.speaker) for t in turns for w in t.words), key=lambda pair: pair[0].start)
    document = {
        "version": JSON_VERSION,
        "recording": printable(transcript.source.name),
        "date": transcript.date.isoformat(timespec="seconds"),
        "model": printable(transcript.model),
        "languages": transcript.languages,
        "duration": round(transcript.duration, 3),
        "speakers": [printable(name) for name in transcript.speakers],
        "warnings": [
            {
                "kind": notice.kind,
                "text": printable(sentence(notice, transcript.duration)),
                "start": notice.span and round(notice.span[0], 3),
                "end": notice.span and round(notice.span[1], 3),
            }
            for notice in transcript.warnings
        ],
        "turns": [entry(turn, turn.speaker) for turn in turns],
        "words": [word_entry(word, speaker) for word, speaker in words],
    }
    if transcript.recorded:
        document["recorded"] = transcript.recorded.isoformat()
    if not transcript.has_word_times:
        document["estimated"] = True
    return json.dumps(document, ensure_ascii=False, indent=1) + "\n"


def as_rttm(transcript: Transcript) -> str:
    def field(text: str) -> str:
        return re.sub(r'[\s"]', "_", printable(text))

    return "".join(
        f"SPEAKER {field(transcript.source.stem)} 1 {turn.start:.3f} {turn.end - turn.start:.3f} "
        f"<NA> <NA> {field(turn.speaker)} <NA> <NA>\n"
        for turn in transcript.turns
        if turn.speaker and turn.speaker != UNKNOWN_SPEAKER
    )


def as_csv(transcript: Transcript) -> str:
    """Excel needs the byte order mark to read UTF-8. NVivo's times have tenths of a second."""

    def cell(text: str | None) -> str:
        return _FORMULA.sub(lambda found: f"{found[0]}'", printable(text or ""))

    table = csv.writer(file := io.StringIO(), delimiter=_list_separator())
    table.writerow(_COLUMNS)
    for turn in transcript.turns:
        times = [clock(time, True, 1) for time in (turn.start, max(turn.end, turn.start + 0.1))]
        table.writerow([*times, cell(turn.speaker), cell(turn.text)])
    return f"\ufeff{file.getvalue()}"


def _list_separator() -> str:
    """Excel splits at the one in Windows' regional settings: a semicolon in Russian or German."""
    if sys.platform == "win32":
        import winreg

        settings = winreg.HKEY_CURRENT_USER, r"Control Panel\International"
        with suppress(OSError), winreg.OpenKey(*settings) as key:
            return ";" if winreg.QueryValueEx(key, "sList")[0] == ";" else ","
    return ","
