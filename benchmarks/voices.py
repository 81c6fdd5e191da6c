"""The corpus's single voices, split into a tuning half and a test half."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Literal

from faster_whisper.vad import VadOptions, get_speech_timestamps

from transcriber.audio import RATE, Samples, load_audio

Half = Literal["tuning", "test"]
# The voices of one group share a source and a language, and in speechocean762 a sex.
GROUPS: dict[Half, list[str]] = {
    "tuning": [
        "ls19 ls1688 ls2033 ls3080",
        "so1027m so1156m so1293m so1309m",
        "so9608f so9613f so9614f so9617f",
        *("de", "fr", "ja", "tr"),
    ],
    "test": [
        "ls26 ls27 ls367",
        "so1037m so1292m so9626m so9634m",
        "so9611f so9616f so9630f so9640f",
        *("ru", "es", "pl"),
    ],
}
_MARGIN = RATE // 10  # samples kept on each side of the speech


@dataclass(frozen=True)
class Utterance:
    """Audio of one voice, and the start and end sample of each phrase in it."""

    samples: Samples
    phrases: list[tuple[int, int]]

    @property
    def seconds(self) -> float:
        """Of speech, without the pauses."""
        return sum(end - start for start, end in self.phrases) / RATE

    def only(self, phrases: list[tuple[int, int]]) -> Utterance:
        """The part that holds these phrases."""
        first = max(0, phrases[0][0] - _MARGIN)
        moved = [(start - first, end - first) for start, end in phrases]
        return Utterance(self.samples[first : phrases[-1][1] + _MARGIN], moved)


Group = dict[str, list[Utterance]]


def detect_speech(recordings: list[Samples]) -> list[Utterance]:
    options = VadOptions(min_silence_duration_ms=200, speech_pad_ms=30)
    return [
        Utterance(samples, phrases).only(phrases)
        for samples in recordings
        if (phrases := [(s["start"], s["end"]) for s in get_speech_timestamps(samples, options)])
    ]


def _language(corpus: Path, code: str) -> Group:
    """The turns of a mixed conversation, less whatever another turn overlaps."""
    path = corpus / "languages" / f"sim_{code}_clean.opus"
    rows = [line.split() for line in path.with_suffix(".stm").read_text("utf-8").splitlines()]
    samples, turns = load_audio(path), defaultdict(list)
    starts, ends = ([int(float(row[column]) * RATE) for row in rows] for column in (3, 4))
    following = pairwise([*starts, len(samples)])
    for row, (start, next_start), (last_end, end) in zip(
        rows, following, pairwise([0, *ends]), strict=True
    ):
        if len(turn := samples[max(start, last_end) : min(end, next_start)]) >= RATE:
            turns[row[2]].append(turn)
    return {name: found for name in sorted(turns) if (found := detect_speech(turns[name]))}


def _readers(corpus: Path, names: list[str]) -> Group:
    files = {name: sorted((corpus / "utterances" / name).glob("*.opus")) for name in names}
    return {name: detect_speech([*map(load_audio, paths)]) for name, paths in files.items()}


@cache
def groups(corpus: Path, half: Half) -> list[Group]:
    """Groups of alike voices. The first three are English."""
    return [
        _readers(corpus, names.split()) if " " in names else _language(corpus, names)
        for names in GROUPS[half]
    ]
