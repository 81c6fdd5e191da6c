"""Read a safetensors checkpoint one tensor at a time, so that a large model fits a laptop."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import ml_dtypes
import numpy as np
from safetensors import safe_open

from transcriber.arrays import Array


class Checkpoint(Mapping[str, Array]):
    """The tensors of a folder's `model*.safetensors`, by their names in Transformers."""

    def __init__(self, folder: Path) -> None:
        self.places = {
            name.removeprefix("model."): (path, name)
            for path in sorted(folder.glob("model*.safetensors"))
            for name in safe_open(path, "numpy").keys()  # noqa: SIM118  It is not a dict.
        }

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)

    def __contains__(self, name: object) -> bool:
        return name in self.places

    def __getitem__(self, name: str) -> Array:
        path, stored_name = self.places[name]
        # A file that stayed open would keep every page that was read in memory.
        with safe_open(path, "numpy") as file:
            tensor: Array = file.get_tensor(stored_name)
        return tensor.astype(np.float32) if tensor.dtype == ml_dtypes.bfloat16 else tensor
