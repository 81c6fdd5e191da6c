"""Whisper's ONNX graphs, batched decoding and word times."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import tiny_models

from transcriber.asr.engines.registry import choose_model
from transcriber.asr.engines.whisper.alignment import align
from transcriber.asr.engines.whisper.defaults import alignment_heads
from transcriber.asr.engines.whisper.onnx_runner import OnnxRunner
from transcriber.asr.engines.whisper.runner import GreedyRunner
from transcriber.settings import keyword_settings

FEATURES = list(np.random.default_rng(0).normal(size=(3, 80, 3000)).astype(np.float32))


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return tiny_models.whisper_checkpoint(tmp_path_factory.mktemp("whisper") / "random")


def load(checkpoint, **options):
    return choose_model(str(checkpoint), keyword_settings({"device": "cpu"} | options)).load()


def test_the_onnx_graphs_compute_what_ctranslate2_does(checkpoint):
    ours, reference = (load(checkpoint, compute_type=kind).runner for kind in ("int8", "float32"))
    assert isinstance(ours, OnnxRunner)
    scores = []
    for runner in (ours, reference):
        runner.encode(FEATURES)
        scores.append(np.log(runner.detect_languages(None)))
    assert np.abs(scores[0] - scores[1]).max() < 0.15 * scores[1].std()


def test_whisper_takes_the_terms_that_fit(checkpoint):
    terms = [f"term{index}" for index in range(100)]
    engine = load(checkpoint, vocabulary=terms)
    taken = terms[: -len(engine.ignored_terms)]
    assert 140 < len(engine.context) <= 151
    assert engine.tokenizer.decode(engine.context) == f" {', '.join(taken)}."


@pytest.mark.parametrize("precision", ["int8", "float32"])
@pytest.mark.parametrize("converted", [False, True])
def test_a_fine_tune_needs_no_tokenizer_or_preprocessor_and_may_list_its_teachers_heads(
    checkpoint, tmp_path, precision, converted
):
    source = (
        choose_model(str(checkpoint), keyword_settings({})).fetch() if converted else checkpoint
    )
    folder, published = shutil.copytree(source, tmp_path / "tuned"), tmp_path / "whisper-tiny"
    published.mkdir()
    (folder / "tokenizer.json").rename(published / "tokenizer.json")
    (folder / "preprocessor_config.json").unlink()
    config = json.loads((folder / "config.json").read_bytes()) | {"alignment_heads": [[25, 6]]}
    (folder / "config.json").write_text(json.dumps(config))
    engine = load(folder, models_dir=tmp_path, compute_type=precision)
    assert engine.recognize([np.zeros(1600, np.float32)], ["ru"], True)[0].tokens


def test_missing_heads_are_replaced_by_a_few():
    assert alignment_heads([[1, 1]], 32, 20) == [[1, 1]]
    upper_half = [[layer, head] for layer in range(16, 32) for head in range(20)]
    for listed in ([], upper_half):
        assert {layer for layer, _ in alignment_heads(listed, 32, 20)} == {21, 22}


def test_ctranslate2_aligns_each_clip_in_its_own_language(checkpoint):
    runner = load(checkpoint, compute_type="float32").runner
    sot, text = (
        runner.tokenizer.sot,
        SimpleNamespace(sequences_ids=[[5]], scores=[0], no_speech_prob=0),
    )
    runner.encoded, runner.model = (
        None,
        SimpleNamespace(
            generate=lambda *_, **__: [text] * 2,
            align=lambda _, start, *__: [SimpleNamespace(alignments=[(0, start[1] - sot)])] * 2,
        ),
    )
    decoded = runner.decode([[sot, sot + 1, 0], [sot, sot + 2, 0]], [50, 50])
    assert [one.frames[0] for one in decoded] == [1, 2]


class Copying(GreedyRunner):
    """A clip's audio is a list of tokens, which it writes out, attending to frame 10 * n."""

    def __init__(self, audio):
        super().__init__(SimpleNamespace(eot=9, sot=10, no_timestamps=12), [], 1)
        self.audio, self.size, self.frames = [np.array(audio)], len(audio), 60

    def _reset(self):
        pass

    def _run(self, tokens, causal_mask, rows):
        step = max(0, self.position - 1)
        attention = np.full((len(rows), 1, self.frames), 0.01)
        attention[..., 10 * step : 10 * step + 10] = 1
        return np.eye(13)[self.audio[0][: len(rows), step]] - 1, attention


def test_each_clip_keeps_its_own_audio_as_others_finish():
    runner = Copying([[1, 9, 9, 9, 9], [2, 2, 2, 9, 9], [3, 4, 9, 9, 9], [5, 6, 7, 8, 9]])
    decoded = runner.decode([[10, 12]] * 4, [20, 40, 30, 50])
    assert [one.tokens for one in decoded] == [[1], [2, 2, 2], [3, 4], [5, 6, 7, 8]]
    assert decoded[3].frames == [0, 10, 20, 30, 40]


def test_whisper_never_writes_a_suppressed_token(checkpoint, monkeypatch):
    engine = load(checkpoint)
    (bracket,), (letter,) = engine.tokenizer.encode("["), engine.tokenizer.encode("a")
    run = engine.runner._run

    def favouring_brackets(*inputs):
        scores, attention = run(*inputs)
        scores[:, [bracket, letter]] = 99, 98
        return scores, attention

    monkeypatch.setattr(engine.runner, "_run", favouring_brackets)
    (result,) = engine.recognize([np.zeros(1600, np.float32)], ["en"], True)
    assert {token.text for token in result.tokens} == {"a"}


def test_a_token_starts_where_its_attention_does():
    attention = np.full((3, 2, 20), 0.01)
    attention[0, :, :4] = attention[1, :, 4:13] = attention[2, :, 13:] = 1
    assert align(list(attention)) == [0, 4, 13]
