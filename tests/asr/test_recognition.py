"""What every engine shares: slicing, word repair, retries and the choice of language."""

from itertools import pairwise

import numpy as np
import pytest
from fake_engine import Engine
from helpers import say
from hypothesis import given
from hypothesis import strategies as st
from tones import beeps, speech

from transcriber.asr import faults, recognize
from transcriber.asr.engine import Heard
from transcriber.asr.engines.whisper.alignment import warp
from transcriber.asr.speech import pack
from transcriber.asr.words import assemble, repair
from transcriber.transcript import Word, join

pytestmark = pytest.mark.usefixtures("fake_detector")
TIMES = st.floats(-5, 40)
PHRASES = (("anna", 3), 0.6, ("boris", 3), 0.6) * 4


def run(hear_one, *parts, language=None):
    engine = Engine()
    engine.hear_one = lambda clip, asked: hear_one(Engine().hear_one(clip, asked), asked)
    return recognize(engine, [speech(*parts)], language)[0]


@pytest.mark.parametrize(
    ("pieces", "words"),
    [
        (" Кто|-то| 3|.5|%", " Кто-то| 3.5%"),
        (" «|Да|»|,| —| нет| ?", " «Да»,| — нет ?"),
        ("你|好|。|再", "你|好。|再"),
        ("h|i| |y|o| ", " hi| yo"),
        (" ...", ""),
    ],
)
def test_pieces_become_words(pieces, words):
    found = assemble(Word(text, 0, 1) for text in pieces.split("|"))
    assert "|".join(word.text for word in found) == words


@given(st.lists(st.tuples(st.text(" aЯ你.«-", max_size=3), TIMES, TIMES), max_size=40))
def test_repair_gives_ordered_words_and_loses_no_text(pieces):
    pieces = [Word(" first", 0, 0), *(Word(*piece) for piece in pieces)]
    words = repair(assemble(pieces), 1, 30)
    assert join(words).replace(" ", "") == join(pieces).replace(" ", "")
    assert all(1 <= word.start < word.end <= 30 + 1e-9 for word in words)
    assert all(a.end <= b.start for a, b in pairwise(words))


@given(st.lists(st.tuples(st.floats(0, 20), st.floats(0.1, 10)), max_size=30))
def test_clips_hold_all_the_speech_once_and_fit_the_window(lengths):
    edges = np.cumsum(lengths).reshape(-1, 2).tolist()
    clips = pack(np.empty(16_000 * 1000, np.float16), [tuple(pair) for pair in edges], 30)
    assert [list(s.speech) for clip in clips for s in clip.stretches] == edges
    assert all(clip.seconds <= 30 + 1e-6 for clip in clips)


def test_warping_follows_the_ridge():
    gains = np.full((3, 12), -1.0)
    gains[0, :4] = gains[1, 4:5] = gains[2, 5:] = 1
    assert warp(gains) == [0, 4, 5]


def test_very_quiet_speech_is_found():
    assert len(recognize(Engine(), [speech(("anna", 4)) / 300])[0].words) == 4


def test_a_dropped_ending_is_heard_again():
    result = run(lambda heard, _: Heard(heard.pieces[:7], "en"), *PHRASES)
    assert [w.start for w in result.words] == pytest.approx(
        [b[1] for b in beeps(speech(*PHRASES))], abs=0.05
    )
    assert result.warnings == []


def looping(heard):
    end = heard.pieces[-1].end
    return Heard(heard.pieces + [Word(" thank", end, end), Word(" you", end, end)] * 30, "en")


def test_a_loop_is_heard_again():
    result = run(lambda heard, _: looping(heard) if len(heard.pieces) > 12 else heard, *PHRASES)
    assert (len(result.words), result.warnings) == (24, [])


def test_a_loop_that_stays_is_cut_and_reported():
    result = run(lambda heard, _: looping(heard), ("anna", 4))
    assert join(result.words) == "anna anna anna anna thank you"
    assert [(w.text, round(w.span[1])) for w in result.warnings] == [("Text may be looping", 2)]


def test_a_vocabulary_that_causes_loops_is_dropped_for_the_retry():
    class Misled(Engine):
        def hear(self, clips, languages, biased):
            return [looping(h) if biased else h for h in super().hear(clips, languages, biased)]

    (result,) = recognize(Misled(), [speech(*PHRASES)])
    assert (len(result.words), result.warnings) == (24, [])


def test_real_repetition_is_kept():
    assert faults.loops(say("no, no, no, no, no. I said no", pace=0.2)) == []
    chant = say("go team " * 20, pace=0.3)
    assert faults.without_echoes(chant) == chant


def test_what_the_engine_takes_for_music_is_not_written():
    assert run(lambda heard, _: Heard(heard.pieces, not_speech=True), ("anna", 2)).words == []


def polyglot(boris_odds, boris_is_russian):
    """Boris sounds Russian. Each word comes back as the language that it was decoded in."""

    def hear(heard, asked):
        share = np.mean([word.text == " boris" for word in heard.pieces])
        odds = {"en": 0.99 * (share < 1), "ru": boris_odds * (share > 0)}
        language = asked or ("ru" if share > 0.5 else "en")
        truth = "ru" if share > 0.5 and boris_is_russian else "en"
        pieces = [Word(f" {language}{i}", w.start, w.end) for i, w in enumerate(heard.pieces)]
        return Heard(pieces, language, {} if asked else odds, score=-float(language != truth))

    return hear


def test_a_change_of_language_inside_a_clip_is_followed():
    result = run(polyglot(0.99, True), ("anna", 12), 0.6, ("boris", 8), 0.6, ("anna", 6))
    assert [word.text[1:3] for word in result.words] == ["en"] * 12 + ["ru"] * 8 + ["en"] * 6


@pytest.mark.parametrize("engine", [polyglot(0.6, True), polyglot(0.99, False)])
def test_neither_a_doubtful_clip_nor_an_accent_flips_the_language(engine):
    assert run(engine, ("anna", 20), 20, ("boris", 8)).languages == {"en": 28}


def test_a_given_language_is_kept():
    assert run(polyglot(0.99, True), *PHRASES, language="en").languages == {"en": 24}
