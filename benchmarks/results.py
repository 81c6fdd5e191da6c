"""Each system's results on a list of recordings, cached."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import cache
from benchmarks.bench import THREADS, Bench
from benchmarks.cache import cached
from transcriber import asr
from transcriber.asr.clips import detected_speech
from transcriber.audio import decode
from transcriber.diarization.fast.diarizer import EmbeddedSpeech, FastDiarizer
from transcriber.settings import Settings, keyword_settings
from transcriber.transcript import Diarization, Interval, Turn, Word
from transcriber.voice_features import VoiceFeatures

BASELINE = os.environ.get("TRANSCRIBER_BASELINE_DIR")  # a checkout of an earlier release
SENKO = os.environ.get("TRANSCRIBER_SENKO_PYTHON")
_PRODUCT = cache.ROOT / "transcriber"
RECOGNITION_CODE = [_PRODUCT / "asr", _PRODUCT / "audio", _PRODUCT / "models" / "graph.py"]
EMBEDDING_CODE = [
    _PRODUCT / "audio",
    *(
        _PRODUCT / "diarization" / "fast" / f"{name}.py"
        for name in ("segment", "embed", "filterbank", "positions", "quantize", "rewrite")
    ),
]
_BASELINE_SCRIPT = """
import json, pathlib, sys, transcriber
from transcriber.audio import decode
from transcriber.merge.speakers import speaker_turns
from transcriber.transcript import Word
diarizer = transcriber.load_diarizer()
for path, words, count in json.load(sys.stdin):
    audio, words = decode(pathlib.Path(path), False), [Word(*word) for word in words]
    speech = diarizer.embed(audio.channels[0], audio.cues[0])
    both = (speaker_turns([words], [diarizer.group(speech, n)], 0, None)[0] for n in (None, count))
    print(json.dumps([[(turn.speaker, len(turn.words)) for turn in turns] for turns in both]))
"""


def _settings(**options: object) -> Settings:
    return keyword_settings({"diarize": True, "threads": THREADS, **options})


def fast_diarizer(**options: object) -> FastDiarizer:
    """It has CAM++, or else raises."""
    settings = _settings(embedding="campplus", **options)
    return FastDiarizer(settings, partial(asr.VoiceExtractor, settings))


def embedded(recordings: Sequence[Path], stereo: bool = False) -> list[EmbeddedSpeech]:
    """Without `stereo` the diarizer gets only the mix, as the other systems do."""

    def compute(paths: list[Path]) -> Iterator[EmbeddedSpeech]:
        diarizer = fast_diarizer()
        for audio in (decode(path, split_channels=False) for path in paths):
            yield diarizer.embed(audio.channels[0], audio.cues[0])

    found = cached(cache.folder("embedded", EMBEDDING_CODE), recordings, compute)
    if stereo:
        return found
    return [replace(one, embeddings=replace(one.embeddings, positions=None)) for one in found]


def by_evidence(
    speech: Sequence[EmbeddedSpeech], features: Sequence[VoiceFeatures | None]
) -> dict[str, list[EmbeddedSpeech]]:
    """What the diarizer has of each recording with either model, and with both."""

    def without_vectors(one: EmbeddedSpeech) -> EmbeddedSpeech:
        own = one.embeddings
        return replace(one, embeddings=replace(own, vectors=own.vectors[:, :0], sources={}))

    both = [replace(one, voices=own) for one, own in zip(speech, features, strict=True)]
    return {"CAM++": [*speech], "Parakeet": [*map(without_vectors, both)], "both": both}


def recognized(recordings: Sequence[Path], model: str) -> list[asr.Recognition]:
    def compute(paths: list[Path]) -> Iterator[asr.Recognition]:
        recognizer = asr.Recognizer(_settings(model=model))
        speech = (detected_speech(decode(path, False).channels[0], THREADS) for path in paths)
        return (recognizer.recognize([[one]])[0][0] for one in speech)

    return cached(cache.folder(f"recognized-{model}", RECOGNITION_CODE), recordings, compute)


def voices(recordings: Sequence[Path]) -> list[VoiceFeatures | None]:
    """The voice features alone, in a quarter of the time of recognition."""

    def compute(paths: list[Path]) -> Iterator[VoiceFeatures | None]:
        extractor = asr.VoiceExtractor(_settings())
        return (extractor(decode(path, False).channels[0]) for path in paths)

    return cached(cache.folder("voices", RECOGNITION_CODE), recordings, compute)


def senko(bench: Bench, recordings: Sequence[Path]) -> list[Diarization]:
    def compute(paths: list[Path]) -> Iterator[Diarization]:
        for result in bench.peer("senko", [bench.wav(path) for path in paths])[0]:
            numbers: dict[str, int] = {}
            intervals = [
                Interval(start, end, numbers.setdefault(name, len(numbers)))
                for start, end, name in result["found"]
            ]
            yield Diarization(intervals, intervals)

    return cached(
        cache.folder("senko", [Path(__file__).with_name("peers.py")]), recordings, compute
    )


def baseline(
    recordings: Sequence[Path], words: Sequence[Sequence[Word]], counts: Sequence[int]
) -> list[tuple[list[Turn], ...]]:
    """The earlier release's turns for these words: when it counts, and when it is told."""
    spoken = ([(word.text, word.start, word.end) for word in own] for own in words)
    output = subprocess.check_output(
        [sys.executable, "-P", "-c", _BASELINE_SCRIPT],
        input=json.dumps([*zip(map(str, recordings), spoken, counts, strict=True)]).encode(),
        env=os.environ | {"PYTHONPATH": str(BASELINE)},
    )

    def turns(own: Iterator[Word], sizes: list[tuple[str | None, int]]) -> list[Turn]:
        return [Turn(speaker, [next(own) for _ in range(size)]) for speaker, size in sizes]

    lines = zip(words, map(json.loads, output.splitlines()), strict=True)
    return [tuple(turns(iter(own), sizes) for sizes in both) for own, both in lines]
