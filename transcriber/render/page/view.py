"""A transcript as the page's script gets it."""

import math
from typing import Any

from transcriber.render import prose
from transcriber.render.markdown import Note
from transcriber.render.text import printable, sentence
from transcriber.transcript import Transcript, Turn, Word

Json = dict[str, Any]

# On five English transcripts this marked 41 of 2,402 words, and 24 of those were wrong.
_UNSURE_BELOW = math.log(0.3)


def head_view(transcript: Transcript) -> Json:
    return {
        "duration": transcript.duration,
        "language": next(iter(transcript.languages), ""),
        "facts": [pair for pair in prose.header_of(transcript) if pair[0] != "Warning"],
        "warnings": [
            {"text": printable(sentence(notice, transcript.duration)), "span": notice.span}
            for notice in transcript.warnings
        ],
    }


def block_view(block: Turn | Note) -> Json:
    """To the page, a note is a turn that has one word and no time."""
    if isinstance(block, Note):
        return {"speaker": None, "note": block.kind, "words": [[block.text.strip()]]}
    speaker = block.speaker and printable(block.speaker)
    return {"speaker": speaker, "words": [_word(word) for word in block.words]}


def centiseconds(time: float) -> float:
    """Cut off like the stamps, so that a word never moves into the next second."""
    return int(time * 100 + 1e-6) / 100


def _word(word: Word) -> list[str | float]:
    """Text, start and end, then 1 if the model was unsure of it."""
    unsure = [1] if word.log_probability < _UNSURE_BELOW else []
    return [printable(word.text), centiseconds(word.start), centiseconds(word.end), *unsure]
