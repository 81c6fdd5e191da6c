"""The speed of recognition, and of the whole job, beside the peers."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.bench import (
    DOIT,
    REPEATS,
    THREADS,
    TRANSCRIBE,
    Bench,
    Cost,
    duration,
    median_costs,
    process,
    table,
    timed,
)
from benchmarks.exports import peer_models
from benchmarks.results import BASELINE
from benchmarks.scoring import wer
from benchmarks.talk import transcribe_files
from transcriber import Transcriber, load_audio
from transcriber.audio import RATE
from transcriber.models.devices import in_parallel, onnx_session
from transcriber.models.graph import Graph
from transcriber.settings import keyword_settings
from transcriber.transcript import join

_ENGLISH = "en_interview en_townhall en_earnings en_booking_call en_news en_sales_call"
_SCORED = {"English": "en_interview", "German": "de_dialogue2 de_two_microphones"}  # the test half


def _loaded_speed(path: Path, model: str) -> float:
    loaded = Transcriber(model=model, threads=THREADS, device="cpu")
    return duration(path) / timed(lambda: loaded.transcribe(path))


def _talk(bench: Bench, stems: str) -> list[Path]:
    return [bench.corpus / "talk" / f"{stem}.opus" for stem in stems.split()]


def _english(bench: Bench, seconds: int) -> Path:
    samples = np.concatenate([*map(load_audio, _talk(bench, _ENGLISH))])
    return bench.aac(f"english{seconds}", samples[: seconds * RATE])


def _peak_macs(bench: Bench) -> float:
    """Multiply-adds a second of ONNX Runtime's bare int8 product, on every core."""
    graph, size = Graph(bench.scratch / "peak.onnx", quantized=True), 1024
    x = graph.input("x", [size, size], np.uint8)
    graph.save(y=x.op("MatMulInteger", np.ones((size, size), np.int8)))
    session, inputs = onnx_session(graph.path, "cpu", 1), {"x": np.ones((size, size), np.uint8)}
    calls = [inputs] * 50 * THREADS
    seconds = timed(lambda: all(in_parallel(lambda x: session.run(None, x), calls, THREADS)), 3)
    return len(calls) * size**3 / seconds


def parakeet(bench: Bench) -> None:
    """From the file to the text, with models loaded. Neither side is told the language."""
    sources = [path for stems in _SCORED.values() for path in _talk(bench, stems)]
    files = [bench.aac(path.stem, load_audio(path)) for path in sources]
    models = {"BENCH_PARAKEET": peer_models(keyword_settings({}).models_dir)}
    texts: dict[tuple[str, Path], str] = {}
    seconds: dict[tuple[str, Path], list[float]] = {}

    def note(name: str, path: Path, text: str, took: float) -> None:
        texts[name, path] = text
        seconds.setdefault((name, path), []).append(took)

    for _ in range(REPEATS):
        for path, run in zip(sources, transcribe_files(files).values(), strict=True):
            note("auto", path, join(run.words), run.seconds)
        for name in ("onnx-asr-usual", "onnx-asr-best"):
            for path, one in zip(sources, bench.peer(name, files, models)[0], strict=True):
                note(name, path, " ".join(text for _, text in one["found"]), one["seconds"])

    def figures(name: str, paths: Sequence[Path]) -> tuple[float, float]:
        speed = sum(map(duration, paths)) / sum(median(seconds[name, path]) for path in paths)
        return speed, wer([(path, [("", texts[name, path])]) for path in paths])

    rows = [
        [name, *(x for stems in _SCORED.values() for x in figures(name, _talk(bench, stems)))]
        for name in dict.fromkeys(name for name, _ in texts)
    ]
    header = [f"{language}: {x}" for language in _SCORED for x in ("× real time", "WER %")]
    title = f"The same weights; bare int8 products reach {_peak_macs(bench) / 1e9:.0f} GMAC/s"
    table(title, ["System", *header], rows)


