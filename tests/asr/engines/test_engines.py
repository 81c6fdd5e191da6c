"""One word contract for the engines, on fakes and on real models."""

import json
import os
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest
import tiny_models
from helpers import SAMPLE
from tones import RATE, beeps, speech

from transcriber import Transcriber, load_audio
from transcriber.asr import Recognizer
from transcriber.asr.clips import detected_speech
from transcriber.asr.engines.registry import choose_model, engine_for
from transcriber.asr.engines.whisper import engine as whisper
from transcriber.asr.engines.whisper.runner import Decoded
from transcriber.errors import ModelError, OptionError
from transcriber.models.devices import choose_device
from transcriber.settings import keyword_settings
from transcriber.transcript import join


def load(**options):
    return Recognizer(keyword_settings({"device": "cpu"} | options))


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return tiny_models.whisper_checkpoint(tmp_path_factory.mktemp("whisper") / "random")


class BeepRunner:
    """Says " я," for every beep, in tokens that cut the letter in two and have no length."""

    batch_size, mel_bands = 4, 80

    def __init__(self, tokenizer):
        self.word = tokenizer.encode(" я,")

    def encode(self, features):
        loud = (window.max(axis=0)[::2] > window.max() - 0.3 for window in features)
        self.onsets = [np.flatnonzero(np.diff(row * 1, prepend=0) > 0) for row in loud]

    def detect_languages(self, spans):
        return np.eye(99)[[1] * len(self.onsets)]

    def decode(self, prompts, frames):
        return [
            Decoded(self.word * len(at), [*at.repeat(len(self.word)), end + 99], [0] * 99, 0)
            for at, end in zip(self.onsets, frames, strict=True)
        ]


class BeepPipeline:
    """Like the real one, its words swallow the silence before them."""

    def __init__(self, *_, **options):
        pass

    def generate(self, samples, **options):
        ends = [0, *(end for _, _, end in beeps(samples))]
        words = [SimpleNamespace(word=" hi", start_ts=a, end_ts=b) for a, b in pairwise(ends)]
        return SimpleNamespace(words=words, texts=[" hi" * len(words)], language="en")


def fake_export(folder, monkeypatch, **config):
    pytest.importorskip("openvino_genai", reason="needs the openvino extra")
    (folder / "openvino_encoder_model.xml").touch()
    config["lang_to_id"] = {"<|en|>": 1}
    (folder / "generation_config.json").write_text(json.dumps(config))
    monkeypatch.setattr("openvino_genai.WhisperPipeline", BeepPipeline)
    return folder


@pytest.fixture
def fake(request, tmp_path, monkeypatch, fake_detector):
    if request.param == "onnx-asr":
        return load(model=tiny_models.subword_ctc(tmp_path / "ctc")), "привет,"
    if request.param == "openvino":
        return load(model=fake_export(tmp_path, monkeypatch, alignment_heads=[[0, 0]])), "hi"
    monkeypatch.setattr(whisper.Whisper, "_runner", lambda self, *_: BeepRunner(self.tokenizer))
    return load(model=request.getfixturevalue("checkpoint")), "я,"


def real(name):
    if name == "openvino":
        pytest.importorskip("openvino_genai", reason="needs the openvino extra")
    if name == "parakeet":
        return load(model="parakeet-v3")
    if name == "onnx-asr":  # where its own models are out of reach, any English folder does
        return load(engine=name, model=os.environ.get("TRANSCRIBER_TEST_ONNX_ASR", "parakeet-v3"))
    plain = {"compute_type": "float32"} if name == "ctranslate2" else {"engine": name}
    return load(model="tiny", **plain)


ENGINES = ["faster-whisper", "onnx-asr", "openvino"]


