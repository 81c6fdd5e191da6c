"""What is made from finished transcripts: subtitles, the clean copy, and a rerun with exports."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from functools import partial

import numpy as np

from benchmarks.bench import DOIT, TRANSCRIBE, Bench, process, table, timed
from transcriber import clean_copy, load_transcript, to_text
from transcriber.render.text import CLOCK, seconds
from transcriber.transcript import RATE, Transcript

# Counted apart from the product's own lists. In German, "um" is a word unless it is set off.
_FILLERS = {
    "en": r"(?i)\b(?:u+h+m*|u+m+|erm?)\b(?![- ](?:huh|oh)\b)",
    "de": r"(?i:\b(?:äh+m?|uh)\b)|\bum,|\bUm(?= Ich)",
    "fr": r"(?i)\beuh\b",
    "ru": r"(?i)\bэ+м*\b",
}


def talk_exports(bench: Bench) -> None:
    folder = bench.scratch / "talk"
    flags = "--output-dir", folder, "--formats=json", "--diarize"
    subprocess.run(
        [TRANSCRIBE, bench.corpus / "talk", *flags], check=False
    )  # one voice is status 1
    score([load_transcript(path) for path in folder.glob("*-transcript.md")])


def score(transcripts: Sequence[Transcript]) -> None:
    rows = []
    for kind in ("srt", "vtt"):
        times = re.findall(
            f"({CLOCK}) --> ({CLOCK})", "".join(to_text(t, kind) for t in transcripts)
        )
        lengths = [seconds(end) - seconds(start) for start, end in times]
        rows.append([kind, len(lengths), sum(length < 0.8 for length in lengths), min(lengths)])
    table("Cues of real talk", ["Format", "Cues", "Under 0.8 s", "Shortest, s"], rows)
    copies = [clean_copy(transcript) for transcript in transcripts]
    counts = [
        [name, sum(len(t.words) for t in own), sum(map(_fillers, own))]
        for name, own in (("verbatim", transcripts), ("clean", copies))
    ]
    table("The clean copy of real talk", ["Text", "Words", "Fillers"], counts)


def _fillers(transcript: Transcript) -> int:
    pattern = _FILLERS.get(next(iter(transcript.languages), ""))
    return len(re.findall(pattern, transcript.text)) if pattern else 0


def rerun_exports(bench: Bench) -> None:
    """Each transcript is as long as an hour's talk, and has been edited once."""
    first, formats = bench.save("exported/000/a.wav", np.zeros(RATE)), "formats=srt,json,docx"
    process(TRANSCRIBE, first, "--model", "tiny", f"--{formats}")
    markdown, folder = first.with_name("a-transcript.md"), first.parent
    turns = "\n\n".join(f"[00:00] A: {'Some words of talk. ' * 10}" for _ in range(250))
    text = markdown.read_text("utf-8").replace("*No speech detected.*", turns)
    markdown.write_text(text, "utf-8")
    process(TRANSCRIBE, first)
    for index in range(1, 1000):
        shutil.copytree(folder, folder.with_name(f"{index:03}"), copy_function=os.link)
    commands: dict[str, list[object]] = {
        "doit": [DOIT, "transcribe", f"recordings={folder.parent}", formats],
        "transcribe": [TRANSCRIBE, folder.parent, f"--{formats}"],
    }
    times = [timed(partial(process, *command), repeats=3) for command in commands.values()]
    table("A rerun of 1,000 recordings with three exports each, s", list(commands), [times])
