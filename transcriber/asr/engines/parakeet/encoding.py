"""Run Parakeet's encoder network, on one core for each call."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from transcriber.arrays import Array
from transcriber.asr.engines.parakeet.features import HOP, SUBSAMPLING, LogMel
from transcriber.audio import RATE, Samples
from transcriber.errors import ModelError
from transcriber.models import background, store
from transcriber.models.catalogue import FORMAT_VERSION
from transcriber.models.devices import onnx_session

_BLOCK = 16 * SUBSAMPLING  # feature frames whose subsampling stays in the CPU's cache
_SHORTEST_CLIP = RATE // 2  # samples; the features need a variance
_GAP = 4  # rows between two clips: the reach of a convolution
_SHORT, _PACK = 64, 128  # rows of a clip that shares a pass, and about those of such a pass


class Encoding(NamedTuple):
    """A clip's rows, one for each 80 ms."""

    frames: Array  # for the decoder
    voices: Array  # the outputs of `VOICE_LAYERS`, side by side


class Encoder:
    """With `voices_only`, it loads and runs a quarter of the layers, and its frames are useless."""

    def __init__(
        self, folder: Path, device: str, lanes: int, threads: int, voices_only: bool = False
    ) -> None:
        def load(graph: Path) -> Any:
            with store.loading(folder):
                session = onnx_session(graph, device, threads)
            if session.get_modelmeta().version > FORMAT_VERSION:
                raise ModelError(f"a later release converted {folder}; upgrade, or delete it")
            return session

        self.subsampling = onnx_session(folder / "subsampling.onnx", device, 1)
        count = 1 if voices_only else len([*folder.glob("encoder*.onnx")])
        graphs = [folder / f"encoder{stage}.onnx" for stage in range(count)]
        with background.loading(lanes):
            self.stages = [background.start(partial(load, graph)) for graph in graphs]
            self.features = LogMel(self.subsampling.get_inputs()[0].shape[1])

    def __call__(self, clips: Sequence[Samples]) -> list[Encoding]:
        """One pass for all the clips, as a pass costs as much as 1.5 s of speech; see `packs`."""
        parts = [self._subsample(clip) for clip in clips]
        rows, owners = np.concatenate(parts), np.repeat(range(len(parts)), [*map(len, parts)])
        places = np.arange(len(rows)) + _GAP * owners
        spread = np.full(places[-1] + 1, -1)
        spread[places] = range(len(rows))
        apart = {
            "mask": np.where(owners[:, None] == owners, 0, -np.inf).astype(np.float32),
            "spread": spread,
            "kept": (spread[:, None] >= 0).astype(np.float32),
            "places": places,
        }
        rows, *layers = self.stages[0].result().run(None, {"rows": rows, **apart})
        for stage in self.stages[1:]:
            (rows,) = stage.result().run(None, {"rows": rows, **apart})
        voices = np.hstack(layers)
        return [Encoding(rows[owners == i], voices[owners == i]) for i in range(len(clips))]

    def _subsample(self, clip: Samples) -> Array:
        features = self.features(np.pad(clip, (0, max(0, _SHORTEST_CLIP - len(clip)))))
        rows = []
        for start in range(0, len(features), _BLOCK):
            context = min(start, SUBSAMPLING)  # a row depends on the frames of the one before
            block = features[start - context : start + _BLOCK]
            rows.append(self.subsampling.run(None, {"features": block})[0][bool(context) :])
        return np.concatenate(rows)


def packs(clips: dict[int, Samples]) -> list[list[int]]:
    """The keys of the clips of each pass, the longest first, so that the lanes end together.

    They do not follow the number of cores, as a clip's neighbours change its rounding.
    """
    rows = {key: max(len(c), _SHORTEST_CLIP) // (SUBSAMPLING * HOP) for key, c in clips.items()}
    short = sorted((key for key in rows if rows[key] <= _SHORT), key=lambda key: -rows[key])
    pairs = -(-sum(rows[key] for key in short) // (2 * _PACK))
    found: list[list[int]] = [[] for _ in range(min(2 * pairs, len(short)))]

    def size(pack: list[int]) -> int:
        return sum(rows[key] for key in pack)

    for key in short:
        min(found, key=size).append(key)
    return sorted(found + [[key] for key in rows if rows[key] > _SHORT], key=size, reverse=True)