def assert_contract(engine, passage):
    """40 s of silence, then the passage again and again. Returns the words of each time."""
    period = len(passage) / RATE + 3
    repeats = int(90 / period) + 1
    samples = np.concatenate(
        [np.zeros(40 * RATE), np.tile(np.pad(passage, (0, 3 * RATE)), repeats)]
    )
    ((result,),) = engine.recognize([[detected_speech(samples, 1)]])
    words = result.words
    assert all(40 <= word.start < word.end <= len(samples) / RATE for word in words)
    assert all(a.end <= b.start for a, b in pairwise(words))
    assert all((word.end - 40) % period < period - 2.5 for word in words)  # none in a pause
    return [[w for w in words if (w.start - 40) // period == index] for index in range(repeats)]


@pytest.mark.parametrize("fake", ENGINES, indirect=True)
def test_word_contract(fake):
    engine, word = fake
    *earlier, last = assert_contract(engine, speech(("anna", 4), 1, ("boris", 3)))
    for words in earlier:  # a paragraph's pause turns a comma into a stop
        assert join(words).lower().split() == [word] * 6 + [word.replace(",", ".")]
    assert join(last).lower().split() == [word] * 7


@pytest.mark.models
@pytest.mark.parametrize("name", [*ENGINES, "ctranslate2", "parakeet"])
def test_word_contract_on_real_models(name):
    for words in assert_contract(real(name), load_audio(SAMPLE)):
        assert 60 <= len(words) <= 78  # 71 are spoken
        assert "customer" in join(words)


def test_sharded_bfloat16_and_ready_made_folders_load(tmp_path):
    source = tiny_models.whisper_checkpoint(tmp_path / "tuned", ml_dtypes.bfloat16, shards=2)
    converted = whisper.fetch(str(source), "cpu", keyword_settings({"compute_type": "float16"}))
    assert whisper.fetch(str(converted), "cpu", keyword_settings({})) == converted
    engine = choose_model(str(converted), keyword_settings({"vocabulary": "Dask"})).load()
    assert engine.recognize([speech(0.1)], ["ru"], True)[0].tokens


def test_an_export_without_word_times_is_refused_only_for_speakers(
    tmp_path, monkeypatch, fake_detector
):
    folder = fake_export(tmp_path, monkeypatch)
    assert (
        join(load(model=folder).recognize([[detected_speech(speech(("anna", 2)), 1)]])[0][0].words)
        == "hi hi"
    )
    with pytest.raises(ModelError, match="no word times"):
        Transcriber(model=folder, diarize=True)


def test_a_russian_model_takes_russian_and_refuses_english(tmp_path):
    folder = tiny_models.subword_ctc(tmp_path / "ctc")
    assert Transcriber(model=folder, language="ru").transcribe(SAMPLE).words
    with pytest.raises(ModelError, match="language=en; it knows ru"):
        Transcriber(model=folder, language="en")


def test_a_damaged_folder_is_named(tmp_path):
    (tmp_path / "model.bin").write_bytes(b"cut")
    with pytest.raises(ModelError, match=Path(tmp_path).name):
        load(model=tmp_path)


@pytest.mark.parametrize(
    ("model", "engine"),
    [
        *[("small", "faster-whisper"), ("someone/whisper-ru", "faster-whisper")],
        *[("gigaam-v3", "onnx-asr"), ("nemo-parakeet-tdt-0.6b-v2", "onnx-asr")],
        *[("parakeet-v3", "onnxruntime"), ("nvidia/parakeet-tdt-0.6b-v3", "onnxruntime")],
        ("OpenVINO/whisper-small-int8-ov", "openvino"),
    ],
)
def test_a_name_selects_its_engine(model, engine):
    assert engine_for(model) == engine


def test_a_model_and_an_engine_can_conflict():
    with pytest.raises(OptionError, match="runs on onnx-asr"):
        load(model="gigaam-v3", engine="openvino")


def test_auto_takes_only_a_usable_gpu(monkeypatch):
    def missing(name):
        raise OSError(name)

    monkeypatch.setattr("ctranslate2.get_cuda_device_count", lambda: 1)
    monkeypatch.setattr("ctypes.CDLL", missing)
    assert choose_device("auto", "ctranslate2") == "cpu"
    with pytest.raises(ModelError, match="device=cuda"):
        choose_device("cuda", "ctranslate2")
    monkeypatch.setattr("ctypes.CDLL", lambda name: None)
    assert choose_device("auto", "ctranslate2") == "cuda"
