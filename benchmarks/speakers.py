"""Diarization: speed and DER beside the peers, setting by setting, and names."""

import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np

from benchmarks.bench import THREADS, Bench, process, table, timed
from benchmarks.mixes import CHANNELS, Mixer, utterances
from benchmarks.scoring import Span, diarization_score, reference_spans
from transcriber import load_audio, load_diarizer
from transcriber.audio import RATE
from transcriber.diarization import Diarizer

_HEADER = ["System", "DER %", "real", "simulated", "Count right", "× real time", "Peak MB"]
_SEED = 2101  # used for no tuning


def _run(
    diarizer: Diarizer, bench: Bench, files: Sequence[Path], told: bool = False
) -> list[list[Span]]:
    def spans(path: Path) -> list[Span]:
        count = len({speaker for _, _, speaker in reference_spans(path)}) if told else None
        found = diarizer.diarize(load_audio(bench.wav(path)), count)
        return [(one.start, one.end, str(one.cluster)) for one in found]

    return [spans(path) for path in files]


def _scores(bench: Bench, found: Sequence[Sequence[Span]]) -> list[Any]:
    pairs = list(zip(bench.recordings, found, strict=True))
    overall, right = diarization_score(pairs)
    real = diarization_score(p for p in pairs if not p[0].name.startswith("sim"))[0]
    return [
        overall,
        real,
        diarization_score(p for p in pairs if p[0].name.startswith("sim"))[0],
        right,
    ]


def _speed(diarizer: Diarizer, bench: Bench) -> float:
    samples = load_audio(bench.five_minutes)
    return 300 / timed(lambda: diarizer.diarize(samples), repeats=3)


def _peer_row(bench: Bench, name: str, repeats: int) -> list[Any]:
    wavs = [bench.wav(path) for path in bench.recordings]
    results, cost = bench.peer(name, [*wavs, *[bench.five_minutes] * repeats])
    scores = _scores(bench, [result["found"] for result in results[: len(wavs)]])
    speed = 300 / min(result["seconds"] for result in results[len(wavs) :])
    return [name, *scores, speed, cost.megabytes]


def sherpa(bench: Bench) -> None:
    table("sherpa-onnx with CAM++", _HEADER, [_peer_row(bench, "sherpa-campplus", repeats=1)])


def diarization(bench: Bench) -> None:
    results, cost = bench.peer("sherpa-reference", [bench.five_minutes])
    reference = 300 / results[0]["seconds"]
    rows: list[list[Any]] = [["sherpa reference", *"––––", reference, cost.megabytes]]
    variants: dict[str, dict[str, Any]] = {"fast": {}, "fast, fp32": {"compute_type": "float32"}}
    for name, options in variants.items():
        diarizer = load_diarizer(threads=THREADS, **options)
        speed = _speed(diarizer, bench)
        work = f"t.load_diarizer(**{options}).diarize(t.load_audio({str(bench.five_minutes)!r}))"
        script = f"import transcriber as t; {work}"
        memory = process(sys.executable, "-c", script).megabytes
        rows.append([name, *_scores(bench, _run(diarizer, bench, bench.recordings)), speed, memory])
        if not options:
            told = _scores(bench, _run(diarizer, bench, bench.recordings, told=True))
            rows.append(["fast, speakers=N", *told, "–", "–"])
    rows.append(_peer_row(bench, "senko", repeats=3))
    table("Diarization", _HEADER, rows)
    load = min(
        process(sys.executable, "-c", "import transcriber as t; t.load_diarizer()").seconds
        for _ in range(3)
    )
    table("Loading the diarizer", ["A new process, imports included, s"], [[load]])


def ablation(bench: Bench) -> None:
    rows = []
    for stride in (1, 3, 5, 8, 10):
        row: list[Any] = [stride]
        for size in (12, 0.01):
            diarizer = load_diarizer(threads=THREADS, stride=stride, min_cluster_size=size)
            overall, _, _, right = _scores(bench, _run(diarizer, bench, bench.recordings))
            row += [overall, right]
        rows.append([*row, _speed(diarizer, bench)])
    header = ["Stride, s", "DER %, size 12", "Count", "DER %, size 1%", "Count", "× real time"]
    table("Stride and minimum cluster size", header, rows)


def names(bench: Bench) -> None:
    """Half of each mix is enrolled, from utterances that are not in it, as are three absentees."""
    rows = []
    for channel in CHANNELS:
        mixer = Mixer(bench.corpus, _SEED + crc32(channel.encode()), held_out=True)
        counts: Counter[str] = Counter()
        for trial in range(7):
            stem, cast = f"names_{channel}_{trial}", mixer.rng.permutation(mixer.cast(6)).tolist()
            absent = [name for name in mixer.cast(12) if name not in cast][:3]
            voices = {}
            for name in cast + absent:
                own = list(utterances(bench.corpus)[name])
                mixer.rng.shuffle(own)
                used = int(np.searchsorted(np.cumsum([len(x) for x, _ in own]), 10 * RATE)) + 1
                if name in cast[:3] + absent:
                    sample = np.concatenate([x for x, _ in own[:used]])[: 10 * RATE]
                    bench.save(f"{stem}/{name}.wav", sample)
                if name in cast:
                    voices[name] = own[used : used + 8]
            mix = mixer.mix(bench.scratch / stem, voices, channel)
            found = load_diarizer(voices=bench.scratch / stem).analyse(load_audio(mix), None)
            counts["enrolled"] += 3
            for cluster, name in found.names.items():
                shares: dict[str, float] = defaultdict(float)
                for one in (one for one in found.intervals if one.cluster == cluster):
                    for start, end, who in reference_spans(mix):
                        shares[who] += max(0, min(end, one.end) - max(start, one.start))
                counts["named" if name == max(shares, key=shares.__getitem__) else "wrong"] += 1
        rows.append([channel, counts["enrolled"], counts["named"], counts["wrong"]])
    table("Names", ["Channel", "Enrolled speakers", "Named", "Wrong names"], rows)
