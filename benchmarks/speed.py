"""The speed of recognition, and of the whole job, beside the peers."""

import shutil
from pathlib import Path

import numpy as np

from benchmarks.bench import DOIT, THREADS, TRANSCRIBE, Bench, duration, process, table, timed
from benchmarks.exports import peer_models
from transcriber import Transcriber, load_audio
from transcriber.asr.clips import whole_clip
from transcriber.asr.cuts import cut
from transcriber.asr.detection import find_speech
from transcriber.asr.engines.parakeet.engine import Parakeet
from transcriber.audio import RATE
from transcriber.models.devices import in_parallel, onnx_session
from transcriber.models.graph import Graph
from transcriber.settings import keyword_settings

_ENCODER_MACS = 7.25e9  # Parakeet's multiply-adds for a second of speech


def _loaded_speed(path: Path, model: str) -> float:
    loaded = Transcriber(model=model, threads=THREADS, device="cpu")
    return duration(path) / timed(lambda: loaded.transcribe(path))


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
    """The peers get the product's clips, and spend nothing on finding speech or its language."""
    samples = load_audio(bench.five_minutes)
    clips = cut(whole_clip(samples, find_speech(samples, THREADS)), Parakeet.clip_seconds, True)
    files = [bench.save(f"clips/{i}.wav", clip.samples()) for i, clip in enumerate(clips)]
    speeds = {model: _loaded_speed(bench.five_minutes, model) for model in ("auto", "parakeet-v3")}
    models = {"BENCH_PARAKEET": peer_models(keyword_settings({}).models_dir)}
    for name in ("onnx-asr-fp32", "onnx-asr-int8", "sherpa-onnx-int8"):
        results, _ = bench.peer(name, files, models)
        if not all(result["found"][0][1] for result in results):
            print(f"{name} left a clip empty")
        speeds[name] = 300 / sum(result["seconds"] for result in results)
    macs, peak = _ENCODER_MACS * sum(clip.seconds for clip in clips) / 300, _peak_macs(bench)
    rows = [[name, speed, 100 * speed * macs / peak] for name, speed in speeds.items()]
    table(
        "Parakeet", ["System", "× real time", f"% of the int8 peak, {peak / 1e9:.0f} GMAC/s"], rows
    )


def whisper(bench: Bench) -> None:
    rows = [["model=small", _loaded_speed(bench.five_minutes, "small")]]
    for name in ("whisper-batched", "whisper-greedy"):
        rows.append([name, 300 / bench.peer(name, [bench.five_minutes])[0][0]["seconds"]])
    table("Whisper small", ["System", "× real time"], rows)


def job(bench: Bench) -> None:
    wav = bench.save("job.wav", load_audio(bench.recording("sim_7_clean"))[: 420 * RATE])
    costs = {
        "transcribe --diarize": process(TRANSCRIBE, wav, "--diarize", "--force"),
        "whisper-batched, without speakers": bench.peer("whisper-batched", [wav])[1],
    }
    rows = [[name, c.seconds, duration(wav) / c.seconds, c.megabytes] for name, c in costs.items()]
    table("The whole job, on seven minutes", ["System", "Seconds", "× real time", "Peak MB"], rows)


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
