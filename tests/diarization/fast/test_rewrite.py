import numpy as np
import onnx
import pytest
from onnxruntime import InferenceSession

from transcriber.diarization.diarizer import model_files
from transcriber.diarization.fast import embed, rewrite
from transcriber.settings import keyword_settings

pytestmark = pytest.mark.models


@pytest.mark.parametrize(
    ("change", "file", "shape", "removed"),
    [
        (rewrite.filter_in_two_dimensions, 0, (2, 1, 160_000), "If"),
        *((rewrite.pool_once, 1, (2, n, 80), "AveragePool") for n in embed._LENGTHS[[0, 1, -1]]),
    ],
)
def test_a_rewrite_changes_no_result(change, file, shape, removed):
    model = onnx.load(model_files(keyword_settings({}))[file])
    inputs = {model.graph.input[0].name: np.random.default_rng(0).standard_normal(shape, "f4")}

    def run():
        session = InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
        return session.run(None, inputs)[0], {node.op_type for node in model.graph.node}

    expected, before = run()
    change(model.graph)
    found, after = run()
    assert removed in before - after
    assert found == pytest.approx(expected, abs=1e-3)
