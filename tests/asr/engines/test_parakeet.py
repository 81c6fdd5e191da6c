"""The converted Parakeet against Transformers' numbers, and its search on a scripted network."""

import json
import shutil
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from types import SimpleNamespace

import numpy as np
import pytest
import tiny_models
from scipy.special import log_softmax
from tokenizers import Tokenizer, models, pre_tokenizers

from transcriber.asr.engines.parakeet import calibration, language_bias
from transcriber.asr.engines.parakeet.convert import convert
from transcriber.asr.engines.parakeet.decoding import Decoder
from transcriber.asr.engines.parakeet.final_sigma import with_final_sigmas
from transcriber.asr.engines.parakeet.replies import with_native_replies
from transcriber.asr.engines.parakeet.spelling import spelt
from transcriber.asr.engines.registry import choose_model
from transcriber.errors import ModelError
from transcriber.models import store
from transcriber.models.catalogue import FORMAT_VERSION, PARAKEET_REPO
from transcriber.models.checkpoint import Checkpoint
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
    frames, decoder = engine.encoder([samples])[0].frames, engine.decoder
    assert frames[:, :4] == pytest.approx(np.array(REFERENCE["frames"]), abs=tolerance)
    states = decoder.model.initial_state[None]
    for token, logits in zip([decoder.model.blank, *tokens], REFERENCE["logits"], strict=True):
        inputs = {"frames": frames[5:6], "tokens": np.int64([token]), "states": states}
        scores, durations, states = decoder.session.run(None, inputs)
        assert scores[0] == pytest.approx(log_softmax(logits[:-5]), abs=tolerance)
        assert durations[0] == pytest.approx(logits[-5:], abs=tolerance)


def earlier_conversion(folder, precision):
    """What 0.2.0 made of `checkpoint`."""
    shutil.unpack_archive(Path(__file__).with_name("parakeet_0.2.0.tar.xz"), folder)
    return folder / precision


def assert_frames_are_right(engine, tolerance):
    frames = engine.encoder([tiny_models.parakeet_inputs()[0]])[0].frames
    assert frames[:, :4] == pytest.approx(np.array(REFERENCE["frames"]), abs=tolerance)


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-3), ("int8", 0.15)])
def test_a_folder_that_an_earlier_release_converted_works_unchanged(tmp_path, precision, tolerance):
    folder = earlier_conversion(tmp_path, precision)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert_frames_are_right(load(folder), tolerance)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_an_earlier_releases_cache_is_migrated_without_a_download(tmp_path, monkeypatch):
    copy = partial(shutil.copytree, earlier_conversion(tmp_path, "int8"), dirs_exist_ok=True)
    earlier = store.cached(f"{PARAKEET_REPO}-int8", copy)
    monkeypatch.delattr(store, "files_of")
    assert_frames_are_right(load("parakeet-v3"), 0.15)
    assert (earlier.exists(), store.is_present(PARAKEET_REPO, None)) == (False, True)


def test_a_later_releases_conversion_is_refused(checkpoint, tmp_path, monkeypatch):
    monkeypatch.setattr("transcriber.models.graph.FORMAT_VERSION", FORMAT_VERSION + 1)
    convert(checkpoint, tmp_path, quantized=True)
    with pytest.raises(ModelError, match="a later release converted"):
        load(tmp_path)


def test_scaled_channels_change_nothing_and_silent_neurons_are_left_out(tmp_path, monkeypatch):
    folder = tiny_models.parakeet_checkpoint(tmp_path / "measured")
    layer, rng = "encoder.layers.1", np.random.default_rng(0)
    names = "feed_forward2.linear1", "self_attn.q_proj", "self_attn.o_proj", "conv.pointwise_conv1"
    scales = {f"{layer}.{name}": rng.uniform(0.1, 10, 32) for name in names}
    monkeypatch.setattr(calibration, "TABLE", tmp_path / "calibration.npz")

    def frames(firing, weights):
        masks = {f"{layer}.feed_forward2.linear2": np.arange(64) < firing}
        calibration.Calibration(scales, masks).save(weights)
        convert(folder, target := Path(mkdtemp(dir=tmp_path)), quantized=False)
        return load(target).encoder([tiny_models.parakeet_inputs()[0]])[0].frames[:, :4]

    right, weights = pytest.approx(np.array(REFERENCE["frames"]), abs=1e-3), Checkpoint(folder)
    assert frames(64, weights) == right
    assert frames(32, weights) != right
    assert (
        frames(32, {name: 2 * tensor for name, tensor in weights.items()}) == right
    )  # a fine-tune


def test_a_clip_gets_the_same_tokens_alone_and_in_a_batch(checkpoint):
    engine, samples = load(checkpoint), tiny_models.parakeet_inputs()[0]
    clips = [samples[:9000], np.tile(samples, 11)[: 30 * 16_000], samples[:1], samples]
    together = engine.recognize(clips, [None] * 4, True)
    assert together == [engine.recognize([clip], [None], True)[0] for clip in clips]
    assert together[1].tokens[-1].start > 28


LETTERS = "abcdefghijklmnopqrstuvwxyzDСемнадΟοδό"
TEXTS = ["<unk>", ".", ",", "▁", *LETTERS, *(f"▁{letter}" for letter in "abcdtDСдΟ"), "<blank>"]


