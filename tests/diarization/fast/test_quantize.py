import numpy as np
import onnx
import pytest
from tones import RATE

from transcriber import load_audio, load_diarizer
from transcriber.diarization.diarizer import model_files
from transcriber.diarization.fast import quantize
from transcriber.settings import keyword_settings

pytestmark = pytest.mark.models


def test_int8_agrees_with_float32(corpus):
    samples = load_audio(corpus / "conversations" / "sim_3_room.opus")[: 60 * RATE]
    int8, exact = (load_diarizer(device="cpu", compute_type=kind) for kind in ("int8", "float32"))
    speech = exact.embed(samples)
    first, second = (np.rint(one.activity.sum(axis=1)) for one in (int8.embed(samples), speech))
    assert np.mean(first != second) < 0.01  # of frames, in how many people speak
    vectors = int8.embedder.embed(samples, speech.pieces).vectors
    cosines = np.vecdot(vectors, speech.embeddings.vectors)[speech.embeddings.seconds >= 1]
    assert 0.98 < cosines.mean() < 0.9999


def test_converting_prints_nothing(tmp_path, monkeypatch, capfd, caplog):
    segmenter, embedder = model_files(keyword_settings({}))
    monkeypatch.setattr(quantize.store, "cache_folder", lambda: tmp_path)
    made = quantize.int8_segmenter(segmenter), quantize.int8_embedder(embedder)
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
def test_an_export_that_converts_badly_is_used_as_it_is(tmp_path, monkeypatch, convert):
    segmenter = model_files(keyword_settings({}))[0]
    monkeypatch.setattr(quantize.store, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(quantize, "_quantize_lstm", convert)
    assert quantize.int8_segmenter(segmenter).read_bytes() == segmenter.read_bytes()
