import onnx
import pytest
from helpers import SAMPLE

from transcriber import load_audio, load_diarizer
from transcriber.diarization import sherpa
from transcriber.diarization.diarizer import model_files
from transcriber.errors import ModelError
from transcriber.models import store
from transcriber.models.catalogue import SEGMENTATIONS
from transcriber.settings import keyword_settings

OTHER_NETWORK = """<ir_version: 8, opset_import: ["": 17]>
other (float[N, 1, T] x) => (float[N, 1, T] y) { y = Identity(x) }"""


@pytest.mark.parametrize("kind", ["another network", "cut short"])
def test_a_file_that_is_no_segmenter_is_named_before_sherpa_gets_it(tmp_path, monkeypatch, kind):
    content = onnx.parser.parse_model(OTHER_NETWORK).SerializeToString()
    (path := tmp_path / "odd.onnx").write_bytes(content[:9] if kind == "cut short" else content)
    monkeypatch.setattr(sherpa, "model_files", lambda settings: (path, None))
    with pytest.raises(ModelError, match=r"odd\.onnx"):
        load_diarizer(diarizer="sherpa")


@pytest.mark.models
def test_the_second_source_needs_no_metadata(tmp_path, monkeypatch):
    options = {"diarizer": "sherpa", "embedding": "campplus", "threshold": 0.7}
    expected = load_diarizer(**options).diarize(samples := load_audio(SAMPLE))
    embedding = model_files(keyword_settings({}))[1]
    monkeypatch.setattr(store, "cache_folder", lambda: tmp_path / "cache")
    second = store.pinned_file(SEGMENTATIONS["fp32"].second_source, tmp_path)
    monkeypatch.setattr(sherpa, "model_files", lambda settings: (second, embedding))
    assert load_diarizer(**options).diarize(samples) == expected != []
