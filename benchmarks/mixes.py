"""New conversations, mixed from the corpus's single utterances by its own simulator."""

import runpy
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from transcriber.audio import Samples, load_audio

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

    def mix(self, stem: Path, voices: Voices, channel: str) -> Path:
        simulator(self.corpus)["simulate"](stem, voices, channel, int(self.rng.integers(1 << 30)))
        return stem.with_suffix(".opus")
