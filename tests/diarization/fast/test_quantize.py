from pathlib import Path

import numpy as np
import onnx
import pytest
from helpers import SAMPLE
from tones import RATE

from transcriber import load_audio, load_diarizer
from transcriber.diarization.diarizer import model_files
from transcriber.diarization.fast import quantize
from transcriber.diarization.network import Network
from transcriber.models import store
from transcriber.models.catalogue import SEGMENTATIONS
from transcriber.settings import keyword_settings

UNCHANGED = """<ir_version: 8, opset_import: ["": 17]>
unchanged (float[1, 1, T] x) => (float[1, 1, T] y) { y = Identity(x) }"""


@pytest.mark.models
def test_int8_agrees_with_float32(corpus):
    samples = load_audio(corpus / "conversations" / "sim_3_room.opus")[: 60 * RATE]
    int8, exact = (load_diarizer(device="cpu", compute_type=kind) for kind in ("int8", "float32"))
    speech = exact.embed(samples)
    first, second = (np.rint(one.activity.sum(axis=1)) for one in (int8.embed(samples), speech))
    assert np.mean(first != second) < 0.01  # of frames, in how many people speak
    vectors = int8.embedder.embed(samples, speech.pieces).vectors
    cosines = np.vecdot(vectors, speech.embeddings.vectors)[speech.embeddings.seconds >= 1]
    assert 0.98 < cosines.mean() < 0.9999


@pytest.mark.models
def test_converting_prints_nothing(tmp_path, monkeypatch, capfd, caplog):
    segmenter, embedder = model_files(keyword_settings({}))
    monkeypatch.setattr(quantize.store, "cache_folder", lambda: tmp_path)
    notes = []
    made = quantize.int8_segmenter(segmenter, notes), quantize.int8_embedder(embedder, notes)
    assert notes == []
    assert all(path.is_relative_to(tmp_path) for path in made)
    assert (*capfd.readouterr(), caplog.text) == ("", "", "")


def fails(source, target):
    raise KeyError("a node that this export lacks")


def garbles(source, target):
    model = onnx.load(source)
    last = model.graph.node[-1].output
    result, last[0] = last[0], "negated"
    model.graph.node.append(onnx.helper.make_node("Neg", ["negated"], [result]))
    onnx.save(model, target)


@pytest.mark.parametrize("convert", [fails, garbles])
def test_an_export_that_converts_badly_is_used_as_it_is_and_named(tmp_path, monkeypatch, convert):
    segmenter, notes = tmp_path / "odd.onnx", []
    onnx.save(onnx.parser.parse_model(UNCHANGED), segmenter)
    monkeypatch.setattr(quantize, "_quantize_lstm", convert)
    for _ in ("converted", "cached"):
        assert quantize.int8_segmenter(segmenter, notes).read_bytes() == segmenter.read_bytes()
    assert notes == ["odd.onnx could not be converted to int8, so finding speakers is slower."] * 2


@pytest.mark.models
def test_the_second_source_gives_the_first_ones_output(tmp_path, monkeypatch):
    windows = load_audio(SAMPLE)[: 20 * RATE].reshape(2, 1, -1)
    first = model_files(keyword_settings({}))[0]
    monkeypatch.setattr(store, "cache_folder", lambda: tmp_path / "cache")
    second = store.pinned_file(SEGMENTATIONS["fp32"].second_source, tmp_path)
    paths = second, first
    for prepare in (Path, quantize.int8_segmenter):
        found, expected = (np.exp(Network(prepare(path), "cpu", 2)(windows)) for path in paths)
        assert found == pytest.approx(expected, abs=1e-3)
    operators = {n.op_type for n in onnx.load(quantize.int8_segmenter(second)).graph.node}
    assert not operators & {"LSTM", "If"}
