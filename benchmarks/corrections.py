"""Corrected transcripts: rewriting their formats, updating them, and naming voices from them."""

import json
import random
import re
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.bench import TRANSCRIBE, Bench, process, table
from benchmarks.mixes import CHANNELS, Mixer, utterances
from benchmarks.scoring import reference_spans
from transcriber import load_diarizer, to_text, transcribe
from transcriber.audio import RATE, load_audio
from transcriber.files.fingerprint import Fingerprint
from transcriber.render.text import seconds
from transcriber.saved import TranscriptFiles
from transcriber.saved.markdown.header import with_checksums
from transcriber.settings import FORMATS
from transcriber.transcript import Transcript, Turn, Word

_SEED = 2828
_HOURS = 3
_EDITED_SHARE = 0.05
_SHORT_TURNS = 150  # about 20 minutes
_CUE = re.compile(r"(\S+) --> (\S+)\n(.*?)\n\n", re.DOTALL)
_ARTICLES = {"the", "a", "an", "der", "die", "das", "ein", "eine"}


def _long_transcript(bench: Bench, source: Path, rng: random.Random) -> Transcript:
    """The corpus's sentences as turns, round and round, at 0.36 s a word."""
    lines = [text.lower().split() for own in utterances(bench.corpus).values() for _, text in own]
    turns, time = list[Turn](), 0.0
    while time < _HOURS * 3600 - 60:
        line = rng.choice([line for line in lines if line])
        starts = [round(time + 0.36 * index, 2) for index in range(len(line))]
        words = [Word(f" {w}", at, round(at + 0.3, 2)) for w, at in zip(line, starts, strict=True)]
        turns.append(Turn(f"Speaker {len(turns) % 5 + 1}", words))
        time = words[-1].end + 0.1
    return Transcript(source, _HOURS * 3600.0, "small", ["en"], True, turns, [])


def corrections(bench: Bench) -> None:
    """Words of a 3-hour transcript are replaced, deleted or added to. Then a rerun of 1,000."""
    rng, source = random.Random(_SEED), bench.save("corrected/long.wav", np.zeros(RATE))
    transcript, stem = _long_transcript(bench, source, rng), source.with_name("long-transcript")
    markdown = with_checksums(to_text(transcript), Fingerprint.of(source))
    stem.with_suffix(".json").write_text(to_text(transcript, "json"), "utf-8")
    vocabulary, untouched = [word.text for word in transcript.words], set()

    def edit(word: Word) -> str:
        if rng.random() < _EDITED_SHARE:
            return rng.choice([rng.choice(vocabulary), "", word.text + rng.choice(vocabulary)])
        untouched.add((word.text, word.start, word.end))
        return word.text

    turns = iter(transcript.turns)
    edited = re.sub(
        r"(?m)^(\[.*?\] Speaker \d:).*",
        lambda line: line[1] + "".join(map(edit, next(turns).words)),
        markdown,
    )
    stem.with_suffix(".md").write_text(edited, "utf-8")
    # A model that cannot be loaded shows that none is.
    options = "--diarize", "--formats", ",".join(FORMATS), "--model", "none/none"
    rewrite = process(TRANSCRIBE, source, *options)
    words = json.loads(stem.with_suffix(".json").read_bytes())["words"]
    moved = untouched - {(word["text"], word["start"], word["end"]) for word in words}

    short = replace(transcript, turns=transcript.turns[:_SHORT_TURNS], duration=1200.0)
    formats = "srt", "json", "txt"
    for index in range(1000):
        path = bench.save(f"finished/{index}.wav", np.zeros(RATE // 10))
        files = TranscriptFiles(path.with_name(f"{index}-transcript.md"), path)
        files.replace(replace(short, source=path), Fingerprint.of(path), formats, False)
    flags = "--formats", ",".join(formats), "--model", "none/none"
    rerun = min(process(TRANSCRIBE, path.parent, *flags).seconds for _ in range(3))
    table(
        "A corrected 3-hour transcript, and a rerun of 1,000 with three formats each",
        ["All formats, s", "Peak MB", "Untouched words", "Whose time moved", "Rerun, s"],
        [[rewrite.seconds, rewrite.megabytes, len(untouched), len(moved), rerun]],
    )


def subtitles(bench: Bench) -> None:
    """The cues of the real talk, with speakers."""
    folder = bench.scratch / "subtitles"
    options = "--diarize", "--formats", "srt", "--output-dir", folder
    subprocess.run([TRANSCRIBE, bench.corpus / "talk", *options], check=False)
    cues = [cue for path in folder.glob("*.srt") for cue in _CUE.findall(path.read_text("utf-8"))]
    lengths = [seconds(end) - seconds(start) for start, end, _ in cues]
    articles = sum(text.split()[-1].lower() in _ARTICLES for _, _, text in cues)
    table(
        "Subtitles of talk",
        ["Cues", "Under 0.8 s", "Shortest, s", "Ending on an article"],
        [[len(cues), sum(length < 0.8 for length in lengths), min(lengths), articles]],
    )


def _main_speaker(mix: Path, spans: list[tuple[float, float]]) -> str:
    shares: Counter[str] = Counter()
    for first, last, who in reference_spans(mix):
        shares[who] += round(100 * sum(max(0, min(b, last) - max(a, first)) for a, b in spans))
    return shares.most_common(1)[0][0]


def _renamed_meeting(bench: Bench, meeting_channel: str) -> list[object]:
    mixer = Mixer(bench.corpus, _SEED + CHANNELS.index(meeting_channel), held_out=True)
    cast = mixer.rng.permutation(mixer.cast(10)).tolist()
    people, strangers, lines = cast[:4], cast[4:], utterances(bench.corpus)
    voices = {name: lines[name][::2][:4] for name in people}
    meeting = mixer.mix(bench.scratch / f"meeting_{meeting_channel}", voices, meeting_channel)
    transcript = transcribe(meeting, model="tiny", language="en", diarize=True)
    markdown = to_text(transcript)
    for label in transcript.speakers:
        spans = [(turn.start, turn.end) for turn in transcript.turns if turn.speaker == label]
        markdown = markdown.replace(f"] {label}:", f"] {_main_speaker(meeting, spans)}:")
    path = meeting.with_name(f"{meeting.stem}-transcript.md")
    path.write_text(markdown, "utf-8")
    diarizer, counts = load_diarizer(voices=path), Counter[str]()
    for trial, channel in enumerate(CHANNELS * 2):
        present = mixer.rng.permutation(people)[:3].tolist()
        everyone = present + mixer.rng.permutation(strangers)[:2].tolist()
        voices = {name: lines[name][1::2][:4] for name in everyone}
        mix = mixer.mix(bench.scratch / f"later_{meeting_channel}_{trial}", voices, channel)
        found = diarizer.analyse(load_audio(mix), None)
        counts["present"] += len(present)
        for cluster, name in found.names.items():
            spans = [(one.start, one.end) for one in found.intervals if one.cluster == cluster]
            counts["named" if name == _main_speaker(mix, spans) else "wrong"] += 1
    return [meeting_channel, counts["present"], counts["named"], counts["wrong"]]


def renamed(bench: Bench) -> None:
    """Four people are named in one meeting's Markdown, which has no JSON beside it.

    Each later mix has three of them and two strangers, in utterances that the meeting lacks.
    """
    rows = [_renamed_meeting(bench, channel) for channel in CHANNELS]
    table("Names from a transcript", ["The meeting's channel", "People", "Named", "Wrong"], rows)
