"""Whisper on OpenVINO, for x86 CPUs. Word times come from the same pass as the words."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov

from transcriber.asr.engines.whisper.alignment import align
from transcriber.asr.engines.whisper.engine import Decoded, Probes, token_limit
from transcriber.asr.engines.whisper.openvino_graphs import FRAMES, HEAD_SIZE, Decoder, Encoder
from transcriber.asr.engines.whisper.weights import read_weights
from transcriber.audio import Samples
from transcriber.models.devices import has_bfloat16, in_parallel, openvino_core, openvino_threads

_BATCH_BYTES = 1 << 30  # for the keys and values of a batch's audio
_BLOCKED = -1e9
_MUTED = -5  # not blocked: large models then lose their bearings, and answer English


class OpenVinoRunner:
    def __init__(self, folder: Path, tokenizer: Any, suppressed: list[int], threads: int) -> None:
        self.tokenizer, self.suppressed, self.threads = tokenizer, suppressed, threads
        self.weights = weights = read_weights(folder / "model.bin")
        self.mel_bands: int = weights["encoder/conv1/weight"].shape[1]
        reduced = has_bfloat16()
        self.precision = ov.Type.bf16 if reduced else ov.Type.f32
        heads = json.loads((folder / "config.json").read_bytes())["alignment_heads"]
        decoder = Decoder(weights, self.precision)

        def request(graph: ov.Model, precision: ov.Type) -> Any:
            options = {"INFERENCE_PRECISION_HINT": precision, "KV_CACHE_PRECISION": "f16"}
            options |= openvino_threads(threads)
            return openvino_core().compile_model(graph, "CPU", options).create_infer_request()

        self.encoder = request(Encoder(weights, reduced).build(), ov.Type.f32)
        self.decoder = request(decoder.build(heads), self.precision)
        clip_bytes = len(decoder.audio) * decoder.width * FRAMES * self.precision.size
        self.batch_size = max(1, min(8, _BATCH_BYTES // clip_bytes))
        shape = (len(decoder.audio), self.batch_size, decoder.heads, FRAMES, HEAD_SIZE)
        self.audio = np.empty(shape, np.float16 if reduced else np.float32)  # bf16's stand-in

    def encode(self, features: Sequence[Samples]) -> None:
        self.size = len(features)
        for row, window in enumerate(features):
            for index, part in enumerate(self.audio[:, row : row + 1]):
                self.encoder.set_output_tensor(index, self._tensor(part))
            self.encoder.infer([window[None]], share_inputs=True, share_outputs=True)

    def detect_languages(self, spans: Probes | None) -> Samples:
        scores = self._first_step([[self.tokenizer.sot]] * self.size, spans)
        odds = np.exp(scores[:, self.tokenizer.sot + 1 : self.tokenizer.translate])
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def decode(self, prompts: list[list[int]], frames: list[int]) -> list[Decoded]:
        end_of_text, split = self.tokenizer.eot, prompts[0].index(self.tokenizer.sot) + 1
        scores = self._first_step([prompt[:split] for prompt in prompts])
        no_speech = np.exp(scores[:, self.tokenizer.no_timestamps - 1])
        limits = [token_limit(prompts[0], count) for count in frames]
        tokens: list[list[int]] = [[] for _ in prompts]
        attention: list[list[Samples]] = [[] for _ in prompts]
        totals = np.zeros(len(prompts))

        clips = rows = list(range(len(prompts)))  # clips[row] is the clip in that row of the batch
        inputs = [prompt[split:] for prompt in prompts]
        while clips:
            scores, listened = self._step(inputs, rows)
            scores[:, self.suppressed] = _BLOCKED
            for row, clip in enumerate(clips):
                token = int(scores[row, : end_of_text + bool(tokens[clip])].argmax())
                totals[clip] += scores[row, token]
                attention[clip].append(listened[row, :, : frames[clip]].copy())
                tokens[clip].append(token if len(tokens[clip]) < limits[clip] else end_of_text)
            rows = self._keep([tokens[clip][-1] != end_of_text for clip in clips])
            clips = [clips[row] for row in rows]
            inputs = [tokens[clip][-1:] for clip in clips]

        times = in_parallel(align, attention, self.threads)
        return [
            Decoded(text[:-1], starts, total / len(text), float(silence))
            for text, starts, total, silence in zip(tokens, times, totals, no_speech, strict=True)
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
        if 0 < count < len(unfinished):
            self._listen_to(count)
        return rows

    def _tensor(self, array: np.ndarray) -> ov.Tensor:
        return ov.Tensor(array, ov.Shape(array.shape), self.precision)

    def _listen_to(self, count: int, spans: Probes | None = None) -> None:
        self.audio_mask = np.zeros((count, 1, 1, FRAMES), np.float32)
        for mask, span in zip(self.audio_mask, spans or (), strict=False):
            if span:
                mask[..., : span[0]] = mask[..., span[1] :] = _MUTED
        for index, part in enumerate(self.audio[:, :count], start=4):
            self.decoder.set_input_tensor(index, self._tensor(part))

    def _first_step(self, tokens: list[list[int]], spans: Probes | None = None) -> Samples:
        self.decoder.reset_state()
        self.position = 0
        self._listen_to(self.size, spans)
        return self._step(tokens, list(range(self.size)))[0]

    def _step(self, tokens: list[list[int]], rows: list[int]) -> tuple[Samples, Samples]:
        ids, first = np.array(tokens), self.position
        self.position += ids.shape[1]
        embedded = self.weights["decoder/embeddings/weight"][ids].astype(np.float32)
        embedded /= self.weights["decoder/embeddings/weight_scale"][ids, None]
        embedded += self.weights["decoder/position_encodings/encodings"][first : self.position]
        causal = np.full((1, 1, ids.shape[1], self.position), _BLOCKED, np.float32)
        inputs = [embedded, np.triu(causal, first + 1), self.audio_mask, np.array(rows, np.int32)]
        outputs = self.decoder.infer(inputs, share_outputs=True)
        return outputs[0][:, 0], outputs[1][:, :, -1]
