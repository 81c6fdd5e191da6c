"""Speech that a detector misses, and sound that must not become text."""

from collections.abc import Iterator
from time import perf_counter

import numpy as np
from scipy.signal import lfilter

from benchmarks.bench import THREADS, Bench, table, timed
from benchmarks.mixes import utterances
from transcriber import Transcriber, load_audio
from transcriber.asr.clips import detected_speech
from transcriber.asr.detection import Span, find_speech
from transcriber.asr.engines.registry import choose_model
from transcriber.asr.gaps import with_missed_speech
from transcriber.audio import RATE, Samples
from transcriber.settings import keyword_settings

_SEED = 47  # the limit on a long gap's retry was chosen on it


def quiet_mix(bench: Bench, rng: np.random.Generator) -> tuple[Samples, list[Span]]:
    """Sixty turns. Every third is 1 to 3 s long and 20 to 45 dB quieter; returns their times."""
    everything = [audio for own in utterances(bench.corpus).values() for audio, _ in own]
    parts, quiet, clock = [], [], 0.0
    for turn, index in enumerate(rng.permutation(len(everything))[:60]):
        spans = find_speech(everything[index], 1)
        first, last = (round(time * RATE) for time in (spans[0][0], spans[-1][1]))
        audio = everything[index][max(0, first - RATE // 10) : last + RATE // 10][: 6 * RATE]
        audio = audio * 0.08 / audio.std()
        if turn % 3 == 1:
            audio = audio[: round(rng.uniform(1, 3) * RATE)] * 10 ** (-rng.uniform(20, 45) / 20)
            quiet.append((clock, clock + len(audio) / RATE))
        parts.append(np.pad(audio, (0, round(rng.exponential(0.4) * RATE))))
        clock += len(parts[-1]) / RATE
    mix = np.concatenate(parts)
    return mix + rng.normal(0, 1e-4, len(mix)), quiet


def music_and_noise(rng: np.random.Generator) -> Iterator[Samples]:
    """Ten minutes, one of each of five kinds twice."""
    time = np.arange(60 * RATE) / RATE
    for _ in range(2):
        beat = rng.uniform(0.15, 0.6)
        note, since = (time // beat).astype(int), time % beat
        pitch = 110 * 2 ** (rng.integers(0, 30, note[-1] + 1)[note] / 12)
        phase = 2 * np.pi * np.cumsum(pitch * (1 + 0.01 * np.sin(35 * time))) / RATE
        melody = sum(np.sin(n * phase) / n for n in range(1, 9)) * np.exp(-3 * since / beat)
        white = rng.standard_normal(len(time))
        drums = white * np.exp(-30 * since)
        clicks = lfilter([1], [1, -1.6, 0.95], white * (rng.random(len(time)) < 5 / RATE))
        gusts = lfilter([1], [1, -0.95], white) * np.interp(time, range(61), rng.random(61) ** 3)
        for sound in (melody, melody + drums + np.sin(phase / 2), white, clicks, gusts):
            yield 0.5 * sound / np.abs(sound).max() + white * 1e-3


def quiet(bench: Bench) -> None:
    rng, loaded = np.random.default_rng(_SEED), Transcriber(threads=THREADS)
    found = []
    for _ in range(3):
        mix, turns = quiet_mix(bench, rng)
        words = loaded.transcribe(bench.save("quiet.wav", mix)).words
        found += [any(a < (w.start + w.end) / 2 < b for w in words) for a, b in turns]
    invented = sum(
        len(loaded.transcribe(bench.save("noise.wav", sound)).words)
        for sound in music_and_noise(rng)
    )
    header = ["Quiet turns", "With words", "Words in ten minutes of music and noise"]
    table("Quiet speech", header, [[len(found), sum(found), invented]])


def gaps(bench: Bench) -> None:
    """The time of the check, and of the speech that it finds, over the time of the other speech.

    Two whole runs differ by more than this from noise alone, so the parts are timed.
    """
    settings = keyword_settings({"threads": THREADS, "device": "cpu"})
    parakeet, check, detected, total = choose_model("parakeet-v3", settings).load(), 0.0, 0.0, 0.0
    for samples in map(load_audio, bench.recordings + bench.languages):
        speech = detected_speech(samples, THREADS)
        detected, started = detected + speech.speech_seconds, perf_counter()
        total += with_missed_speech([speech], parakeet)[0].speech_seconds
        check += perf_counter() - started
    loaded, samples = Transcriber(threads=THREADS, device="cpu"), load_audio(bench.five_minutes)
    pace = timed(lambda: loaded.transcribe(samples), 2) / 300  # seconds for a second of speech
    added = 100 * (check + pace * (total - detected)) / (pace * detected)
    header = ["Speech detected, s", "Found in gaps, s", "Checking, s", "Time added, %"]
    table("Checking the corpus's gaps", header, [[detected, total - detected, check, added]])
