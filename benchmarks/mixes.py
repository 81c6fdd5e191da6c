"""New conversations, mixed from the corpus's single utterances by its own simulator."""

import runpy
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.signal import butter, fftconvolve, resample_poly, sosfilt

from transcriber.audio import RATE, Samples, load_audio

Utterance = tuple[Samples, str]
Voices = dict[str, list[Utterance]]
# In no conversation of the corpus, and in no mix on which a setting was chosen.
HELD_OUT = ("so9626m", "so9630f", "so9634m", "so9640f")
CHANNELS = ("clean", "room", "phone")


@cache
def simulator(corpus: Path) -> dict[str, Any]:
    return runpy.run_path(str(corpus.parent / "tools" / "simulate.py"))


@cache
def utterances(corpus: Path) -> Voices:
    return {
        folder.name: [
            (load_audio(folder / f"{name}.opus"), text)
            for line in (folder / "text.tsv").read_text("utf-8").splitlines()
            for name, text in [line.split("\t")]
        ]
        for folder in sorted((corpus / "utterances").iterdir())
    }


class Mixer:
    """With `held_out`, every mix leads with voices that were kept out of tuning."""

    def __init__(self, corpus: Path, seed: int, held_out: bool) -> None:
        self.corpus, self.held_out = corpus, held_out
        self.rng = np.random.default_rng(seed)

    def cast(self, count: int) -> list[str]:
        others = [name for name in utterances(self.corpus) if name not in HELD_OUT]
        fresh = self.rng.permutation(HELD_OUT)[: max(2, count // 2) * self.held_out]
        return [str(name) for name in (*fresh, *self.rng.permutation(others))][:count]

    def lines(self, name: str, seconds: float) -> list[Utterance]:
        """About `seconds` of a voice. If it has less, its utterances come round again."""
        own, picked = utterances(self.corpus)[name], []
        while True:
            for index in self.rng.permutation(len(own)):
                picked.append(own[index])
                if (seconds := seconds - len(own[index][0]) / RATE) <= 0:
                    return picked

    def meeting(self, count: int, seconds: float) -> Voices:
        return {
            name: self.lines(name, seconds * self.rng.uniform(0.5, 1)) for name in self.cast(count)
        }

    def changing(self, change: Callable[[Samples], Samples]) -> Voices:
        voices = self.meeting(3, 80)
        lines = next(iter(voices.values()))
        lines[len(lines) // 2 :] = [(change(x), text) for x, text in lines[len(lines) // 2 :]]
        return voices

    def quick(self, count: int) -> Voices:
        """Turns of one to two and a half seconds."""
        return {
            name: [
                (audio[at : at + int(self.rng.uniform(1, 2.5) * RATE)], "")
                for audio, _ in lines
                for at in range(RATE // 2, len(audio) - RATE, 5 * RATE // 2)
            ]
            for name, lines in self.meeting(count, 60).items()
        }

    def brief(self, minutes: float) -> Voices:
        rare, *usual = self.cast(4)
        voices = {name: self.lines(name, minutes * 20) for name in usual}
        return voices | {rare: [(np.concatenate([x for x, _ in self.lines(rare, 9)]), "")]}

    def in_a_room(self, audio: Samples) -> Samples:
        decay = np.exp(-6.9 * np.arange(RATE // 2) / (RATE // 2))
        response = self.rng.standard_normal(len(decay)) * decay * 0.04
        response[0] = 1
        return np.asarray(fftconvolve(audio, response)[: len(audio)], np.float32)

    def through_a_codec(self, audio: Samples) -> Samples:
        narrow = sosfilt(butter(4, [200, 3600], "band", fs=RATE, output="sos"), audio)
        with tempfile.TemporaryDirectory() as folder:
            simulator(self.corpus)["encode"](narrow, Path(folder, "line.opus"), "10k")
            return load_audio(Path(folder, "line.opus"))

    def turned_away(self, audio: Samples) -> Samples:
        """The simulator evens out levels, so a 20 dB drop is made as 20 dB more noise, and dull."""
        dull = resample_poly(resample_poly(audio, 3, 4), 4, 3)[: len(audio)]
        return np.asarray(dull + self.rng.standard_normal(len(dull)) * audio.std() / 10, np.float32)

    def scenes(self, long_minutes: float) -> Iterator[tuple[str, Voices, str]]:
        """Each scene's kind, voices and channel."""
        for channel in CHANNELS:
            for count in (1, 2, 4, 7):
                yield "plain", self.meeting(count, 60), channel
            for count in (2, 3):
                yield "quick", self.quick(count), channel
            for count in (1, 2, 2, 3):
                yield "20s", self.meeting(count, 20 / count), channel
        for change in (self.turned_away, self.in_a_room, self.through_a_codec) * 2:
            yield "changing", self.changing(change), "clean"
        for _ in range(2):
            yield "brief", self.brief(long_minutes), "phone"

    def mix(self, stem: Path, voices: Voices, channel: str) -> Path:
        simulator(self.corpus)["simulate"](stem, voices, channel, int(self.rng.integers(1 << 30)))
        return stem.with_suffix(".opus")
