"""Run an ONNX network from several threads, on the quickest runtime that this machine has."""

import threading
from math import ceil
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np

from transcriber.diarization.arrays import Floats
from transcriber.errors import ModelError
from transcriber.models import store
from transcriber.models.devices import (
    cores,
    has_bfloat16,
    onnx_options,
    onnx_providers,
    openvino_core,
    openvino_threads,
)

# OpenVINO's Python bindings deadlock if two threads make their first conversion at once.
_BINDINGS = threading.Lock()


def model_metadata(path: Path, required: str) -> dict[str, str]:
    """The metadata of a sherpa-onnx export. It is an error if the key `required` is missing."""
    import onnxruntime

    options = onnx_options(1)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    with store.loading(path):
        session = onnxruntime.InferenceSession(path, options, onnx_providers("cpu"))
    metadata: dict[str, str] = session.get_modelmeta().custom_metadata_map
    if required not in metadata:
        raise ModelError(f"{path} is not the right kind of model: its metadata has no {required}")
    return metadata


def _allow_short_inputs(model: Any) -> None:
    """Replace ceil-mode pooling, which OpenVINO refuses on short inputs, by excluded padding."""
    for node in model.get_ops():
        if node.get_type_name() != "AvgPool":
            continue
        pooling = node.get_attributes()
        if pooling["rounding_type"].startswith("ceil") and pooling["kernel"] == pooling["strides"]:
            node.set_attribute("pads_end", [size - 1 for size in pooling["kernel"]])
            node.set_attribute("exclude-pad", True)
            node.set_attribute("rounding_type", "floor")
            node.set_attribute("auto_pad", "explicit")
    model.validate_nodes_and_infer_types()


def _compile(path: Path, precision: str, streams: int) -> Any:
    """Most of compiling is rewriting the graph, so the rewritten one is kept in the cache."""
    core = openvino_core()
    options = {"NUM_STREAMS": streams, "INFERENCE_PRECISION_HINT": precision}
    options |= openvino_threads(streams)

    def export(folder: Path) -> None:
        model = core.read_model(path)
        _allow_short_inputs(model)
        blob = core.compile_model(model, "CPU", options).export_model()
        (folder / "graph").write_bytes(blob.getvalue())

    built_by = (
        core.get_versions("CPU")["CPU"].build_number,
        core.get_property("CPU", "FULL_DEVICE_NAME"),
        core.get_property("CPU", "OPTIMIZATION_CAPABILITIES"),  # a virtual machine may hide some
    )
    key = f"compiled-{crc32(str(built_by).encode(), store.checksum(path)):08x}-{precision}"
    return core.import_model((store.cached(key, export) / "graph").read_bytes(), "CPU", options)


class Network:
    """A network with one input and one output. Each call uses one core; call it in parallel."""

    def __init__(self, path: Path, device: str, threads: int, full_precision: bool) -> None:
        self.compiled = None
        self.most_in_batch = 8  # on a CPU; more is a little quicker, and takes more memory
        self.on_gpu, self.streams = device == "cuda", cores(threads)
        if self.on_gpu or not openvino_core():
            from onnxruntime import InferenceSession

            with store.loading(path):
                self.session = InferenceSession(path, onnx_options(1), onnx_providers(device))
            return
        precision = "bf16" if has_bfloat16() and not full_precision else "f32"
        self.most_in_batch *= 2 if precision == "bf16" else 1
        with store.loading(path):
            self.compiled = _compile(path, precision, self.streams)
        self.local = threading.local()

    def batch_size(self, inputs: int) -> int:
        """A size that spreads `inputs` evenly over the cores. Callers pad the last batch."""
        streams, most = (1, 64) if self.on_gpu else (self.streams, self.most_in_batch)
        return ceil(inputs / (ceil(inputs / (most * streams)) * streams))

    def __call__(self, batch: Floats) -> Floats:
        if self.compiled is None:
            return np.asarray(self.session.run(None, {self.session.get_inputs()[0].name: batch})[0])
        with _BINDINGS:
            if not hasattr(self.local, "request"):
                self.local.request = self.compiled.create_infer_request()
            self.local.request.start_async([batch], share_inputs=True)
        self.local.request.wait()
        with _BINDINGS:
            return np.array(self.local.request.get_output_tensor(0).data)
