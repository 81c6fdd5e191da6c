"""What a runtime must do for Whisper, and greedy decoding for those that only run its networks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from transcriber.arrays import Array
from transcriber.asr.engines.whisper.alignment import align
from transcriber.models.devices import in_parallel

WINDOW_SECONDS = 30
FRAME_RATE = 50  # of the encoder's output
HEAD_SIZE = 64  # in every Whisper model
MAX_TOKENS = 448
_BLOCKED = -1e9
# Added to the attention scores outside a probe. With them blocked, large models answer English.
_MUTED = -5

Probes = Sequence[tuple[int, int] | None]  # for each clip, the frames to judge it by, if any


@dataclass(frozen=True)
class Decoded:
    """One clip's text."""

    tokens: list[int]
    frames: list[int]  # where each token starts, and where the last one ends
    log_probabilities: list[float]
    no_speech: float


class Runner(Protocol):
    """Runs the networks. It holds the batch that was encoded last."""

    batch_size: int
    mel_bands: int
    takes_short_windows: bool

    def encode(self, features: Sequence[Array]) -> None: ...

    def detect_languages(self, probes: Probes | None) -> Array:
        """For each clip, each language's probability, judged by its probe or, with none, whole."""
        ...

    def decode(self, prompts: list[list[int]], frames: list[int]) -> list[Decoded]: ...


class GreedyRunner(ABC):
    """Decodes a batch token by token. Word times come from the attention of the same pass."""

    audio: Sequence[Array]  # the encoder's outputs, each with a row for every clip
    size: int  # clips in the batch
    frames: int
    audio_mask: Array
    position: int  # tokens so far

    def __init__(self, tokenizer: Any, suppressed: list[int], threads: int) -> None:
        self.tokenizer, self.suppressed, self.threads = tokenizer, suppressed, threads

    @abstractmethod
    def _reset(self) -> None:
        """Forget the tokens so far."""

    @abstractmethod
    def _run(self, tokens: Array, causal_mask: Array, rows: list[int]) -> tuple[Array, Array]:
        """Log probabilities and attention after `tokens`, which continue the given rows."""

    def detect_languages(self, probes: Probes | None) -> Array:
        scores = self._first_step([[self.tokenizer.sot]] * self.size, probes)
        probabilities = np.exp(scores[:, self.tokenizer.sot + 1 : self.tokenizer.translate])
        return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))

    def decode(self, prompts: list[list[int]], frames: list[int]) -> list[Decoded]:
        end_of_text, split = self.tokenizer.eot, prompts[0].index(self.tokenizer.sot) + 1
        scores = self._first_step([prompt[:split] for prompt in prompts])
        no_speech = np.exp(scores[:, self.tokenizer.no_timestamps - 1]).tolist()
        limits = [_token_limit(prompts[0], count) for count in frames]
        tokens: list[list[int]] = [[] for _ in prompts]
        chosen: list[list[float]] = [[] for _ in prompts]
        attention: list[list[Array]] = [[] for _ in prompts]

        clips = rows = list(range(len(prompts)))  # clips[row] is the clip in that row of the batch
        inputs = [prompt[split:] for prompt in prompts]
        while clips:
            scores, heads = self._step(inputs, rows)
            scores[:, self.suppressed] = _BLOCKED
            for row, clip in enumerate(clips):
                token = int(scores[row, : end_of_text + bool(tokens[clip])].argmax())
                chosen[clip].append(float(scores[row, token]))
                attention[clip].append(heads[row, :, : frames[clip]].copy())
                tokens[clip].append(token if len(tokens[clip]) < limits[clip] else end_of_text)
            rows = self._keep([tokens[clip][-1] != end_of_text for clip in clips])
            clips = [clips[row] for row in rows]
            inputs = [tokens[clip][-1:] for clip in clips]

        times = in_parallel(align, attention, self.threads)
        return [
            Decoded(text[:-1], starts, scores[:-1], silence)
            for text, starts, scores, silence in zip(tokens, times, chosen, no_speech, strict=True)
        ]

    def _keep(self, unfinished: list[bool]) -> list[int]:
        """Shrink the batch, filling each finished row with a last one. Returns their old places."""
        count = sum(unfinished)
        spare = [row for row in range(count, len(unfinished)) if unfinished[row]]
        rows = [row if unfinished[row] else spare.pop() for row in range(count)]
        for new, old in enumerate(rows):
            if new != old:
                for part in self.audio:
                    part[new] = part[old]
        self.audio_mask = self.audio_mask[:count]
        return rows

    def _first_step(self, tokens: list[list[int]], probes: Probes | None = None) -> Array:
        self._reset()
        self.position = 0
        self.audio_mask = np.zeros((self.size, 1, 1, self.frames), np.float32)
        for mask, probe in zip(self.audio_mask, probes or (), strict=False):
            if probe:
                mask[..., : probe[0]] = mask[..., probe[1] :] = _MUTED
        return self._step(tokens, list(range(self.size)))[0]

    def _step(self, tokens: list[list[int]], rows: list[int]) -> tuple[Array, Array]:
        ids, first = np.array(tokens, np.int64), self.position
        blocked = np.full((ids.shape[1], first + ids.shape[1]), _BLOCKED, np.float32)
        outputs = self._run(ids, np.triu(blocked, first + 1), rows)
        self.position += ids.shape[1]
        return outputs


def _token_limit(prompt: list[int], frames: int) -> int:
    """More tokens than any language needs for a clip of this length; a loop stops here."""
    return min(MAX_TOKENS - len(prompt) - 1, 224, 24 + 20 * frames // FRAME_RATE)
