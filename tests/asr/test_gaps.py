"""Speech that the detector misses."""

import numpy as np
import pytest
from fake_engine import Engine
from tones import RATE, beeps, speech

from transcriber.asr.clips import detected_speech
from transcriber.asr.engines.base import EngineResult
from transcriber.asr.gaps import with_missed_speech
from transcriber.transcript import Word

pytestmark = pytest.mark.usefixtures("fake_detector")


def voices(samples, parakeet=None):
    (clip,) = with_missed_speech([detected_speech(np.float16(samples), 1)], parakeet)
    return [voice for voice, _, _ in beeps(clip.samples())] if clip.stretches else []


def between_loud_speech(middle):
    loud = speech(("anna", 3))
    return np.concatenate([loud, middle, loud])


class Reader(Engine):
    """Reads a number of different words in any clip."""

    def __init__(self, words, log_probability):
        self.tokens = [Word(f" word{n}", n / 9, n / 9, log_probability) for n in range(words)]

    def recognize_one(self, clip, language):
        return EngineResult(self.tokens)


@pytest.mark.parametrize("decibels", [20, 45])
def test_a_quiet_voice_is_found_and_raised(decibels):
    quiet = speech(("boris", 3)) * 10 ** (-decibels / 20)
    assert voices(between_loud_speech(quiet)) == ["anna"] * 3 + ["boris"] * 3 + ["anna"] * 3


def test_a_dc_offset_hides_nothing():
    assert voices(speech(("anna", 3)) / 10 + 0.3) == ["anna"] * 3


@pytest.mark.parametrize(
    ("reader", "found"),
    [(Reader(4, -0.3), 3), (Reader(2, -0.3), 0), (Reader(4, -3), 0), (None, 0)],
    ids=["a sentence", "a word or two", "unsure", "no judge"],
)
def test_a_sound_that_the_detector_never_hears_needs_to_read_as_a_sentence(
    monkeypatch, reader, found
):
    monkeypatch.setattr("faster_whisper.vad.get_vad_model", lambda: lambda x: 0 * x[::512])
    assert len(voices(speech(("boris", 3)), reader)) == found


def test_steady_noise_is_not_even_tried():
    noise = np.random.default_rng(0).normal(0, 1e-4, 20 * RATE)
    samples = between_loud_speech(np.zeros(16 * RATE)) + noise
    (clip,) = with_missed_speech([detected_speech(samples, 1)], Reader(4, 0))
    assert clip.speech_seconds < 4
