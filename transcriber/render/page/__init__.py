"""The review page: one file, with its style, script and words inside."""

import hashlib
import math
import os
from importlib.resources import files
from urllib.parse import quote

from transcriber.merge.turns import LONGEST_PAUSE, LONGEST_TURN
from transcriber.render import markdown
from transcriber.render.text import needs_hours, printable, sentence
from transcriber.transcript import UNKNOWN_SPEAKER, UNSPACED, Notice, Transcript, Word

# Joined in this order into one script. Those before `state` are pure.
_SCRIPTS = (
    "data",
    "words",
    "markdown",
    "merge",
    "transcript",
    "edits",
    "state",
    "turns",
    "player",
    "search",
    "sidebar",
    "commands",
    "draft",
    "files",
    "main",
)
# On five English transcripts this marked 41 of 2,402 words, and 24 of those were wrong.
_UNSURE_BELOW = math.log(0.3)


def render(transcript: Transcript, link: str) -> str:
    from jinja2 import Environment

    text = markdown.render(transcript, link)
    labels = dict.fromkeys(printable(turn.speaker) for turn in transcript.turns if turn.speaker)
    data = {
        "markdown": text,
        "partial": isinstance(transcript, markdown.SavedTranscript) and transcript.has_private_text,
        "fingerprint": hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16],
        "duration": transcript.duration,
        "hours": needs_hours(transcript.duration),
        "names": list(labels),
        "turns": [[_word(word) for word in turn.words] for turn in transcript.turns],
        "warnings": [_warning(notice, transcript) for notice in transcript.warnings],
        "rules": {
            # JavaScript's \w knows only ASCII.
            "markup": markdown.MARKUP.replace(r"[^\W_]", r"[\p{L}\p{N}]").replace(
                r"\w", r"[\p{L}\p{N}_]"
            ),
            "unspaced": UNSPACED,
            "unknown": UNKNOWN_SPEAKER,
            "noSpeech": markdown.NO_SPEECH,
            "longestPause": LONGEST_PAUSE,
            "longestTurn": LONGEST_TURN,
        },
    }
    environment = Environment(autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment.from_string(_source("page.html")).render(
        title=markdown.title_of(transcript),
        recording=quote(os.fsencode(link)),
        language=next(iter(transcript.languages), ""),
        data=data,
        style=_source("page.css"),
        script="\n".join(_source(f"{name}.js") for name in _SCRIPTS),
    )


def _source(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def _word(word: Word) -> list[str | float]:
    """Text, start and end, then 1 if the model was unsure of it."""
    unsure = [1] if word.log_probability < _UNSURE_BELOW else []
    # Cut off like the stamps, so that a word never moves into the next second.
    start, end = (int(time * 100 + 1e-6) / 100 for time in (word.start, word.end))
    return [printable(word.text), start, end, *unsure]


def _warning(notice: Notice, transcript: Transcript) -> dict[str, object]:
    """`ending` is the part of the sentence that no edit changes; the page knows it by that."""
    ending = sentence(notice, transcript.duration)
    if notice.kind == "small_speaker":
        named = [name for name in transcript.speakers if ending.startswith(f"{name} ")]
        ending = ending.removeprefix(max(named, key=len, default=""))
    elif notice.kind == "unknown_speaker":
        ending = UNKNOWN_SPEAKER
    return {"kind": notice.kind, "ending": printable(ending), "span": notice.span}
