"""What every part needs: the corpus, a scratch folder, timed processes and tables."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import psutil
import soundfile

from transcriber import load_audio
from transcriber.asr.engines.registry import choose_model
from transcriber.audio import RATE, Samples
from transcriber.diarization.diarizer import model_files
from transcriber.models import store
from transcriber.models.devices import cores
from transcriber.settings import keyword_settings

RESULTS = Path("bench-results")
THREADS = cores()
REPEATS = int(os.environ.get("TRANSCRIBER_BENCH_REPEATS", "3"))
TRANSCRIBE = str(Path(sys.executable).with_name("transcribe"))
DOIT = str(Path(sys.executable).with_name("doit"))


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # the peak of the process and its children together
    idle: float  # the mean number of cores that had no work


def timed(work: Callable[[], object], repeats: int = 1) -> float:
    """The median of `repeats`."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times)


def process(*command: object, **options: Any) -> Cost:
    started, peak, used = time.perf_counter(), 0, sum(os.times()[2:4])
    child = psutil.Popen([str(part) for part in command], stdout=subprocess.DEVNULL, **options)
    while True:
        with suppress(psutil.Error):
            family = [child, *child.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        with suppress(psutil.TimeoutExpired):
            if status := child.wait(0.1):
                raise SystemExit(f"{command[0]} ended with status {status}")
            seconds = time.perf_counter() - started
            return Cost(seconds, peak / 1e6, THREADS - (sum(os.times()[2:4]) - used) / seconds)


def median_costs(systems: Mapping[str, Callable[[], Cost]]) -> dict[str, Cost]:
    """The systems take turns, so that a change in the machine's speed meets them all."""
    rounds = [[run() for run in systems.values()] for _ in range(REPEATS)]
    runs = (sorted(own, key=lambda cost: cost.seconds) for own in zip(*rounds, strict=True))
    return {name: own[len(own) // 2] for name, own in zip(systems, runs, strict=True)}


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return (
                f"{value:.0f}"
                if value >= 100
                else f"{value:.1f}"
                if value >= 10
                else f"{value:.2f}"
            )
        return str(value)

    lines = [header, ["---"] * len(header), *rows]
    text = f"\n### {title}\n\n" + "".join(f"| {' | '.join(map(cell, line))} |\n" for line in lines)
    print(text, end="", flush=True)
    with (RESULTS / "report.md").open("a", encoding="utf-8") as report:
        report.write(text)


class Bench:
    def __init__(self, corpus: Path, scratch: Path) -> None:
        self.corpus, self.scratch = corpus, scratch
        self.recordings, self.languages = (
            [p for p in sorted((corpus / folder).iterdir()) if p.suffix in (".flac", ".opus")]
            for folder in ("conversations", "languages")
        )

    def recording(self, stem: str) -> Path:
        return next(path for path in self.recordings + self.languages if path.stem == stem)

    def save(self, name: str, samples: Samples) -> Path:
        path = self.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, samples.clip(-1, 1), RATE, "PCM_16")
        return path

    def wav(self, recording: Path) -> Path:
        path = self.scratch / "wav" / f"{recording.stem}.wav"
        return path if path.exists() else self.save(f"wav/{path.name}", load_audio(recording))

    @cached_property
    def five_minutes(self) -> Path:
        return self.save("five.wav", load_audio(self.recording("sim_7_clean"))[: 300 * RATE])

    def aac(self, name: str, samples: Samples) -> Path:
        """As a phone or a meeting program stores it."""
        wav = self.save(f"{name}.wav", samples)
        options = "-ar", "48000", "-c:a", "aac", "-aac_coder", "fast", "-b:a", "64k"
        process("ffmpeg", "-v", "error", "-y", "-i", wav, *options, wav.with_suffix(".m4a"))
        return wav.with_suffix(".m4a")

    @contextmanager
    def avx2_only(self) -> Iterator[None]:
        """Processes that start inside run the code of an AVX2 laptop. It needs Linux and gcc."""
        library, source = self.scratch / "avx2_mask.so", Path(__file__).with_name("avx2_mask.c")
        process("gcc", "-O2", "-shared", "-fPIC", "-o", library, source)
        with patch.dict(os.environ, LD_PRELOAD=str(library)):
            yield

    def peer(
        self, name: str, paths: Sequence[Path], models: Mapping[str, Path] = {}
    ) -> tuple[list[dict[str, Any]], Cost]:
        """Each file's result and time with models loaded, and the cost of the whole process."""
        python = os.environ.get("TRANSCRIBER_SENKO_PYTHON") if name == "senko" else sys.executable
        if not python:
            raise SystemExit("set TRANSCRIBER_SENKO_PYTHON to the python of a venv that has senko")
        settings = keyword_settings({"device": "cpu"})
        segmentation, campplus = model_files(settings)
        stand_in = store.local_model("untrained_resnet34.onnx", settings.models_dir)
        places = {
            **models,
            "BENCH_RESULT": self.scratch / "peer.json",
            "BENCH_WHISPER": choose_model("small", settings).fetch(),
            "BENCH_SEGMENTATION": segmentation,
            "BENCH_CAMPPLUS": campplus,
            "BENCH_RESNET": stand_in or model_files(keyword_settings({"diarizer": "sherpa"}))[1],
        }
        environment = os.environ | {key: str(path) for key, path in places.items()}
        script = Path(__file__).with_name("peers.py")
        cost = process(python, "-P", script, name, THREADS, *paths, env=environment)
        return json.loads(places["BENCH_RESULT"].read_bytes()), cost


def duration(path: Path) -> float:
    return float(soundfile.info(path).duration)
