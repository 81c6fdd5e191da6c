"""SRT and WebVTT cues, cut from word times."""

import html
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from transcriber.render.text import clock, printable
from transcriber.sentences import ends_sentence
from transcriber.transcript import Transcript, Turn, Word, join

WIDTH, LINES, LONGEST = 42, 2, 7.0  # characters, lines and seconds of a cue
_PAUSE = 1.0  # seconds of silence that end a cue


@dataclass(frozen=True)
class _Cue:
    start: float
    end: float
    speaker: str | None
    lines: list[str]

    def times(self) -> str:
        return f"{clock(self.start, True, 3)} --> {clock(self.end, True, 3)}"


def srt(transcript: Transcript) -> str:
    return "".join(
        f"{number}\n{cue.times().replace('.', ',')}\n" + "\n".join(cue.lines) + "\n\n"
        for number, cue in enumerate(_cues(transcript, for_srt=True), 1)
    )


def vtt(transcript: Transcript) -> str:
    blocks = ["WEBVTT"]
    for cue in _cues(transcript, for_srt=False):
        voice = f"<v {html.escape(printable(cue.speaker), False)}>" if cue.speaker else ""
        blocks.append(f"{cue.times()}\n{voice}" + html.escape("\n".join(cue.lines), False))
    return "\n\n".join(blocks) + "\n"


def _cues(transcript: Transcript, for_srt: bool) -> list[_Cue]:
    cues = (cue for turn in transcript.turns for cue in _cut(turn, for_srt))
    return sorted(cues, key=lambda cue: cue.start)


def _cut(turn: Turn, for_srt: bool) -> Iterator[_Cue]:
    """SRT has no field for a speaker, so there the label opens the turn's first cue."""
    label = f"{turn.speaker}: " if for_srt and turn.speaker else ""

    def wrap(words: list[Word]) -> list[str]:
        text = printable((label if words[0] is turn.words[0] else "") + join(words))
        if for_srt:  # it has no escapes either: an invisible joiner keeps a tag from being one
            text = re.sub(r"<(?=\S)|\{|\\|--(?=>)", "\\g<0>\u2060", text)
        return textwrap.wrap(text, WIDTH, break_on_hyphens=False)

    groups = [turn.words[:1]]
    for word in turn.words[1:]:
        group = groups[-1]
        sentence_over = ends_sentence(group[-1], word) and len(join(group)) > WIDTH / 2
        too_long = word.end - group[0].start > LONGEST or len(wrap([*group, word])) > LINES
        if sentence_over or too_long or word.start - group[-1].end >= _PAUSE:
            groups.append([])
        groups[-1].append(word)
    for group in groups:
        lines, start = wrap(group), group[0].start
        # Only one enormous word makes more lines than a cue holds; its parts share its time.
        parts = [lines[first : first + LINES] for first in range(0, len(lines), LINES)]
        step = min(LONGEST, (group[-1].end - start) / max(1, len(parts)))
        for index, part in enumerate(parts):
            yield _Cue(start + index * step, start + (index + 1) * step, turn.speaker, part)