def whisper(bench: Bench) -> None:
    rows = [["model=small", _loaded_speed(bench.five_minutes, "small")]]
    for name in ("whisper-batched", "whisper-greedy"):
        rows.append([name, 300 / bench.peer(name, [bench.five_minutes])[0][0]["seconds"]])
    table("Whisper small", ["System", "× real time"], rows)


def _command(path: Path, checkout: str | None = None) -> Callable[[], Cost]:
    command = sys.executable, "-P", "-m", "transcriber_tasks", path, "--diarize", "--force"
    added = {"PYTHONPATH": checkout} if checkout else {}
    return lambda: process(*command, env=os.environ | added)


def job(bench: Bench) -> None:
    """From the prompt. The peers find no speakers."""
    path, rows = _english(bench, seconds := 420), []

    def peer(name: str) -> Cost:
        return bench.peer(name, [path])[1]

    systems = {"transcribe --diarize": _command(path)}
    systems |= {name: partial(peer, name) for name in ("whisper-batched", "whisper-greedy")}
    for cpu, mask in (("as it is", nullcontext), ("AVX2", bench.avx2_only)):
        with mask():
            costs = median_costs(systems)
        rows += [[cpu, name, seconds / c.seconds, c.megabytes] for name, c in costs.items()]
    table("The whole job, on seven minutes", ["CPU", "System", "× real time", "Peak MB"], rows)


def lengths(bench: Bench) -> None:
    """The command with speakers, from the prompt, on half a minute and on half an hour."""
    rows = []
    for seconds in (30, 1800):
        path = _english(bench, seconds)
        systems = {"baseline": _command(path, BASELINE)} if BASELINE else {}
        costs = median_costs(systems | {"transcribe": _command(path)})
        rows += [[seconds, n, c.seconds, 100 * c.idle, c.megabytes] for n, c in costs.items()]
    table("Short and long", ["Audio, s", "System", "Seconds", "Idle, % of a core", "Peak MB"], rows)


def memory(bench: Bench) -> None:
    """The command with speakers, on the English talk played round and round."""
    samples = np.concatenate([*map(load_audio, _talk(bench, _ENGLISH))])
    paths = [bench.save(f"{m}.wav", np.resize(samples, m * 60 * RATE)) for m in (15, 75)]
    rows = []
    for checkout in dict.fromkeys([BASELINE, None]):
        short, long = (_command(path, checkout)().megabytes for path in paths)
        rows.append(["baseline" if checkout else "transcribe", short, long, long - short])
    table("Peak MB", ["System", "15 minutes", "75 minutes", "For the hour"], rows)


def batch(bench: Bench) -> None:
    stems = ("sim_7_clean", "sim_5_brief", "sim_2_phone", "sim_1_room", "sim_3_room", "sim_2_clean")
    samples = np.concatenate([load_audio(bench.recording(stem)) for stem in stems])[: 3000 * RATE]
    long = bench.save("long/whole.wav", samples).parent
    for index, part in enumerate(samples.reshape(100, -1)):
        short = bench.save(f"short/{index:03}.wav", part).parent
    runs: dict[str, list[object]] = {
        "one of 50 minutes, transcribe": [TRANSCRIBE, long, "--force"],
        "a hundred of 30 s, doit": [DOIT, f"recordings={short}", "force=1"],
    }
    costs = {name: process(*command) for name, command in runs.items()}
    table(
        "Batches",
        ["Recordings", "× real time", "Peak MB"],
        [[n, 3000 / c.seconds, c.megabytes] for n, c in costs.items()],
    )


def rerun(bench: Bench) -> None:
    first = bench.save("finished/000.wav", np.zeros(RATE))
    process(TRANSCRIBE, first, "--model", "tiny")
    text = first.with_name("000-transcript.md").read_text("utf-8")
    for index in range(1, 1000):
        shutil.copy2(first, first.with_stem(f"{index:03}"))
        markdown = first.with_name(f"{index:03}-transcript.md")
        markdown.write_text(text.replace("000.", f"{index:03}."), "utf-8")
    seconds = timed(lambda: process(DOIT, "transcribe", f"recordings={first.parent}"), repeats=3)
    table("A rerun", ["1,000 finished recordings, s"], [[seconds]])
