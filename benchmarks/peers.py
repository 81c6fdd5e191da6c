"""The peers, from their own packages. As a script: `peers.py NAME THREADS FILE...` prints JSON.

It imports nothing of the product's, so that senko's own environment can run it.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Peer = Callable[[str], list[Any]]  # a 16 kHz WAV file -> spans or lines


def whisper(threads: int, beam_size: int) -> Peer:
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    model = WhisperModel(os.environ["BENCH_WHISPER"], "cpu", 0, "int8", threads)
    runner = BatchedInferencePipeline(model)

    def run(path: str) -> list[Any]:
        segments, _ = runner.transcribe(path, beam_size=beam_size, word_timestamps=True)
        return [("", segment.text) for segment in segments]

    return run


def onnx_asr(threads: int, quantization: str | None) -> Peer:
    import onnxruntime
    from onnx_asr import load_model

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    folder = os.environ["BENCH_PARAKEET"]
    model = load_model(
        "nemo-conformer-tdt", folder, quantization=quantization, sess_options=options
    )
    return lambda path: [("", model.with_timestamps().recognize(path).text)]


def sherpa_parakeet(threads: int) -> Peer:
    import sherpa_onnx
    import soundfile

    folder = Path(os.environ["BENCH_PARAKEET"])
    names = "encoder-model.int8.onnx", "decoder.int8.onnx", "joiner.int8.onnx", "vocab.txt"
    recognizer = sherpa_onnx.OfflineRecognizer.from_transducer(
        *(str(folder / name) for name in names), num_threads=threads, model_type="nemo_transducer"
    )

    def run(path: str) -> list[Any]:
        samples, rate = soundfile.read(path, dtype="float32")
        stream = recognizer.create_stream()
        stream.accept_waveform(rate, samples)
        recognizer.decode_stream(stream)
        return [("", stream.result.text)]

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
    "onnx-asr-fp32": lambda threads: onnx_asr(threads, None),
    "onnx-asr-int8": lambda threads: onnx_asr(threads, "int8"),
    "sherpa-onnx-int8": sherpa_parakeet,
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
