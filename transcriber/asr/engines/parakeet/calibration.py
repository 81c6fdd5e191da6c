"""What speech does inside Parakeet's encoder: how large each channel is, and which neurons fire."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from transcriber.arrays import Array

TABLE = Path(__file__).with_name("calibration.npz")  # from `doit bench calibration`
_STEPS = 2  # stored for each doubling of a scale


@dataclass(frozen=True)
class Calibration:
    """Each entry has the name of the product that takes its channels. None is required."""

    scales: Mapping[str, Array] = field(default_factory=dict)
    firing: Mapping[str, Array] = field(default_factory=dict)  # a mask

    @staticmethod
    def of(weights: Mapping[str, Array]) -> Calibration:
        """It is empty for any weights but those that were measured, as a fine-tune's."""
        with np.load(TABLE) as table:
            arrays = dict(table)
        if arrays.pop("weights") != _checksum(weights):
            return Calibration()
        return Calibration(
            {name: 2 ** (one / _STEPS) for name, one in arrays.items() if one.dtype != bool},
            {name: one for name, one in arrays.items() if one.dtype == bool},
        )

    def save(self, weights: Mapping[str, Array]) -> None:
        arrays = {"weights": np.array(_checksum(weights)), **self.firing}
        for name, scales in self.scales.items():
            arrays[name] = np.rint(_STEPS * np.log2(scales)).astype(np.int8)
        np.savez_compressed(TABLE, allow_pickle=False, **arrays)


def _checksum(weights: Mapping[str, Array]) -> int:
    """Of a tensor that an earlier conversion has kept exactly."""
    return zlib.crc32(weights["encoder.layers.0.norm_out.weight"].tobytes())
