"""The review page: one file, with its style, script and words inside."""

import os
from urllib.parse import quote

from transcriber.merge.turns import LONGEST_PAUSE, LONGEST_TURN
from transcriber.render.markdown import MARKUP, NO_SPEECH, escape, facts, stamp
from transcriber.render.text import printable, sentence
from transcriber.transcript import UNKNOWN_SPEAKER, Transcript


def render(transcript: Transcript, link: str) -> str:
    from jinja2 import Environment, PackageLoader

    duration, title = transcript.duration, printable(transcript.source.name)
    data = {
        "title": title,
        "duration": duration,
        "facts": [[k, printable(v)] for k, v in facts(transcript, link).items()],
        "warnings": [
            {"text": printable(sentence(notice, duration)), "start": notice.span and notice.span[0]}
            for notice in transcript.warnings
        ],
        "turns": [
            {
                "speaker": turn.speaker and printable(turn.speaker),
                "stamp": stamp(turn, duration),
                "markdown": escape(turn.text),
                "words": [
                    [printable(w.text), round(w.start, 2), round(w.end, 2)] for w in turn.words
                ],
            }
            for turn in transcript.turns
        ],
        "rules": {
            "markup": MARKUP,
            "unknown": UNKNOWN_SPEAKER,
            "noSpeech": NO_SPEECH,
            "pause": LONGEST_PAUSE,
            "turn": LONGEST_TURN,
        },
    }
    environment = Environment(loader=PackageLoader("transcriber", "render"), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment.get_template("page.html").render(
        title=title,
        recording=quote(os.fsencode(link)),
        language=next(iter(transcript.languages), ""),
        data=data,
    )
