"""Long recordings, large transcripts, and a cluster."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.bench import THREADS, TRANSCRIBE, Bench, process, table, timed
from benchmarks.mixes import utterances
from transcriber import load_audio, load_diarizer, to_bytes
from transcriber.audio import RATE, decode
from transcriber.merge.replacements import replace_phrases
from transcriber.settings import FORMATS
from transcriber.transcript import Transcript, Turn, Word


def hours(bench: Bench) -> None:
    """The seven-voice meeting, played round and round."""
    meeting, diarizer, rows = (
        load_audio(bench.recording("sim_7_clean")),
        load_diarizer(threads=THREADS),
        [],
    )
    for count in (1, 10):
        path = bench.scratch / f"{count}h.wav"
        with soundfile.SoundFile(path, "w", RATE, 1, "PCM_16") as file:
            while (left := count * 3600 * RATE - file.frames) > 0:
                file.write(meeting[:left])
        cost = process(TRANSCRIBE, path, "--model", "tiny", "--diarize")
        samples, found = decode(path).channels[0], set[int]()
        alone = timed(lambda x=samples, f=found: f.update(i.cluster for i in diarizer.diarize(x)))  # type: ignore[misc]
        rows.append([count, cost.seconds, cost.megabytes, alone, len(found)])
        path.unlink()
    table(
        "Long recordings", ["Hours", "Whole job, s", "Peak MB", "Diarizer alone, s", "Voices"], rows
    )


def formats(bench: Bench) -> None:
    words = [
        Word(f" word{index % 997}", index * 0.36, index * 0.36 + 0.3) for index in range(30_000)
    ]
    turns = [
        Turn(f"Speaker {i // 30 % 5 + 1}", words[i : i + 30]) for i in range(0, len(words), 30)
    ]
    transcript = Transcript(Path("long.wav"), 10_800, "small", ["en"], True, turns, [])
    seconds = {kind: timed(lambda k=kind: to_bytes(transcript, k), 3) for kind in FORMATS}  # type: ignore[misc]
    phrases = {f"word{index}": f"term {index}" for index in range(200)}
    seconds["200 replacements"] = timed(lambda: replace_phrases(words, phrases))
    table("Seconds for a 3-hour transcript", list(seconds), [list(seconds.values())])


def features(bench: Bench) -> None:
    """The command with Whisper `tiny`, whose own time hides the least, on the longest meeting."""
    samples = load_audio(bench.recording("sim_7_clean"))
    mono = bench.save("features/mono.wav", samples)
    stereo = bench.save("features/stereo.wav", np.stack([samples, np.roll(samples, 99 * RATE)], 1))
    for name, own in utterances(bench.corpus).items():
        sample = np.concatenate([audio for audio, _ in own])[: 10 * RATE]
        voices = bench.save(f"voices/{name}.wav", sample).parent
    runs: dict[str, list[object]] = {
        "speakers only": [mono],
        "23 names": [mono, "--voices", voices],
        "5 terms": [mono, "--vocabulary", "Kubernetes,Grafana,Catherine,Argyll,Holland"],
        "all formats": [mono, "--formats", ",".join(FORMATS)],
        "two full channels": [stereo, "--split-channels"],
    }
    options = "--model", "tiny", "--diarize"
    seconds = {
        name: process(TRANSCRIBE, *run, *options, "--force").seconds for name, run in runs.items()
    }

    command = [TRANSCRIBE, str(mono.parent), "--watch", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watcher:
        lines = iter(watcher.stdout or ())
        next(line for line in lines if line.startswith("Watching"))
        bench.save("features/new.wav", samples)
        seconds["watch, from arrival"] = timed(lambda: next(x for x in lines if "wrote" in x))
        watcher.terminate()
    table("Seconds with each feature", list(seconds), [list(seconds.values())])


@contextmanager
def _cluster(workers: int, environment: dict[str, str]) -> Iterator[str]:
    """One-core workers on loopback, each held to a core of its own."""
    from distributed import Client, LocalCluster

    with ExitStack() as stack:
        scheduler = stack.enter_context(
            LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None)
        )
        for core in sorted(os.sched_getaffinity(0))[:workers]:
            command = [
                sys.executable,
                "-m",
                "distributed.cli.dask_worker",
                scheduler.scheduler_address,
            ]
            options = [
                "--nthreads=1",
                "--no-nanny",
                "--no-dashboard",
                "--host=127.0.0.1",
                "--memory-limit=0",
            ]
            worker = subprocess.Popen(
                command + options, env=os.environ | environment, stderr=subprocess.DEVNULL
            )
            os.sched_setaffinity(worker.pid, {core})
            stack.callback(worker.kill)
        with Client(scheduler) as client:
            client.wait_for_workers(workers, timeout=60)
        yield scheduler.scheduler_address


def cluster(bench: Bench) -> None:
    meeting, rows = load_audio(bench.recording("sim_7_clean")), []
    for index, part in enumerate(meeting[: 960 * RATE].reshape(8, -1)):
        calls = bench.save(f"calls/{index}.wav", part).parent
    for workers in (1, 2):
        with _cluster(workers, {}) as address:
            cost = process(TRANSCRIBE, calls, "--diarize", "--force", "--scheduler", address)
        rows.append([workers, cost.seconds, 960 / cost.seconds])
    table("A cluster, on eight 2-minute recordings", ["Workers", "Seconds", "× real time"], rows)

    for index in range(10_000):
        many = bench.save(f"many/{index}.wav", np.zeros(RATE // 10)).parent
    with _cluster(2, {"PYTHONPATH": str(Path(__file__).parents[1] / "tests" / "faked")}) as address:
        cost = process(TRANSCRIBE, many, "--scheduler", address)
    table(
        "A cluster with a fake engine", ["ms for each of 10,000 recordings"], [[cost.seconds / 10]]
    )
