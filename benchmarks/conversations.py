"""Hard conversations with exact labels, mixed from one half of the corpus's voices."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from zlib import crc32

import numpy as np
import soundfile
from scipy.signal import fftconvolve, resample_poly

from benchmarks import cache, conditions
from benchmarks.conditions import Condition
from benchmarks.voices import Group, Half, Utterance, groups
from transcriber.audio import RATE, Samples

CHANGES: dict[str, Condition] = {
    "microphone": conditions.microphone,
    "room": conditions.room,
    "codec": conditions.codec,
    "pitch": conditions.pitch,
    "effort": conditions.effort,
}
# What a whole recording is stored as, after its channel.
STORED: dict[str, Condition] = {"mp3": conditions.mp3, "opus": conditions.codec}
KINDS = (*CHANGES, "brief", "telephone", "quick", "clip", "meeting", *STORED)
_PER_KIND = {"tuning": 24, "test": 10}  # the test half also goes through ASR and the peers
# Voices of one group before a stereo microphone. The main one may have a sibling, or change seats
# once, or for every turn.
STEREO_KINDS = ("seated", "siblings", "moves", "wanders")
_PER_STEREO_KIND = {"tuning": 24, "test": 12}
_SIBLING = "sibling"
_CHANNELS = (conditions.clean, conditions.clean, conditions.room, conditions.telephone)

Turn = tuple[str, Utterance]


def conversations(corpus: Path, half: Half) -> list[Path]:
    """The half's WAV files, named KIND_NUMBER, each with an RTTM. Missing ones are generated."""
    return _files(corpus, half, KINDS, _PER_KIND[half])


def stereo_conversations(corpus: Path, half: Half) -> dict[str, list[Path]]:
    """Like `conversations`, for each of the stereo kinds."""
    return {kind: _files(corpus, half, [kind], _PER_STEREO_KIND[half]) for kind in STEREO_KINDS}


def _files(corpus: Path, half: Half, kinds: Sequence[str], count: int) -> list[Path]:
    code = (Path(__file__).with_stem(name) for name in ("conversations", "conditions", "voices"))
    folder, paths = cache.folder(half, code), []
    for number, kind in product(range(count), kinds):
        paths.append(folder / f"{kind}_{number}.wav")
        if not paths[-1].exists():
            generate(corpus, half, kind, number, paths[-1])
    return paths


def generate(corpus: Path, half: Half, kind: str, number: int, path: Path) -> None:
    """Write conversation `number` of a kind to `path`, and its labels to an RTTM beside it."""
    rng = np.random.default_rng(crc32(f"{half} {kind} {number}".encode()))
    _write(path, *_Conversation(groups(corpus, half), kind, rng).mix())


def mix_all(path: Path, voices: Group, channel: Condition, rng: np.random.Generator) -> None:
    """Like `generate`, for a conversation in which each voice says all of its utterances."""
    conversation = _Conversation([voices] * 3, "plain", rng)
    _write(path, *conversation.mix(dict.fromkeys(voices, np.inf), channel))


def _write(path: Path, samples: Samples, spans: list[tuple[int, int, str]]) -> None:
    path.with_suffix(".rttm").write_text(
        "".join(
            f"SPEAKER {path.stem} 1 {start / RATE:.3f} {(end - start) / RATE:.3f} "
            f"<NA> <NA> {name} <NA> <NA>\n"
            for start, end, name in sorted(spans)
        )
    )
    soundfile.write(path, samples * 0.9 / np.abs(samples).max(), RATE, "PCM_16")


def _sum(parts: list[tuple[int, Samples]]) -> Samples:
    """Each part added at its start, with a second of silence after the last."""
    mixed = np.zeros(max(start + len(samples) for start, samples in parts) + RATE)
    for start, samples in parts:
        mixed[start : start + len(samples)] += samples
    return mixed


