"""What every engine shares: slicing, word repair, retries and the choice of language."""

from itertools import pairwise

import numpy as np
import pytest
from fake_engine import Engine
from helpers import say
from hypothesis import given
from hypothesis import strategies as st
from tones import beeps, speech

from transcriber.asr import checks, recognition
from transcriber.asr.clips import whole_clip
from transcriber.asr.cuts import cut
from transcriber.asr.detection import find_speech
from transcriber.asr.engines.base import EngineResult
from transcriber.asr.results import run_engine
from transcriber.asr.retries import PARAKEET_RETRIES
from transcriber.asr.words import assemble, repair
from transcriber.transcript import Word, join

pytestmark = pytest.mark.usefixtures("fake_detector")
TIMES = st.floats(-5, 40)
PHRASES = (("anna", 3), 0.6, ("boris", 3), 0.6) * 4


def recognize(engine, samples, language=None):
    whole = whole_clip(samples, find_speech(samples, 1))
    results = recognition.recognize(engine, [recognition.Speech([whole], language)])
    return recognition.collect(results, {engine: ""})


def run(recognize_one, *parts, language=None):
    engine = Engine()
    engine.recognize_one = lambda clip, asked: recognize_one(
        Engine().recognize_one(clip, asked), asked
    )
    return recognize(engine, speech(*parts), language)


@pytest.mark.parametrize(
    ("tokens", "words"),
    [
        (" Кто|-то| 3|.5|%", " Кто-то| 3.5%"),
        (" «|Да|»|,| —| нет| ?", " «Да»,| — нет ?"),
        ("你|好|。|再", "你|好。|再"),
        ("h|i| |y|o| ", " hi| yo"),
        (" ...", ""),
    ],
)
def test_tokens_become_words(tokens, words):
    found = assemble(Word(text, 0, 1) for text in tokens.split("|"))
    assert "|".join(word.text for word in found) == words


@given(st.lists(st.tuples(st.text(" aЯ你.«-", max_size=3), TIMES, TIMES), max_size=40))
def test_repair_gives_ordered_words_and_loses_no_text(tokens):
    tokens = [Word(" first", 0, 0), *(Word(*piece) for piece in tokens)]
    words = repair(assemble(tokens), 1, 30)
    assert join(words).replace(" ", "") == join(tokens).replace(" ", "")
    assert all(1 <= word.start < word.end <= 30 + 1e-9 for word in words)
    assert all(a.end <= b.start for a, b in pairwise(words))


@given(st.lists(st.tuples(st.floats(0, 20), st.floats(0.1, 10)), max_size=30))
def test_clips_hold_all_the_speech_once_and_fit_the_window(lengths):
    edges = np.cumsum(lengths).reshape(-1, 2).tolist()
    clips = cut(whole_clip(np.zeros(16_000 * 1000, np.float16), [*map(tuple, edges)]), 30, False)
    assert [list(s.speech) for clip in clips for s in clip.stretches] == edges
    assert all(clip.seconds <= 30 + 1e-6 for clip in clips)


def clips_of(*parts, seconds=16, by_voice=True):
    samples = speech(*parts)
    clips = cut(whole_clip(samples, find_speech(samples, 1)), seconds, by_voice)
    return ["".join(voice[0] for voice, _, _ in beeps(clip.samples())) for clip in clips]


def test_clips_are_cut_where_the_voice_changes():
    parts = ("anna", 4), 0.7, ("anna", 5), 0.3, ("mumble", 5), 0.7, ("mumble", 4)
    assert clips_of(*parts) == ["a" * 9, "m" * 9]
    assert clips_of(*parts, by_voice=False) == ["a" * 9 + "m" * 9]


def test_one_voice_is_cut_at_its_longest_pause():
    parts = ("anna", 9), 0.2, ("anna", 3), 0.8, ("anna", 7), 0.2, ("anna", 7)
    assert clips_of(*parts, seconds=11) == ["a" * 12, "a" * 14]


@pytest.mark.parametrize("number", [" $2,345,678", " 4539-1488-0343-6467"])
def test_a_number_covers_its_pauses_and_its_spoken_tail(number):
    calls = []

    def hear(result, _):
        first, *_, last = result.tokens
        calls.append(result)
        return EngineResult([Word(number, first.start, last.end - 1)], "en")

    result = run(hear, ("anna", 5), 0.6, ("anna", 5), 0.6, ("anna", 5), language="en")
    assert (join(result.words), result.warnings, len(calls)) == (number.strip(), [], 1)
    assert result.words[0].start < 1


@pytest.mark.parametrize(("score", "text"), [(-0.3, "Wow. So"), (0, "Wow. I like them a lot. So")])
def test_an_unsure_sentence_without_time_of_its_own_is_not_written(score, text):
    def hear(result, _):
        start, end = result.tokens[0].start, result.tokens[-1].end
        burst = [
            Word(f" {word}", start + 0.6 + n / 25, start + 0.64 + n / 25, score)
            for n, word in enumerate(["I", "like", "them", "a", "lot."])
        ]
        return EngineResult(
            [Word(" Wow.", start, start + 0.6), *burst, Word(" So", start + 0.8, end)]
        )

    assert join(run(hear, ("anna", 3)).words) == text


def test_very_quiet_speech_is_found():
    assert len(recognize(Engine(), speech(("anna", 4)) / 300).words) == 4


