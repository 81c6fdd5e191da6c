"""Whisper's ONNX graphs, batched decoding and word times."""

from types import SimpleNamespace

import numpy as np
import pytest
import tiny_models

from transcriber.asr.engines.registry import choose_model
from transcriber.asr.engines.whisper.alignment import align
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


def test_a_token_starts_where_its_attention_does():
    attention = np.full((3, 2, 20), 0.01)
    attention[0, :, :4] = attention[1, :, 4:13] = attention[2, :, 13:] = 1
    assert align(list(attention)) == [0, 4, 13]
