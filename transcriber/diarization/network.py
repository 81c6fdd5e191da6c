"""Run an ONNX network from several threads."""

from pathlib import Path

import numpy as np

from transcriber.diarization.arrays import Floats
from transcriber.errors import ModelError
from transcriber.models import store
from transcriber.models.devices import onnx_session

_GPU_BATCH = 64


def require_key(path: Path, metadata: dict[str, str], key: str) -> None:
    """A sherpa-onnx export shows its kind by the keys of its metadata."""
    if key not in metadata:
        raise ModelError(f"{path} is not the right kind of model: its metadata has no {key}")


class Network:
    """A network with one input and one output. Each call uses one core; call it in parallel."""

    def __init__(self, path: Path, device: str, cpu_batch: int) -> None:
        with store.loading(path):
            self.session = onnx_session(path, device, 1)
        self.metadata: dict[str, str] = self.session.get_modelmeta().custom_metadata_map
        self.batch_size = _GPU_BATCH if device == "cuda" else cpu_batch

    def __call__(self, batch: Floats) -> Floats:
        return np.asarray(self.session.run(None, {self.session.get_inputs()[0].name: batch})[0])
