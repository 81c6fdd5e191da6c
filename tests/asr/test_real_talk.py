"""The default models write each number once, in one language, and invent nothing."""

import re
import shutil

import numpy as np
import pytest
import soundfile
import spoken
from tones import RATE

from transcriber import Transcriber, load_audio

pytestmark = pytest.mark.models
needs_espeak = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")


@pytest.fixture(scope="module")
def auto():
    return Transcriber()


@needs_espeak
def test_fifty_numbers_are_each_written_once(auto, tmp_path):
    """The model may write a number in words, or mishear the synthetic voice."""
    exact = 0
    for language, digits, audio in spoken.numbers(tmp_path, 50):
        transcript = auto.transcribe(audio, language=language)
        written = "".join(filter(str.isdigit, transcript.text))
        # One more digit is a mishearing only inside the number; at either end it is a repeat.
        most = len(digits) + (digits not in written)
        assert len(written) <= most, transcript.text
        if written == digits:
            exact += 1
            assert not transcript.warnings
            assert not re.search(r"hundred|ty-|hundert|сот\b|дцать", transcript.text)
    assert exact >= 33


def test_forty_recordings_of_accented_english_stay_english(auto, corpus):
    assert [auto.transcribe(audio).languages for audio in spoken.accented(corpus)] == [["en"]] * 40


def test_forty_recordings_of_other_languages_are_named(auto, corpus):
    names = spoken.LANGUAGES.split()
    cases = [(name, 6) for name in names] + [
        (name, 8) for name in ("ru", "de", "tr", "ja", "zh-CN")
    ]
    found = [auto.transcribe(spoken.sentences(corpus, name, at, at + 2)[0]) for name, at in cases]
    assert len(cases) == 40
    assert [one.languages for one in found] == [[name[:2]] for name, _ in cases]
    assert not re.search("[這個為們來說]", "".join(t.text for t in found if t.languages == ["zh"]))


@pytest.mark.parametrize(("name", "line"), [("tr", 4), ("pl", 2), ("ja", 6), ("it", 1)])
def test_a_foreign_sentence_is_written_in_its_language_or_has_a_warning(auto, corpus, name, line):
    parts = [("ru", 0, 2), (name, line, line + 1), ("ru", 5, 7)]
    audio = [np.pad(spoken.sentences(corpus, *part)[0], (0, RATE // 2)) for part in parts]
    transcript = auto.transcribe(np.concatenate(audio))
    longest = max(re.findall(r"\w+", spoken.sentences(corpus, *parts[1])[1]), key=len)
    assert name in transcript.languages or longest in transcript.text or transcript.warnings


def test_greek_has_its_final_sigma(auto, corpus):
    audio, truth = spoken.sentences(corpus, "el", 16, 36)
    assert auto.transcribe(audio).text.count("ς") == pytest.approx(truth.count("ς"), rel=0.4)


def test_replies_on_a_callers_channel_are_in_the_calls_script(auto, corpus, tmp_path):
    call = load_audio(corpus / "talk" / "en_booking_call.opus")
    milliseconds = (  # of each "um", "uh", "okay" and "yes" in its first minute
        "7968-8068 13888-14016 19936-20256 27392-27520 28544-28644 30784-30960 "
        "31040-31200 36288-36480 45536-45808 54112-54432 54742-54902 55456-55712"
    )
    spans = ([int(end) * RATE // 1000 for end in one.split("-")] for one in milliseconds.split())
    replies = [call[start:end] for start, end in spans]
    channels = [
        spoken.sentences(corpus, "ru", 0, 8)[0],
        np.concatenate([np.pad(reply, (3 * RATE, 0)) for reply in replies]),
    ]
    length = max(map(len, channels))
    stereo = np.stack([np.pad(one, (0, length - len(one))) for one in channels], 1)
    soundfile.write(tmp_path / "call.wav", stereo, RATE)
    transcript = auto.transcribe(tmp_path / "call.wav")
    assert any(len(turn.words) == 1 for turn in transcript.turns)
    assert (transcript.languages, re.findall("[A-Za-z]+", transcript.text)) == (["ru"], [])
