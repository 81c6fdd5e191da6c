"""New conversations, mixed from the corpus's single utterances."""

from functools import cache
from pathlib import Path

import numpy as np

from benchmarks import conditions
from benchmarks.conversations import mix_all
from benchmarks.voices import detect_speech
from transcriber.audio import Samples, load_audio

Utterance = tuple[Samples, str]
Voices = dict[str, list[Utterance]]
# In no conversation of the corpus, and in no mix on which a setting was chosen.
HELD_OUT = ("so9626m", "so9630f", "so9634m", "so9640f")
_CONDITIONS = {"clean": conditions.clean, "room": conditions.room, "phone": conditions.telephone}
CHANNELS = tuple(_CONDITIONS)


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
        group = {name: detect_speech([audio for audio, _ in own]) for name, own in voices.items()}
        mix_all(path := stem.with_suffix(".wav"), group, _CONDITIONS[channel], self.rng)
        return path
