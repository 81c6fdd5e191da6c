"""The converted Parakeet against Transformers' numbers, and its search on a scripted network."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tiny_models
from scipy.special import log_softmax
from tokenizers import Tokenizer

from transcriber.asr.engines.parakeet.decoding import Decoder
from transcriber.asr.engines.registry import choose_model
from transcriber.settings import keyword_settings

REFERENCE = json.loads(Path(__file__).with_name("parakeet_reference.json").read_bytes())


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return tiny_models.parakeet_checkpoint(tmp_path_factory.mktemp("parakeet") / "random")


def load(checkpoint, **options):
    return choose_model(str(checkpoint), keyword_settings({"device": "cpu"} | options)).load()


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-3), ("int8", 0.15)])
def test_the_graphs_compute_what_transformers_does(checkpoint, precision, tolerance):
    engine, (samples, tokens) = (
        load(checkpoint, compute_type=precision),
        tiny_models.parakeet_inputs(),
    )
    frames, decoder = engine.encode(samples), engine.decoder
    assert frames[:, :4] == pytest.approx(np.array(REFERENCE["frames"]), abs=tolerance)
    states = decoder.initial_state[None]
    for token, logits in zip([decoder.blank, *tokens], REFERENCE["logits"], strict=True):
        inputs = {"frames": frames[5:6], "tokens": np.int64([token]), "states": states}
        scores, durations, states = decoder.session.run(None, inputs)
        assert scores[0] == pytest.approx(log_softmax(logits[:-5]), abs=tolerance)
        assert durations[0] == pytest.approx(logits[-5:], abs=tolerance)


def test_a_clip_gets_the_same_tokens_alone_and_in_a_batch(checkpoint):
    engine, samples = load(checkpoint), tiny_models.parakeet_inputs()[0]
    clips = [samples[:9000], np.tile(samples, 11)[: 30 * 16_000], samples[:1], samples]
    together = engine.recognize(clips, [None] * 4, True)
    assert together == [engine.recognize([clip], [None], True)[0] for clip in clips]
    assert together[1].tokens[-1].start > 28


def decode(checkpoint, script, terms=()):
    """Each frame of `script` gives some tokens their log probabilities; "" is the blank."""
    tokenizer = Tokenizer.from_file(str(checkpoint / "tokenizer.json"))
    config = json.loads((checkpoint / "config.json").read_bytes())
    frames = np.full((len(script), config["vocab_size"]), -30, np.float32)
    for frame, scores in zip(frames, script, strict=True):
        for text, score in scores.items():
            frame[tokenizer.token_to_id(text) if text else -1] = score
    session = SimpleNamespace(
        get_inputs=lambda: [SimpleNamespace(shape=[1, 1])] * 3,
        run=lambda _, x: (x["frames"], np.eye(5)[[1] * len(x["frames"])], x["states"]),
    )
    decoder = Decoder(session, config, tokenizer, terms)
    text = "".join(decoder.texts[token.id] for token in decoder.decode([frames], True)[0])
    return text.replace("▁", " ").strip(), decoder.ignored_terms


def task(cost):
    return [{"▁a": 0}, {"▁t": 0, "▁D": -cost}, {"a": 0}, {"": 0}, {"s": 0}, {"k": 0}]


@pytest.mark.parametrize(
    ("script", "terms", "text"),
    [
        (task(2), [], "a task"),
        (task(2), ["Dask"], "a Dask"),
        (task(2), ["dask"], "a Dask"),
        ([*task(2), {".": 0}, {"▁b": 0}], ["Dask"], "a Dask. b"),
        (task(9), ["Dask"], "a task"),
        (task(2), ["Dart"], "a task"),
        ([*task(2), {"s": 0}], ["Dask"], "a tasks"),
        ([*task(2), {"▁b": 0, "▁c": -1}], ["Dask", "Dask c"], "a Dask c"),
    ],
    ids=[
        "none",
        "near",
        "capital",
        "then more",
        "far",
        "only a prefix",
        "part of a word",
        "phrase",
    ],
)
def test_a_term_replaces_only_what_sounds_like_it(checkpoint, script, terms, text):
    assert decode(checkpoint, script, terms) == (text, [])


def test_a_term_that_the_model_cannot_spell_is_reported(checkpoint):
    assert decode(checkpoint, task(2), ["東京", "Dask"]) == ("a Dask", ["東京"])
