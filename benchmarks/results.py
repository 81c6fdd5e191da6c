"""Each system's results on a list of recordings, cached."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.bench import THREADS, Bench
from benchmarks.cache import cached
from transcriber import Transcriber
from transcriber.audio import decode
from transcriber.diarization.fast.diarizer import EmbeddedSpeech, FastDiarizer
from transcriber.settings import keyword_settings
from transcriber.transcript import Diarization, Interval, Word

MODEL = os.environ.get("TRANSCRIBER_BENCH_MODEL", "auto")
BASELINE = os.environ.get("TRANSCRIBER_BASELINE_DIR")  # a checkout of an earlier release
_BASELINE_SCRIPT = """
import json, sys, transcriber
diarizer = transcriber.load_diarizer()
for path in sys.argv[1:]:
    found = diarizer.analyse(transcriber.load_audio(path), None)
    both = found.intervals, found.dominant
    print(json.dumps([[(one.start, one.end, one.cluster) for one in spans] for spans in both]))
"""


def fast_diarizer(**options: object) -> FastDiarizer:
    return FastDiarizer(keyword_settings({"diarize": True, "threads": THREADS, **options}))


def embedded(recordings: Sequence[Path], stereo: bool = False) -> list[EmbeddedSpeech]:
    """Without `stereo` the diarizer gets only the mix, as the other systems do."""

    def compute(paths: list[Path]) -> Iterator[EmbeddedSpeech]:
        diarizer = fast_diarizer()
        for audio in (decode(path, split_channels=False) for path in paths):
            yield diarizer.embed(audio.channels[0], audio.cues[0] if stereo else None)

    return cached("embedded-stereo" if stereo else "embedded", recordings, compute)


def words(recordings: Sequence[Path]) -> list[list[Word]]:
    def compute(paths: list[Path]) -> Iterator[list[Word]]:
        transcriber = Transcriber(model=MODEL, threads=THREADS)
        return (transcriber.transcribe(path).words for path in paths)

    return cached(f"words-{Path(MODEL).name}", recordings, compute)


def senko(bench: Bench, recordings: Sequence[Path]) -> list[Diarization]:
    def compute(paths: list[Path]) -> Iterator[Diarization]:
        for result in bench.peer("senko", [bench.wav(path) for path in paths])[0]:
            numbers: dict[str, int] = {}
            intervals = [
                Interval(start, end, numbers.setdefault(name, len(numbers)))
                for start, end, name in result["found"]
            ]
            yield Diarization(intervals, intervals)

    return cached("senko", recordings, compute)


def baseline(recordings: Sequence[Path]) -> list[Diarization]:
    def compute(paths: list[Path]) -> Iterator[Diarization]:
        command = [sys.executable, "-P", "-c", _BASELINE_SCRIPT, *map(str, paths)]
        output = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(BASELINE)})
        for line in output.splitlines():
            intervals, dominant = ([Interval(*one) for one in spans] for spans in json.loads(line))
            yield Diarization(intervals, dominant)

    return cached("baseline", recordings, compute)
