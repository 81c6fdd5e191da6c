"""The int8 products."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from transcriber.models.devices import onnx_session
from transcriber.models.graph import Graph, quantize

MATRICES = arrays(np.float32, (3, 8), elements=st.floats(-100, 100, width=32))


@given(MATRICES)
def test_no_input_can_saturate_the_sum_of_two_products(weight):
    """Without VNNI, x86 adds neighbouring u8 * s8 products in 16 bits."""
    values, scale = quantize(weight)
    pairs = values.reshape(3, -1, 2).astype(int)
    sums = pairs @ [[0, 255, 255], [255, 0, 255]]
    assert np.abs(sums).max() <= 32767
    assert np.all(np.abs(values * scale[:, None] - weight) <= 0.51 * scale[:, None])


def test_the_worst_inputs_of_the_fused_product_come_out_right_on_this_cpu(tmp_path):
    weight = np.array([np.ones(64), -np.ones(64), np.arange(64) % 2], np.float32)
    graph = Graph(tmp_path / "product.onnx", quantized=True)
    graph.save(y=graph.dense(graph.input("x", ["rows", 64]), weight, np.arange(3.0)))
    x = np.ones((2, 64), np.float32) * np.float32([[1], [-1]])
    (y,) = onnx_session(graph.path, "cpu", 1).run(None, {"x": x})
    assert y == pytest.approx(x @ weight.T + np.arange(3), rel=0.02)


def test_the_worst_inputs_come_out_right_on_this_cpu_whatever_each_rows_level(tmp_path):
    weight = np.array([np.ones(64), -np.ones(64), np.arange(64) % 2], np.float32)
    graph = Graph(tmp_path / "product.onnx", quantized=True)
    graph.save(y=graph.linear(graph.input("x", ["rows", 64]), weight))
    x = np.ones((5, 64), np.float32) * np.float32([[1], [-1], [1e4], [1e-3], [0]])
    (y,) = onnx_session(graph.path, "cpu", 1).run(None, {"x": x})
    assert y == pytest.approx(x @ weight.T, rel=0.02)
