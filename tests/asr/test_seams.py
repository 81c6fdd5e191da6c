"""A cut between clips leaves no trace."""

import numpy as np
import pytest
from fake_engine import Engine
from tones import RATE, beeps, speech

from transcriber.asr import Recognizer
from transcriber.asr.clips import detected_speech, whole_clip
from transcriber.asr.engines.base import EngineResult
from transcriber.asr.engines.registry import Model
from transcriber.asr.results import ClipResult
from transcriber.asr.scripts import in_one_script
from transcriber.asr.seams import mend_seams
from transcriber.sentences import ends_sentence
from transcriber.settings import keyword_settings
from transcriber.transcript import Word, join

SILENCE = np.zeros(20 * RATE, np.float16)


def timed(text, start, score=0.0):
    return [
        Word(f" {w}", start + n / 2, start + (n + 1) / 2, score) for n, w in enumerate(text.split())
    ]


class Reader(Engine):
    def __init__(self, text):
        self.text, self.calls = text, 0

    def recognize_one(self, clip, language):
        self.calls += 1
        return EngineResult(timed(self.text, 0), language)


def result(text, start, engine, language, score=0.0):
    words = timed(text, start, score)
    clip = whole_clip(SILENCE, [(start, words[-1].end)])
    return ClipResult(clip, words, language, engine, EngineResult(words))


def mended(left, right, bridge=None, pause=0.4, score=-1.0, language="en"):
    """The text, and how many clips were read again."""
    engine = Reader(bridge or "")
    first = result(left, 1, engine, language, score)
    second = result(right, first.words[-1].end + pause, engine, language, score)
    (results,) = mend_seams([[first, second]], engine if bridge else None)
    return join(word for one in results for word in one.words), engine.calls


@pytest.mark.parametrize(
    ("left", "right", "bridge", "pause", "text"),
    [
        ("tut mir leid.", "Dass wir", "Mir leid, dass", 0.4, "tut mir leid, dass wir"),
        ("the state of.", "Florida. It", "State of Florida.", 0.4, "the state of Florida. It"),
        ("we are.", "Here now", "We are here.", 0.4, "we are here now"),
        ("so it ends", "Then we", "It ends. Then", 0.4, "so it ends. Then we"),
        ("für mich. Ich.", "Ich wollte es", "Mich. Ich wollte", 0, "für mich. Ich wollte es"),
        ("we want.", "Go home", "We want to go", 0, "we want to go home"),
        ("it ends.", "Then we", "Something else", 0.4, "it ends. Then we"),
    ],
    ids=["comma", "name", "capital", "missing stop", "twice", "lost", "no agreement"],
)
def test_a_doubtful_seam_is_read_again(left, right, bridge, pause, text):
    assert mended(left, right, bridge, pause) == (text, 1)


def test_a_sure_sentence_end_costs_no_reading():
    assert mended("it ends.", "Then we", "it ends then", score=0) == ("it ends. Then we", 0)


@pytest.mark.parametrize(
    ("left", "right", "pause", "language", "text"),
    [
        ("it is hard.", "for us", 0.4, "en", "it is hard for us"),
        ("fruit, e.g.", "apples", 3, "en", "fruit, e.g. apples"),
        ("завтра, т.е.", "в среду", 0.4, "ru", "завтра, т.е. в среду"),
        ("am 3.", "und am 4.", 0.4, "de", "am 3. und am 4."),
        ("so...", "it is", 0.4, "en", "so... it is"),
        ("Geldi mi?", "iyi", 0.4, "tr", "Geldi mi? İyi"),
        ("Is it?", "iOS is", 0.4, "en", "Is it? iOS is"),
        ("Да-да,", "как мне", 3, "ru", "Да-да. Как мне"),
    ],
)
def test_the_mark_and_the_next_letter_agree(left, right, pause, language, text):
    assert mended(left, right, None, pause, language=language)[0] == text


@pytest.mark.parametrize("text", ["e.g.", "т.е.", "z.B.", "Mr."])
def test_an_abbreviation_ends_no_sentence(text):
    assert not ends_sentence(Word(text, 0, 1), Word(" Apples", 1, 2))


def test_a_sentence_longer_than_a_clip_comes_out_whole(monkeypatch, fake_detector):
    class Parakeet(Engine):
        clip_seconds = 6

        def recognize_one(self, clip, language):
            first, *rest = [Word(f" {v}", start, end, -0.5) for v, start, end in beeps(clip)]
            capital = Word(first.text.title(), first.start, first.end, -0.5)
            return EngineResult([capital, *rest, Word(".", 0, 0, -0.5)], language)

    monkeypatch.setattr(Model, "load", lambda model: Parakeet())
    recognizer = Recognizer(keyword_settings({"device": "cpu", "language": "en"}))
    samples = speech(("anna", 7), ("boris", 1), 0.3, ("clara", 1), ("anna", 7))
    ((found,),) = recognizer.recognize([[detected_speech(samples, 1)]])
    assert join(found.words) == f"Anna {'anna ' * 6}boris clara {'anna ' * 6}anna."


@pytest.mark.parametrize(
    ("language", "asked", "text"),
    [("zh", None, "头发 这里"), ("zh", "zh-TW", "頭髮 這裡"), ("ja", None, "頭髮 这里")],
)
def test_chinese_is_written_in_one_script(language, asked, text):
    one = result("頭髮 这里", 0, None, language)
    assert in_one_script(one, asked).text == text
