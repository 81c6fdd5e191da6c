from types import SimpleNamespace

import pytest

from transcriber.models import devices


@pytest.mark.parametrize(
    ("reported", "expected"),
    [("BF16 WINOGRAD FP32", True), ("BF16 FP32", False), ("WINOGRAD FP32", False)],
    ids=["Zen 4", "Lunar Lake", "Ice Lake"],
)
def test_bfloat16_is_chosen_only_where_the_cpu_computes_in_it(monkeypatch, reported, expected):
    core = SimpleNamespace(get_property=lambda *_: reported.split())
    monkeypatch.setattr(devices, "openvino_core", lambda: core)
    assert devices.has_bfloat16() == expected