@pytest.fixture(autouse=True)
def token_table(monkeypatch, tmp_path):
    """The word "a" is common in English, and only English words begin with "t"."""

    def frequencies(words, rare=()):
        anywhere = [1e-7 if text in rare else 0.01 for text in TEXTS]
        return language_bias.Frequencies([0.01 * (text in words) for text in TEXTS], anywhere)

    monkeypatch.setattr(language_bias, "TABLE", tmp_path / "table.npz")
    others = dict.fromkeys(("de", "ru", "el"), frequencies([], ["▁t"]))
    language_bias.save_table(TEXTS, {"en": frequencies(["▁a"]), **others})


def decode(script, terms=(), language=None):
    """Each frame of `script` gives some tokens their log probabilities; "" is the blank.

    A key may be a pair, for a token that has that probability only after another.
    """
    merges = [("▁", text[1]) for text in TEXTS if text[0] == "▁" and text[1:]]
    ids = {text: index for index, text in enumerate(TEXTS)}
    tokenizer = Tokenizer(models.BPE(ids, merges, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()

    def step(_, inputs):
        scores = np.full((len(inputs["frames"]), len(TEXTS)), -30, np.float32)
        for row, frame, last in zip(scores, inputs["frames"], inputs["tokens"], strict=True):
            for key, score in script[frame].items():
                before, text = key if isinstance(key, tuple) else (TEXTS[last], key)
                if before == TEXTS[last]:
                    row[ids[text or "<blank>"]] = score
        return scores, 9 * np.eye(5)[[1] * len(scores)], inputs["states"]

    session = SimpleNamespace(get_inputs=lambda: [SimpleNamespace(shape=[1, 1])] * 3, run=step)
    config = {"blank_token_id": len(TEXTS) - 1, "durations": range(5), "max_symbols_per_step": 10}
    decoder, frames = Decoder(session, config, tokenizer, terms), [np.arange(len(script))]
    found = decoder.decode(frames, [decoder.bias.penalties(language)], True)
    (tokens,) = with_native_replies(decoder, found, frames, [language])
    if language == "el":
        tokens = with_final_sigmas(decoder, tokens, frames[0])
    return "".join(spelt([token.text for token in tokens])).strip(), decoder.ignored_terms


def sure(text):
    return [{token: 0} for token in text.split()]


def test_a_word_that_is_hard_to_hear_is_not_skipped():
    assert decode([{"▁b": 0}, {"": -0.4, "▁c": -1.1}, {"": 0, "▁d": -4}])[0] == "b c"


def test_the_beam_recovers_from_a_wrong_first_token():
    assert decode([{"▁b": -0.5, "▁c": -1}, {("▁b", "a"): -3, ("▁c", "o"): 0}])[0] == "co"


@pytest.mark.parametrize(
    ("language", "terms", "text"),
    [(None, [], "b a b"), ("en", [], "b a b"), ("de", [], "b d b"), ("de", ["a b"], "b a b")],
)
def test_a_common_english_word_gives_way_unless_it_is_a_term(language, terms, text):
    script = [{"▁b": 0}, {"▁a": 0, "▁d": -3, "": -2}, {"▁b": 0}]
    assert decode(script, terms, language)[0] == text


def test_jargon_in_another_script_stays():
    script = [*sure("▁д а"), {"▁t": -0.5, "▁д": -1}, {"o": -0.5, "а": -1}, *sure("▁д а")]
    assert decode(script, language="ru")[0] == "да to да"


@pytest.mark.parametrize(("terms", "text"), [([], "да."), (["do"], "do.")])
def test_a_short_reply_is_written_in_the_languages_script(terms, text):
    script = [{"▁d": 0, "▁д": -12}, {"o": 0, "а": -12}, {".": 0}]
    assert decode(script, terms, "ru")[0] == text


@pytest.mark.parametrize(("native", "text"), [(0, "да, да, да."), (2, "да, да, do.")])
def test_a_row_of_replies_is_too_but_not_a_term_among_native_words(native, text):
    reply = [{"▁d": 0, "▁д": -12}, {"o": 0, "а": -12}]
    first, second, third = [sure("▁д а")] * native + [reply] * (3 - native)
    assert decode([*first, {",": 0}, *second, {",": 0}, *third, {".": 0}], [], "ru")[0] == text


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        ("▁вс <unk> ▁ещ <unk> .", " всё ещё."),
        ("▁ <unk> жик ▁и ▁ <unk> лка . ▁ <unk> ж", " Ёжик и ёлка. Ёж"),
        ("▁τη <unk> ▁τάξη <unk> .", " της τάξης."),
        ("▁ <unk> Мир <unk> ▁a <unk> b <|en|>", " Мир ab"),
    ],
)
def test_the_letters_that_the_tokenizer_lacks_are_written(tokens, text):
    assert "".join(spelt(tokens.split())) == text


def test_a_final_sigma_that_the_model_half_hears_is_written():
    script = [*sure("▁Ο δ ό"), {"": 0, "<unk>": -3}, *sure("▁Ο ο"), {"": 0, "<unk>": -20}]
    assert decode(script, language="el")[0] == "Οδός Οο"


@pytest.mark.parametrize(
    ("term", "heard"),
    [("Семён", "▁С е м е н"), ("Семён", "▁С е м <unk> н"), ("Οδός", "▁Ο δ ό <unk>")],
)
def test_a_term_keeps_its_own_letters(term, heard):
    assert decode(sure(heard), [term]) == (term, [])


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
def test_a_term_replaces_only_what_sounds_like_it(script, terms, text):
    assert decode(script, terms) == (text, [])


def test_a_term_that_the_model_cannot_spell_is_reported():
    assert decode(task(2), ["東京", "Dask"]) == ("a Dask", ["東京"])