class _Conversation:
    def __init__(self, alike: list[Group], kind: str, rng: np.random.Generator) -> None:
        self.kind, self.rng = kind, rng
        one_group = kind in ("telephone", *STEREO_KINDS) or (
            kind != "meeting" and rng.random() < 0.4
        )
        english = alike[0] | alike[1] | alike[2]
        self.voices = alike[rng.integers(len(alike))] if one_group else english

    def mix(
        self, cast: dict[str, float] | None = None, channel: Condition | None = None
    ) -> tuple[Samples, list[tuple[int, int, str]]]:
        cast = cast or self._cast()
        turns = self._take_turns({name: self._speech(name, cast[name]) for name in cast})
        if self.kind in CHANGES:
            turns = self._change(turns, next(iter(cast)))
        if self.kind == "siblings":
            turns = self._add_sibling(turns, next(iter(cast)))
            cast[_SIBLING] = 0
        gains = {name: 10 ** (self.rng.uniform(-9, 0) / 20) for name in cast}
        placed = self._place(turns)
        spans = [(at + a, at + b, name) for at, name, one in placed for a, b in one.phrases]
        parts = [
            (at, name, one.samples * gains[name] / one.samples.std()) for at, name, one in placed
        ]
        if self.kind in STEREO_KINDS:
            return self._stereo(parts, list(cast)), spans
        mixed = (channel or self._channel())(_sum([(at, part) for at, _, part in parts]), self.rng)
        return STORED[self.kind](mixed, self.rng) if self.kind in STORED else mixed, spans

    def _stereo(self, parts: list[tuple[int, str, Samples]], cast: list[str]) -> Samples:
        room, heard = conditions.StereoRoom(self.rng), []
        seats = {name: room.seat() for name in cast}
        own = [start for start, name, _ in parts if name == cast[0]]
        moves = {"moves": [own[len(own) // 2]], "wanders": own}.get(self.kind, [])
        for start, name, samples in parts:
            if name == cast[0] and start in moves:
                seats[name] = room.seat()
            heard.append((start, fftconvolve(samples[None], seats[name])))
        sides = (_sum([(start, both[side]) for start, both in heard]) for side in (0, 1))
        snr = self.rng.uniform(14, 25)
        return np.stack([conditions.add_noise(side, snr, self.rng) for side in sides], axis=1)

    def _channel(self) -> Condition:
        """What all the voices pass through together."""
        if self.kind == "telephone":
            return conditions.telephone
        if self.kind in ("microphone", "room", "codec"):
            return conditions.clean
        return _CHANNELS[self.rng.integers(len(_CHANNELS))]

    def _cast(self) -> dict[str, float]:
        """Each voice's seconds of speech, the main voice first."""
        rng = self.rng
        match self.kind:
            case "brief":
                seconds = [rng.uniform(20, 50), *rng.uniform(3, 10, rng.integers(2, 6))]
            case "clip":
                seconds = [*rng.uniform(4, 12, rng.integers(1, 4))]
            case "meeting":
                seconds = [*np.exp(rng.uniform(np.log(8), np.log(120), rng.integers(4, 9)))]
            case kind if kind in STEREO_KINDS:
                seconds = [rng.uniform(15, 30), *rng.uniform(3, 12, rng.integers(1, 4))]
            case kind if kind in STORED:
                seconds = [rng.uniform(15, 40), *rng.uniform(4, 25, rng.integers(0, 6))]
            case "telephone" | "quick":
                seconds = [*rng.uniform(10, 35, rng.integers(2, 5))]
            case _:
                seconds = [rng.uniform(25, 60), *rng.uniform(8, 30, rng.integers(0, 4))]
        heard = {name: sum(one.seconds for one in own) for name, own in self.voices.items()}
        names = [str(name) for name in rng.permutation(list(heard)) if heard[name] >= 3]
        names.sort(key=lambda name: heard[name] < 15)  # the main voice needs enough speech
        return dict(zip([names[0], *rng.permutation(names[1:])], seconds, strict=False))

    def _speech(self, name: str, seconds: float) -> list[Utterance]:
        """About `seconds` of a voice, or all that it has. Nothing is said twice."""
        picked = []
        for index in self.rng.permutation(len(self.voices[name])):
            utterance = self.voices[name][index]
            ends = np.cumsum([end - start for start, end in utterance.phrases]) / RATE
            phrases = utterance.phrases[: np.searchsorted(ends, seconds) + 1]
            parts = [[one] for one in phrases] if self.kind == "quick" else [phrases]
            picked += [utterance.only(part) for part in parts]
            if (seconds := seconds - ends[len(phrases) - 1]) <= 0:
                break
        return picked

    def _take_turns(self, left: Group) -> list[Turn]:
        turns: list[Turn] = []
        goes_on = 0.1 if self.kind == "quick" else self.rng.uniform(0.1, 0.7)
        name = ""
        while names := [one for one in left if left[one]]:
            if name not in names or self.rng.random() > goes_on:
                others = [one for one in names if one != name] or names
                weights = np.array([len(left[one]) for one in others])
                name = str(self.rng.choice(others, p=weights / weights.sum()))
            turns.append((name, left[name].pop(0)))
        return turns

    def _change(self, turns: list[Turn], name: str) -> list[Turn]:
        """Change some of one voice's turns: all from some point on, or here and there."""
        own = [index for index, turn in enumerate(turns) if turn[0] == name]
        order = own[::-1] if self.rng.random() < 0.6 else self.rng.permutation(own).tolist()
        chosen = order[: max(1, round(len(own) * self.rng.uniform(0.15, 0.5)))]
        parts = [turns[index][1].samples / turns[index][1].samples.std() for index in chosen]
        changed = CHANGES[self.kind](np.concatenate(parts), self.rng)
        edges = np.cumsum([len(part) for part in parts])
        for index, samples in zip(chosen, np.split(changed, edges[:-1]), strict=True):
            turns[index] = name, Utterance(samples, turns[index][1].phrases)
        return turns

    def _add_sibling(self, turns: list[Turn], name: str) -> list[Turn]:
        """Every other turn of a voice goes to a second person, 3 to 8% higher or lower."""
        percent = int(100 + self.rng.choice([-1, 1]) * self.rng.integers(3, 9))
        for index in [index for index, turn in enumerate(turns) if turn[0] == name][1::2]:
            one = turns[index][1]
            phrases = [(start * percent // 100, end * percent // 100) for start, end in one.phrases]
            turns[index] = _SIBLING, Utterance(resample_poly(one.samples, percent, 100), phrases)
        return turns

    def _place(self, turns: list[Turn]) -> list[tuple[int, str, Utterance]]:
        """Give each turn a start: after a pause, or over the end of the turn before."""
        rng, lively = self.rng, self.kind in ("quick", "meeting")
        placed: list[tuple[int, str, Utterance]] = []
        clock, last, cast = RATE // 2, "", sorted({name for name, _ in turns})
        for name, utterance in turns:
            gap = rng.exponential(0.15 if self.kind == "quick" else 0.4)
            if last not in ("", name) and rng.random() < (0.3 if lively else 0.15):
                gap = -min(rng.uniform(0.3, 1.2), len(placed[-1][2].samples) / RATE / 2)
            start, length = clock + int(gap * RATE), len(utterance.samples)
            if lively and length > 2 * RATE and rng.random() < 0.3:
                listener = str(rng.choice([one for one in cast if one != name]))
                at = start + int(rng.uniform(0.3, 0.9) * length)
                placed.append((at, listener, self._back_channel(listener)))
            placed.append((start, name, utterance))
            clock, last = max(clock, start + length), name
        return placed

    def _back_channel(self, name: str) -> Utterance:
        """The corpus has no "mm-hm", so the first half second of a phrase stands in."""
        utterance = self.voices[name][self.rng.integers(len(self.voices[name]))]
        start, length = utterance.phrases[0][0], int(self.rng.uniform(0.35, 0.7) * RATE)
        samples = utterance.samples[start : start + length]
        fade = np.minimum(1, np.arange(len(samples))[::-1] / (RATE / 20))
        return Utterance(samples * fade, [(0, len(samples))])
