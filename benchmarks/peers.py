"""The peers, from their own packages. As a script: `peers.py NAME THREADS FILE...` prints JSON.

It imports nothing of the product's, so that senko's own environment can run it.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Peer = Callable[[str], list[Any]]  # a recording -> spans or lines


def _mend_decode_audio() -> None:
    """faster-whisper 1.2 passes av an option that av 19 has dropped."""
    import av

    opened: Any = av.open
    vars(av)["open"] = lambda *given, metadata_errors=None, **named: opened(*given, **named)


def whisper(threads: int, beam_size: int) -> Peer:
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    _mend_decode_audio()
    model = WhisperModel(os.environ["BENCH_WHISPER"], "cpu", 0, "int8", threads)
    runner = BatchedInferencePipeline(model)

    def run(path: str) -> list[Any]:
        segments, _ = runner.transcribe(path, beam_size=beam_size, word_timestamps=True)
        return [("", segment.text) for segment in segments]

    return run


def onnx_asr(threads: int, quantization: str) -> Peer:
    """At its quickest: Silero's speech in clips of up to 20 s, and a clip on each core."""
    import onnxruntime
    from faster_whisper import decode_audio, vad
    from onnx_asr import load_model

    _mend_decode_audio()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    folder = os.environ["BENCH_PARAKEET"]
    model = load_model(
        "nemo-conformer-tdt", folder, quantization=quantization, sess_options=options
    ).with_timestamps()
    pauses = vad.VadOptions(max_speech_duration_s=20, min_silence_duration_ms=160)
    vad.get_vad_model()

    def run(path: str) -> list[Any]:
        samples = decode_audio(path)
        speech = vad.get_speech_timestamps(samples, pauses)
        clips, _ = vad.collect_chunks(samples, speech, max_duration=20)
        with ThreadPoolExecutor(threads) as pool:
            return [("", one.text) for one in pool.map(model.recognize, filter(len, clips))]

    return run


def sherpa(threads: int, embedding: str, threshold: float) -> Peer:
    import sherpa_onnx as so
    import soundfile

    pyannote = so.OfflineSpeakerSegmentationPyannoteModelConfig(os.environ["BENCH_SEGMENTATION"])
    config = so.OfflineSpeakerDiarizationConfig(
        so.OfflineSpeakerSegmentationModelConfig(pyannote, num_threads=threads),
        so.SpeakerEmbeddingExtractorConfig(os.environ[embedding], num_threads=threads),
        so.FastClusteringConfig(threshold=threshold),
    )
    pipeline = so.OfflineSpeakerDiarization(config)

    def run(path: str) -> list[Any]:
        found = pipeline.process(soundfile.read(path, dtype="float32")[0]).sort_by_start_time()
        return [(one.start, one.end, str(one.speaker)) for one in found]

    return run


def senko(threads: int) -> Peer:
    import senko

    diarizer = senko.Diarizer(device="cpu")  # it takes every core, and so do the others

    def run(path: str) -> list[Any]:
        found = diarizer.diarize(path) or {"merged_segments": []}
        return [(one["start"], one["end"], one["speaker"]) for one in found["merged_segments"]]

    return run


PEERS: dict[str, Callable[[int], Peer]] = {
    "whisper-batched": lambda threads: whisper(threads, 5),
    "whisper-greedy": lambda threads: whisper(threads, 1),
    "onnx-asr-usual": lambda threads: onnx_asr(threads, "usual"),
    "onnx-asr-best": lambda threads: onnx_asr(threads, "best"),
    "sherpa-reference": lambda threads: sherpa(threads, "BENCH_RESNET", 0.89),
    "sherpa-campplus": lambda threads: sherpa(threads, "BENCH_CAMPPLUS", 0.7),
    "senko": senko,
}


def main() -> None:
    name, threads, *paths = sys.argv[1:]
    peer, results = PEERS[name](int(threads)), []
    for path in paths:
        started = time.perf_counter()
        found = peer(path)
        results.append({"found": found, "seconds": time.perf_counter() - started})
    Path(os.environ["BENCH_RESULT"]).write_text(json.dumps(results, default=float))


if __name__ == "__main__":
    main()
