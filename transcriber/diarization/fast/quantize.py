"""Int8 copies of the two networks, for the CPU. Each is made once and kept in the cache."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from transcriber.diarization.arrays import Floats
from transcriber.diarization.fast.filterbank import BANDS
from transcriber.models import store
from transcriber.models.devices import onnx_options, onnx_providers

_FORMAT = 1  # raise it when a conversion changes
_LEAST_WEIGHTS = 9000  # a smaller 1-D convolution is no quicker in int8
_CALIBRATION_SHAPE = (16, 200, BANDS)
# Smoothing in frames and bands, and the standard deviation of the log energy, of each layer of the
# calibration input: syllables, formants, harmonics and noise.
_TEXTURES = {(3, 12): 2.0, (2, 3): 1.1, (3, 0.6): 0.75, (0.5, 0.5): 0.6}


def int8_segmenter(path: Path) -> Path:
    """Only the LSTM is quantized: the filters before it need the waveform's whole range."""
    return _cached(path, _quantize_lstm)


def int8_embedder(path: Path) -> Path:
    """The convolutions are quantized, with ranges measured on synthetic spectrograms."""
    return _cached(path, _quantize_convolutions)


def _cached(path: Path, convert: Callable[[Path, Path], None]) -> Path:
    def make(folder: Path) -> None:
        logging.disable(logging.WARNING)  # the quantizer logs advice to the root logger
        try:
            with store.loading(path):
                convert(path, folder / "model.onnx")
        finally:
            logging.disable(logging.NOTSET)

    return store.cached(f"diarizer-{store.checksum(path):08x}-int8-{_FORMAT}", make) / "model.onnx"


def _quantize_lstm(source: Path, target: Path) -> None:
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    # Seven-bit weights cannot saturate the 16-bit sums of a CPU without VNNI.
    quantize_dynamic(onnx.load(source), target, ["LSTM"], per_channel=True, reduce_range=True)


def _quantize_convolutions(source: Path, target: Path) -> None:
    import onnx
    from onnxruntime import GraphOptimizationLevel, InferenceSession
    from onnxruntime.quantization import QuantType, quantize_static

    options = onnx_options(1)  # folds constants and batch norms into the weights
    options.graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(target)
    _pool_once((model := onnx.load(source)).graph)
    session = InferenceSession(model.SerializeToString(), options, onnx_providers("cpu"))
    model, name = onnx.load(target), session.get_inputs()[0].name
    weights = _convolution_weights(model.graph)
    quantize_static(
        model,
        target,
        _Inputs({name: one[None]} for one in _spectrograms()),
        nodes_to_quantize=_region(model.graph, weights),
        per_channel=True,
        activation_type=QuantType.QUInt8,
        extra_options={"TensorQuantOverrides": {n: _scales(w) for n, w in weights.items()}},
    )


def _pool_once(graph: Any) -> None:
    """CAM++ adds its input's mean to the mean of each 2 s, and convolves that at every frame.

    Our inputs have 2 s at most, so the two means are equal, and one frame stands for all.
    """
    # Some exports pad before they pool.
    pooled = {node.input[0] for node in graph.node if node.op_type in ("AveragePool", "Pad")}
    means = {n.output[0] for n in graph.node if n.op_type == "ReduceMean" and n.input[0] in pooled}
    needed = {output.name for output in graph.output}
    for index, node in reversed(list(enumerate(graph.node))):
        if node.op_type == "Add" and (mean := means.intersection(node.input)):
            node.input[:] = [*mean, *mean]
        if needed.isdisjoint(node.output):
            del graph.node[index]
        else:
            needed.update(node.input)
    del graph.value_info[:]  # the shapes after each sum have changed


def _convolution_weights(graph: Any) -> dict[str, Floats]:
    """Those worth quantizing. The last convolution gives the embedding, and stays exact."""
    from onnx.numpy_helper import to_array

    constants = {tensor.name: to_array(tensor) for tensor in graph.initializer}
    names = [node.input[1] for node in graph.node if node.op_type == "Conv"][:-1]
    return {
        name: weight
        for name in names
        if (weight := constants[name]).size >= _LEAST_WEIGHTS or weight.ndim == 4
    }


def _region(graph: Any, weights: dict[str, Floats]) -> list[str]:
    """The names of the convolutions with these weights, and of the sums and ReLUs between them."""
    nodes, quantized = [], set[str]()
    for node in graph.node:
        follows = node.op_type in ("Add", "Relu") and quantized.issuperset(node.input)
        if follows or (node.op_type == "Conv" and node.input[1] in weights):
            nodes.append(node.name)
            quantized.update(node.output)
    return nodes


def _scales(weight: Floats) -> list[dict[str, Any]]:
    """For each output channel. The int8 kernels read a filter with its input channels last."""
    from transcriber.models.graph import quantize

    _, scales = quantize(np.moveaxis(weight, 1, -1).reshape(len(weight), -1))
    return [{"axis": 0, "scale": np.array(s), "zero_point": np.array(0, np.int8)} for s in scales]


def _spectrograms() -> Floats:
    """Noise with the texture of speech. It calibrates CAM++ about as well as speech does."""
    from scipy.ndimage import gaussian_filter

    rng, total = np.random.default_rng(0), np.zeros(_CALIBRATION_SHAPE, np.float32)
    for smoothing, deviation in _TEXTURES.items():
        layer = gaussian_filter(rng.standard_normal(total.shape), (0, *smoothing))
        layer -= layer.mean(axis=1, keepdims=True)
        total += layer * deviation / layer.std()
    return total


class _Inputs:
    """The interface through which ONNX Runtime reads calibration inputs."""

    def __init__(self, inputs: Iterator[dict[str, Floats]]) -> None:
        self.inputs = inputs

    def get_next(self) -> dict[str, Floats] | None:
        return next(self.inputs, None)
