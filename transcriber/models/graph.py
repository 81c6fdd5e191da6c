"""Write ONNX graphs whose matrix products are int8, with weights streamed to disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from transcriber.arrays import Array
from transcriber.models.catalogue import FORMAT_VERSION

MICROSOFT = "com.microsoft"  # the domain of ONNX Runtime's own operators
_INLINE_BYTES = 1024  # shape inference reads small constants, so they stay in the graph's file
_PAGE_BYTES = 4096  # aligned weights can be mapped in place


def quantize(weight: Array) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """An outputs-by-inputs matrix as int8, and each row's scale.

    Without VNNI, x86 adds each even input's u8 * s8 product to the next one's in 16 bits, with
    saturation. The scale holds the sum of those two weights to 128, and 255 * 128 fits.
    """
    pairs = weight[:, :-1:2] + weight[:, 1::2]
    peak = np.maximum(np.abs(weight).max(axis=1), np.abs(pairs).max(axis=1, initial=0))
    scale = np.maximum(peak / 127, 1e-20).astype(np.float32)  # rounding can add 1 to a pair
    return np.rint(weight / scale[:, None]).astype(np.int8), scale


@dataclass(frozen=True)
class Value:
    """A tensor in a graph."""

    graph: Graph
    name: str

    def op(self, operator: str, *others: Any, **attributes: Any) -> Value:
        return self.graph.op(operator, self, *others, **attributes)

    def __add__(self, other: Any) -> Value:
        return self.op("Add", other)

    def __sub__(self, other: Any) -> Value:
        return self.op("Sub", other)

    def __mul__(self, other: Any) -> Value:
        return self.op("Mul", other)

    def __truediv__(self, other: Any) -> Value:
        return self.op("Div", other)

    def __matmul__(self, other: Any) -> Value:
        return self.op("MatMul", other)

    def reshape(self, *shape: int) -> Value:
        """A size of 0 keeps that axis as it is."""
        return self.op("Reshape", shape)

    def transpose(self, *order: int) -> Value:
        return self.op("Transpose", perm=order)

    def slice(self, axis: int, start: Any, end: Any) -> Value:
        return self.op("Slice", start, end, [axis])

    def split(self, axis: int, parts: int) -> list[Value]:
        return self.graph.node("Split", [self], parts, axis=axis, num_outputs=parts)

    def size(self, axis: int) -> Value:
        """The length of an axis, as a vector of one."""
        return self.op("Shape", start=axis, end=axis + 1)


class Graph:
    """Collects operators, and saves them as `path`, with the weights in a file beside it."""

    def __init__(self, path: Path, quantized: bool) -> None:
        self.path, self.quantized = path, quantized
        self.weights = path.with_suffix(".weights")
        self.weights.write_bytes(b"")
        self.proto = onnx.GraphProto(name=path.stem)
        self.names = (f"v{index}" for index in count())

    def input(self, name: str, shape: Sequence[int | str], dtype: type = np.float32) -> Value:
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.proto.input.append(helper.make_tensor_value_info(name, element, shape))
        return Value(self, name)

    def constant(self, data: Any) -> Value:
        array = np.asarray(data)
        array = array if array.dtype.kind in "iu" else array.astype(np.float32, copy=False)
        name = next(self.names)
        if array.nbytes <= _INLINE_BYTES:
            self.proto.initializer.append(numpy_helper.from_array(array, name))
            return Value(self, name)
        with self.weights.open("ab") as file:
            file.write(bytes(-file.tell() % _PAGE_BYTES))
            place = {"location": self.weights.name, "offset": file.tell(), "length": array.nbytes}
            file.write(array.tobytes())
        tensor = self.proto.initializer.add(name=name, dims=array.shape)
        tensor.data_type = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor.data_location = onnx.TensorProto.EXTERNAL
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        return Value(self, name)

    def node(
        self, operator: str, inputs: Sequence[Any], outputs: int, **attributes: Any
    ) -> list[Value]:
        """An input is a value, the data of a constant, or None where one is left out."""
        names = [
            "" if x is None else (x if isinstance(x, Value) else self.constant(x)).name
            for x in inputs
        ]
        results = [next(self.names) for _ in range(outputs)]
        self.proto.node.append(helper.make_node(operator, names, results, **attributes))
        return [Value(self, name) for name in results]

    def op(self, operator: str, *inputs: Any, **attributes: Any) -> Value:
        return self.node(operator, inputs, 1, **attributes)[0]

    def products(self, x: Value, *weights: Array) -> list[Value]:
        """Rows of `x` times the transpose of each outputs-by-inputs matrix."""
        if not self.quantized:
            return [x @ weight.T for weight in weights]
        # Each row is scaled by its own peak, so no calibration data is needed.
        peak = self.op("Max", x.op("ReduceMax", [1]), x.op("ReduceMin", [1]).op("Neg"), 1e-9)
        step, zero = peak * (1 / 127), np.uint8(128)
        rows = x.op("QuantizeLinear", step.reshape(-1), self.op("Expand", zero, x.size(0)), axis=0)
        return [
            rows.op("MatMulIntegerToFloat", values.T, 1.0, scale, zero, domain=MICROSOFT) * step
            for values, scale in map(quantize, weights)
        ]

    def linear(self, x: Value, weight: Array, bias: Array | None = None) -> Value:
        (product,) = self.products(x, weight)
        return product if bias is None else product + bias

    def dense(self, x: Value, weight: Array, bias: Array | None = None) -> Value:
        """Like `linear`, in one quicker operator. All rows of `x` share one scale."""
        if not self.quantized:
            return self.linear(x, weight, bias)
        values, scale = quantize(weight)
        return x.op("DynamicQuantizeMatMul", values.T, scale, None, bias, domain=MICROSOFT)

    def save(self, **outputs: Value) -> None:
        for name, value in outputs.items():
            self.proto.node.append(helper.make_node("Identity", [value.name], [name]))
            self.proto.output.add(name=name)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid(MICROSOFT, 1)]
        model = helper.make_model(self.proto, opset_imports=opsets, ir_version=9)
        model.model_version = FORMAT_VERSION
        onnx.save(model, self.path)
