import numpy as np
import onnx
import pytest
from onnxruntime import InferenceSession
from tones import RATE

from transcriber import load_audio, load_diarizer
from transcriber.diarization.diarizer import model_files
from transcriber.diarization.fast import embed, quantize
from transcriber.settings import keyword_settings

pytestmark = pytest.mark.models


@pytest.mark.parametrize("frames", embed._LENGTHS[[0, 1, -1]])
def test_pooling_once_changes_no_embedding(frames):
    model = onnx.load(model_files(keyword_settings({}))[1])
    features = quantize._spectrograms()[:2, :frames]

    def run():
        session = InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
        return session.run(None, {model.graph.input[0].name: features})[0]

    expected = run()
    quantize._pool_once(model.graph)
    assert "AveragePool" not in {node.op_type for node in model.graph.node}
    assert run() == pytest.approx(expected, abs=1e-3)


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
