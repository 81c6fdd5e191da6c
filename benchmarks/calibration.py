"""Measure Parakeet's encoder on speech, for `calibration.npz`.

The neurons that are left out stay under 0.01 on all of it, and nearly all others pass 0.25.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import conditions
from benchmarks.bench import THREADS, Bench, table
from benchmarks.exports import OneClip
from benchmarks.speaker_scores import talk_half
from transcriber.arrays import Array
from transcriber.asr.engines.parakeet import convert, engine
from transcriber.asr.engines.parakeet.calibration import TABLE, Calibration
from transcriber.asr.engines.parakeet.features import LogMel
from transcriber.audio import RATE, Samples, load_audio, normalize
from transcriber.models import store
from transcriber.models.catalogue import PARAKEET_REPO
from transcriber.models.checkpoint import Checkpoint
from transcriber.models.devices import in_parallel, onnx_session
from transcriber.models.graph import Graph, Value
from transcriber.settings import keyword_settings

_SCALED = ("linear1", "q_proj", "o_proj", "pointwise_conv1")  # the layer before takes the scales
_SILENT = 0.01  # from 0.001 to 0.1, the count of neurons changes by a sixth
_LEAST = 0.1  # of the median; a channel's level or weight under it counts as this
_CLIP_SECONDS = (1, 3, 8, 16)
_CONDITIONS = (
    *(conditions.clean, conditions.clean, conditions.room),
    *(conditions.microphone, conditions.telephone, conditions.codec),
)


class _Probed(OneClip):
    """Notes each product's input, and the squared weights on each of its channels."""

    def __init__(self, graph: Graph, weights: Mapping[str, Array], config: dict[str, Any]) -> None:
        super().__init__(graph, weights, config, Calibration())
        self.inputs, self.squares = dict[str, Value](), dict[str, Array]()

    def product(self, x: Value, name: str, matrix: Array, bias: Array | None = None) -> Value:
        self.inputs[name] = x
        # The queries' matrix comes divided by the root of a head's size.
        gain = self.width // self.heads if name.endswith("q_proj") and bias is not None else 1
        self.squares[name] = self.squares.get(name, 0) + gain * (matrix**2).sum(axis=0)
        return super().product(x, name, matrix, bias)


def _clips(recordings: Sequence[Path], rounds: int) -> Iterator[Samples]:
    rng = np.random.default_rng(0)
    for samples in map(load_audio, recordings):
        for seconds in _CLIP_SECONDS * rounds:
            clip = samples[rng.integers(max(1, len(samples) - seconds * RATE)) :][: seconds * RATE]
            yield normalize(rng.choice(np.array(_CONDITIONS))(clip, rng).astype(np.float32))


def _measure(session: Any, clips: Iterator[Samples]) -> dict[str, tuple[Array, Array]]:
    """Each channel's root mean square and peak."""
    features = LogMel(session.get_inputs()[0].shape[1])

    def run(clip: Samples) -> list[tuple[Array, Array]]:
        found = session.run(None, {"features": features(clip)})
        return [((rows**2).mean(axis=0), np.abs(rows).max(axis=0)) for rows in found]

    by_output = zip(*in_parallel(run, clips, THREADS), strict=True)
    return {
        output.name: (np.sqrt(np.mean(own, axis=0)[0]), np.max(own, axis=0)[1])
        for output, own in zip(session.get_outputs(), by_output, strict=True)
    }


def _scales(levels: Array, weights: Array) -> Array:
    """They share the range evenly between the input and the weights, as SmoothQuant does."""
    levels, weights = (np.maximum(one, _LEAST * np.median(one)) for one in (levels, weights))
    scales = np.sqrt(weights / levels)
    return np.asarray(scales / np.median(scales))


def calibration(bench: Bench) -> None:
    """On the tuning half of the talk and on readers of 52 languages; the test half checks it."""
    with store.files_of(PARAKEET_REPO, engine.FILES, keyword_settings({}).models_dir) as source:
        config, weights = json.loads((source / "config.json").read_bytes()), Checkpoint(source)
        graph = Graph(bench.scratch / "probed.onnx", quantized=True)
        features = graph.input("features", ["time", config["encoder_config"]["num_mel_bins"]])
        probed = _Probed(graph, weights, config)
        probed(convert.Subsampling(graph, weights, config)(features))
        graph.save(**probed.inputs)
        measure = partial(_measure, onnx_session(graph.path, "cpu", 1))
        read = sorted((bench.corpus / "voices").glob("*.opus"))
        read += [bench.recording(f"sim_{code}_clean") for code in ("ru", "de", "fr")]
        found = measure(_clips(talk_half(bench.corpus, "tuning") * 3 + read, 1))
        scales = {
            name: _scales(levels, np.sqrt(probed.squares[name]))
            for name, (levels, _) in found.items()
            if name.endswith(_SCALED)
        }
        firing = {n: peaks > _SILENT for n, (_, peaks) in found.items() if n.endswith("linear2")}
        Calibration(scales, firing).save(weights)
    held_out = measure(_clips(talk_half(bench.corpus, "test"), 2))
    peak = max(held_out[name][1][~mask].max(initial=0) for name, mask in firing.items())
    row = [
        100 * (1 - float(np.mean([*firing.values()]))),
        float(peak),
        TABLE.stat().st_size // 1000,
    ]
    table("The calibration", ["Neurons left out, %", "Their peak on the test half", "KB"], [row])
