"""The formats that programs read: JSON and RTTM."""

import json
import re

from transcriber.render.text import printable, sentence
from transcriber.transcript import UNKNOWN_SPEAKER, Transcript, Turn, Word

JSON_VERSION = 1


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