@pytest.mark.parametrize("most", [6, 7, 8, 9])
def test_a_dropped_ending_is_retried(most):
    result = run(lambda result, _: EngineResult(result.tokens[:most], "en"), *PHRASES)
    assert [w.start for w in result.words] == pytest.approx(
        [b[1] for b in beeps(speech(*PHRASES))], abs=0.05 + 1e-9
    )
    assert result.warnings == []


def looping(result):
    end = result.tokens[-1].end
    return EngineResult(
        result.tokens + [Word(" thank", end, end), Word(" you", end, end)] * 30, "en"
    )


def test_a_loop_is_retried():
    result = run(lambda result, _: looping(result) if len(result.tokens) > 12 else result, *PHRASES)
    assert (len(result.words), result.warnings) == (24, [])


def test_a_loop_that_stays_is_cut_and_reported():
    result = run(lambda result, _: looping(result), ("anna", 4))
    assert join(result.words) == "anna anna anna anna thank you"
    assert [(w.text, round(w.span[1])) for w in result.warnings] == [("Text may be looping", 2)]


def test_a_vocabulary_that_causes_loops_is_dropped_for_the_retry():
    class Misled(Engine):
        def recognize(self, clips, languages, use_vocabulary):
            return [
                looping(h) if use_vocabulary else h
                for h in super().recognize(clips, languages, use_vocabulary)
            ]

    result = recognize(Misled(), speech(*PHRASES))
    assert (len(result.words), result.warnings) == (24, [])


def test_a_word_that_loops_inside_itself_is_not_written():
    assert run(lambda *_: EngineResult([Word(" ස්" + "ව" * 25, 0, 1)]), ("anna", 2)).words == []


def test_real_repetition_is_kept():
    assert checks.loops(say("no, no, no, no, no. I said no", pace=0.2)) == []
    chant = say("go team " * 20, pace=0.3)
    assert checks.without_repeats(chant) == chant


def test_what_the_engine_takes_for_music_is_not_written():
    assert (
        run(lambda result, _: EngineResult(result.tokens, not_speech=True), ("anna", 2)).words == []
    )


@pytest.mark.parametrize(
    ("probability", "score", "words"), [(0.3, -2, 0), (0.9, -2, 6), (0.3, -0.5, 6)]
)
def test_unlikely_text_in_a_guessed_language_gives_a_warning_and_no_words(
    probability, score, words
):
    def guess(result, asked):
        tokens = [Word(w.text, w.start, w.end, score) for w in result.tokens]
        return EngineResult(tokens, "zh", {} if asked else {"zh": probability})

    result = run(guess, ("anna", 3), 0.5, ("anna", 3))
    assert (len(result.words), bool(result.warnings)) == (words, not words)


def test_short_phrases_without_words_add_up_to_a_warning():
    samples, engine = speech(("mumble", 6)), Engine()
    clips = cut(whole_clip(samples, [(0.5, 2), (2, 3.5)]), 2, False)
    found = recognition.collect(run_engine(engine, [(clip, "en") for clip in clips]), {})
    assert (len(clips), [w.kind for w in found.warnings]) == (2, ["missing_text"])


def polyglot(boris_probabilities, boris_is_russian):
    """Boris sounds Russian. Each word comes back as the language that it was decoded in."""

    def hear(result, asked):
        share = np.mean([word.text == " boris" for word in result.tokens])
        probabilities = {"en": 0.99 * (share < 1), "ru": boris_probabilities * (share > 0)}
        language = asked or ("ru" if share > 0.5 else "en")
        truth = "ru" if share > 0.5 and boris_is_russian else "en"
        score = -float(language != truth)
        tokens = [
            Word(f" {language}{i}", w.start, w.end, score) for i, w in enumerate(result.tokens)
        ]
        return EngineResult(tokens, language, {} if asked else probabilities)

    return hear


def test_a_change_of_language_inside_a_clip_is_followed():
    result = run(polyglot(0.99, True), ("anna", 12), 0.6, ("boris", 8), 0.6, ("anna", 6))
    assert [word.text[1:3] for word in result.words] == ["en"] * 12 + ["ru"] * 8 + ["en"] * 6


@pytest.mark.parametrize("engine", [polyglot(0.6, True), polyglot(0.99, False)])
def test_neither_a_doubtful_clip_nor_an_accent_flips_the_language(engine):
    assert run(engine, ("anna", 20), 20, ("boris", 8)).languages == {"en": 28}


def test_a_given_language_is_kept():
    assert run(polyglot(0.99, True), *PHRASES, language="en").languages == {"en": 24}


def test_long_unbroken_speech_that_drifts_is_read_again_in_halves():
    def read(clip, language):
        text, score = (" drift", -3) if len(clip) > 5 * 16_000 else (" right", -0.1)
        return EngineResult([Word(text, a, b, score) for _, a, b in beeps(clip)], language)

    engine, samples = Engine(), speech(("anna", 14))
    engine.recognize_one = read
    whole = whole_clip(samples, [(0, len(samples) / 16_000)])
    (first,) = run_engine(engine, [(whole, "de")])
    (phrases,) = PARAKEET_RETRIES.run(engine, [[first]])
    assert first.text.split() == ["drift"] * 14
    assert [word.text for phrase in phrases for word in phrase.words] == [" right"] * 14
