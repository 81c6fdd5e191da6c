"""The page that is a file of its own, in Chromium and Firefox."""

from dataclasses import replace

import pytest
import soundfile
from browsers import LONG
from helpers import say, transcript
from tones import RATE, speech

from transcriber.render.markdown import Note, SavedTranscript

pytestmark = pytest.mark.browser
MARKUP = "</script><img src=x onerror=\"document.title='hacked'\"><!-- {{ x }}"


def test_text_and_notes_are_shown_as_text_and_cannot_be_edited(show):
    talk = SavedTranscript(**vars(transcript((MARKUP, say(MARKUP, 1)), duration=30)), title="a")
    tab = show(replace(talk, notes={0: [Note("heading", MARKUP)], 1: [Note("item", "End")]}))
    tab.expect_texts("#turns :is(h2, .label, p)", MARKUP, MARKUP, MARKUP, "End")
    assert tab.js("[document.title, document.querySelector('[contenteditable]')]") == ["a", None]


def test_a_time_plays_and_keys_work_after_a_click_on_a_control(show, talk):
    tab = show(talk)
    tab.click("00:26")
    tab.expect_marked("now", "all.")
    tab.js("player.pause(), player.loop = true")
    for control in ("#play", "#timeline", "#faster", ".stamp"):
        tab.click("", control)
        paused = tab.js("player.paused")
        tab.press("Space")
        assert tab.js("player.paused") != paused
    tab.press(".", ".", ",")
    assert tab.js("player.playbackRate") == 1.5


def test_find_ignores_case_punctuation_and_accents(show, talk):
    tab = show(talk)
    for query, found in {"yeah prob": "Yeah, prob", "IT'S": "it’s", "еще один": "Ещё один"}.items():
        tab.press("Control+f")
        tab.type(f"{query}\n")
        tab.expect_marked("match", found)
        tab.expect_texts("#found", "1 of 1")


def test_find_goes_on_and_back_during_playback(show):
    tab = show(transcript(("A", say("a word, a word, a word", 1, 4)), duration=30))
    tab.press("Space", "/")
    tab.type("or")
    for step, count in [("Next", 1), ("Next", 2), ("Next", 3), ("Previous", 2)]:
        tab.click(step)
        tab.expect_texts("#found", f"{count} of 3")
        tab.expect_marked("now", "word" + "," * (count < 3))  # playback has taken over
    tab.press("/", "Enter")
    tab.expect_texts("#found", "3 of 3")


def test_playback_scrolls_until_the_reader_does(show):
    tab = show(LONG)
    tab.press("Space")
    tab.js("player.currentTime = 12, player.loop = true")
    tab.expect("turns.scrollTop > 500")
    tab.press("Home")
    tab.expect_texts("#follow", "Follow the speech")
    tab.press("f")
    tab.expect_on_screen("now")


def test_a_moved_recording_can_be_chosen_and_another_length_is_said(show, talk, tmp_path):
    tab = show(talk)
    moved = (tmp_path / "a #1?.wav").rename(tmp_path / "moved.wav")
    soundfile.write(tmp_path / "other.wav", speech(9.5), RATE)
    tab.reload()
    tab.expect_in("#messages", "cannot be played")
    tab.choose_file("#recording", tmp_path / "other.wav")
    tab.expect_in("#messages", "lasts 00:10, but the transcript is of one that lasts 00:30")
    tab.choose_file("#recording", moved)
    tab.expect_texts("#messages p, video")
    tab.click("00:26")
    tab.expect_marked("now", "all.")
