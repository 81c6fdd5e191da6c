"""Int8 copies of the two networks, for the CPU. Each is made once and kept in the cache."""

import filecmp
import logging
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from transcriber.audio import RATE
from transcriber.diarization.arrays import Floats, unit
from transcriber.diarization.fast import rewrite
from transcriber.diarization.fast.filterbank import BANDS
from transcriber.diarization.network import Network
from transcriber.models import store
from transcriber.models.devices import onnx_options, onnx_providers

_FORMAT = 2  # raise it when a conversion changes
_LEAST_COSINE = 0.95  # between the outputs before and after; a sound conversion has 0.99
_LEAST_WEIGHTS = 9000  # a smaller 1-D convolution is no quicker in int8
_CALIBRATION_SHAPE = (16, 200, BANDS)
# Smoothing in frames and bands, and the standard deviation of the log energy, of each layer of the
# calibration input: syllables, formants, harmonics and noise.
_TEXTURES = {(3, 12): 2.0, (2, 3): 1.1, (3, 0.6): 0.75, (0.5, 0.5): 0.6}


def int8_segmenter(path: Path, notes: list[str] | None = None) -> Path:
    """Only the LSTM is quantized: the filters before it need the waveform's whole range."""
    return _cached(path, _quantize_lstm, _waveform, notes)


def int8_embedder(path: Path, notes: list[str] | None = None) -> Path:
    """The convolutions are quantized, with ranges measured on synthetic spectrograms."""
    return _cached(path, _quantize_convolutions, _spectrograms, notes)


def _cached(
    path: Path,
    convert: Callable[[Path, Path], None],
    trial: Callable[[], Floats],
    notes: list[str] | None,
) -> Path:
    """An export that cannot be converted, or then answers `trial` differently, stays in fp32.

    `notes` then gets a sentence for the user, in every run.
    """

    def make(folder: Path) -> None:
        target, inputs = folder / "model.onnx", trial()
        with store.loading(path):
            expected = unit(Network(path, "cpu", 1)(inputs))
        logging.disable(logging.WARNING)  # the quantizer logs advice to the root logger
        try:
            convert(path, target)
            cosine = np.vecdot(unit(Network(target, "cpu", 1)(inputs)), expected).mean()
        except OSError, MemoryError:  # the next run may succeed
            raise
        except Exception:  # onnx and ONNX Runtime have no common base class
            cosine = 0
        finally:
            logging.disable(logging.NOTSET)
        if not cosine >= _LEAST_COSINE:  # or is NaN
            shutil.copyfile(path, target)

    made = store.cached(f"diarizer-{store.checksum(path):08x}-int8-{_FORMAT}", make) / "model.onnx"
    if notes is not None and filecmp.cmp(path, made, shallow=False):
        notes.append(f"{path.name} could not be converted to int8, so finding speakers is slower.")
    return made


def _quantize_lstm(source: Path, target: Path) -> None:
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    rewrite.filter_in_two_dimensions((model := onnx.load(source)).graph)
    # Seven-bit weights cannot saturate the 16-bit sums of a CPU without VNNI.
    quantize_dynamic(model, target, ["LSTM"], per_channel=True, reduce_range=True)


def _quantize_convolutions(source: Path, target: Path) -> None:
    import onnx
    from onnxruntime import GraphOptimizationLevel, InferenceSession
    from onnxruntime.quantization import QuantType, quantize_static

    options = onnx_options(1)  # folds constants and batch norms into the weights
    options.graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(target)
    rewrite.pool_once((model := onnx.load(source)).graph)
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


def _waveform() -> Floats:
    return np.random.default_rng(0).standard_normal((1, 1, RATE), np.float32)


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
