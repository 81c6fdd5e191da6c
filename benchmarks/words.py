"""Recognition, and the whole job, beside the peers."""

from collections.abc import Sequence
from pathlib import Path
from time import perf_counter
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.bench import DOIT, THREADS, TRANSCRIBE, Bench, duration, process, table, timed
from benchmarks.scoring import Line, cpwer, wer
from transcriber import Transcriber, load_audio
from transcriber.audio import RATE
from transcriber.pipeline import Pipeline
from transcriber.settings import keyword_settings
from transcriber.transcript import UNKNOWN_SPEAKER, Transcript

_UNFIT = ("sim_4_short_turns", "sim_12_room")  # their text is a prompt, not what was said


def _lines(transcript: Transcript) -> list[Line]:
    return [(turn.speaker or "", turn.text) for turn in transcript.turns]


def _wers(files: Sequence[Path], found: Sequence[Sequence[Line]]) -> list[float]:
    pairs = list(zip(files, found, strict=True))
    real, simulated = ([p for p in pairs if p[0].name.startswith("sim") == flag] for flag in (0, 1))
    return [wer(pairs), wer(real), wer(simulated)]


def recognition(bench: Bench) -> None:
    files = [p for p in bench.recordings if p.with_suffix(".stm").exists() and p.stem not in _UNFIT]
    wavs = [bench.wav(path) for path in files]
    audio, stages = (
        sum(map(duration, wavs)),
        dict.fromkeys(("read", "recognize", "diarize", "merge"), 0.0),
    )
    pipeline = Pipeline(keyword_settings({"threads": THREADS, "diarize": True, "device": "cpu"}))
    transcripts = []
    for path in files:
        started = perf_counter()
        job = pipeline.read(path)
        stages["read"] += perf_counter() - started
        stages["recognize"] += timed(lambda job=job: pipeline.recognize([job]))  # type: ignore[misc]
        stages["diarize"] += timed(lambda job=job: pipeline.diarize(job))  # type: ignore[misc]
        stages["merge"] += timed(lambda job=job: transcripts.append(pipeline.merge(job)))  # type: ignore[misc]
    found = list(map(_lines, transcripts))

    def five_minutes() -> float:
        loaded = Transcriber(threads=THREADS, device="cpu")
        return 300 / timed(lambda: loaded.transcribe(bench.five_minutes))

    rows: list[list[Any]] = [
        ["transcriber", *_wers(files, found), audio / stages["recognize"], five_minutes()]
    ]
    with patch("transcriber.asr.engines.whisper.openvino_runner.has_bfloat16", lambda: False):
        rows.append(["transcriber, without bf16", *"––––", five_minutes()])
    with patch("transcriber.asr.engines.whisper.engine.openvino_core", lambda: None):
        rows.append(["transcriber, without OpenVINO", *"––––", five_minutes()])
    *results, part = bench.peer("whisper-batched", [*wavs, bench.five_minutes])[0]
    speeds = audio / sum(result["seconds"] for result in results), 300 / part["seconds"]
    rows.append(
        ["faster-whisper batched int8", *_wers(files, [r["found"] for r in results]), *speeds]
    )
    (part,), _ = bench.peer("whisper-greedy", [bench.five_minutes])
    rows.append(["the same, greedy", *"––––", 300 / part["seconds"]])
    header = ["System", "WER %", "real", "simulated", "× real time, corpus", "five minutes"]
    table("Recognition", header, rows)
    table("Seconds per hour of audio", list(stages), [[3600 * s / audio for s in stages.values()]])

    rows = []
    for kind in ("simulated", "real"):
        chosen = [i for i, p in enumerate(files) if p.name.startswith("sim") == (kind != "real")]
        pairs = [(files[i], found[i]) for i in chosen]
        speakers = [t.speaker for i in chosen for t in transcripts[i].turns for _ in t.words]
        rows.append(
            [kind, wer(pairs), cpwer(pairs), 100 * speakers.count(UNKNOWN_SPEAKER) / len(speakers)]
        )
    table("Who said what", ["Files", "WER %", "cpWER %", "Speaker ?, % of words"], rows)


def job(bench: Bench) -> None:
    recording = bench.recording("sim_7_clean")
    wav = bench.wav(recording)
    ours = process(TRANSCRIBE, recording, "--diarize", "--force", "--output-dir", bench.scratch)
    rows = [["transcribe --diarize", ours.seconds, duration(wav) / ours.seconds, ours.megabytes]]
    for stack in (("whisper-greedy", "senko"), ("whisper-reference", "sherpa-reference")):
        costs = [bench.peer(name, [wav])[1] for name in stack]
        seconds = sum(cost.seconds for cost in costs)
        memory = max(cost.megabytes for cost in costs)
        rows.append([", then ".join(stack), seconds, duration(wav) / seconds, memory])
    table("The whole job", ["System", "Seconds", "× real time", "Peak MB"], rows)


def batch(bench: Bench) -> None:
    stems = ("sim_7_clean", "sim_5_brief", "sim_2_phone", "sim_1_room", "sim_3_room", "sim_2_clean")
    samples = np.concatenate([load_audio(bench.recording(stem)) for stem in stems])[: 3000 * RATE]
    long = bench.save("long/whole.wav", samples).parent
    for index, part in enumerate(samples.reshape(100, -1)):
        short = bench.save(f"short/{index:03}.wav", part).parent
    runs = {
        "one of 50 minutes, transcribe": [TRANSCRIBE, long, "--force"],
        "a hundred of 30 s, doit -n 1": [DOIT, "-n", 1, "run", f"recordings={short}", "force=1"],
        "a hundred of 30 s, doit -n 2": [DOIT, "-n", 2, "run", f"recordings={short}", "force=1"],
    }
    costs = {name: process(*command) for name, command in runs.items()}
    table(
        "Batches",
        ["Recordings", "× real time", "Peak MB"],
        [[n, 3000 / c.seconds, c.megabytes] for n, c in costs.items()],
    )

    finished = bench.scratch / "finished"
    finished.mkdir()
    text = (short / "000-transcript.md").read_text()
    for index in range(1000):
        (finished / f"{index:03}.wav").touch()
        (finished / f"{index:03}-transcript.md").write_text(text.replace("000.", f"{index:03}."))
    seconds = timed(lambda: process(DOIT, "transcribe", f"recordings={finished}"), repeats=3)
    table("A rerun", ["1,000 finished recordings, s"], [[seconds]])


def channels(bench: Bench) -> None:
    call, rows = bench.recording("call_bank_stereo"), []
    for split in (False, True):
        transcript = Transcriber(diarize=True, split_channels=split).transcribe(call)
        rows.append([f"split_channels={split:d}", cpwer([(call, _lines(transcript))])])
    table("A stereo call", ["Option", "cpWER %"], rows)
