"""The list, the search, playback, minutes and exports, in Chromium and Firefox."""

from dataclasses import replace
from datetime import datetime

import pytest
import soundfile
from browsers import LONG, film
from helpers import encode, say, transcript, wait_for
from tones import RATE, speech

pytestmark = pytest.mark.browser


def test_a_hit_shows_date_speaker_and_time_and_plays_there(server, talk, tab_at):
    server.add(replace(talk, date=datetime(2020, 1, 2, 3, 4))).edit(
        "[00:26]", "## Вопросы\n\n[00:26]"
    )
    tab = tab_at(server.add(LONG, "b.wav").start().address)
    tab.expect_texts("#meetings .name", "b.wav", "a.wav")
    tab.type("вопросами")
    tab.expect_texts("#hits mark", "вопрос", "Вопросы")
    tab.expect_texts(
        "#hits li:first-child .where *", "a.wav", "2020-01-02 03:04", "Speaker 3", "00:10"
    )
    tab.js("void (player.onseeking = () => player.began ??= player.currentTime)")
    tab.press("Enter", "Enter")
    tab.expect_marked("chosen", "вопрос")
    tab.expect_marked("now", "коллеги.")
    assert tab.js("player.began") == 10
    tab.click("All meetings")
    tab.expect_texts("#hits mark", "вопрос", "Вопросы")


def test_a_recording_is_transcribed_and_another_timed_with_progress(server, project, tab_at):
    project.record("a.wav")
    project.transcribe("recordings")
    project.record("b.wav")
    tab = tab_at(server.start().address)
    project.gate.touch()
    tab.click("", "#diarize")
    tab.click("Transcribe")
    tab.expect_texts("#meetings progress", "")
    project.gate.unlink()
    tab.expect_in("#meetings", "2 speakers")
    tab.click("a.wav")
    project.gate.touch()
    tab.click("Time the words")
    tab.expect_texts("#timing progress", "")
    project.gate.unlink()
    tab.expect_texts("#timing")
    tab.press("j", *["ArrowRight"] * 6)
    tab.expect("Math.abs(player.currentTime - 4) < 0.05")


def test_a_format_that_browsers_lack_is_played(show, server):
    encode(server.folder / "a.wma", "wmav2", speech(299.5))  # it is sent in several parts
    tab = show(
        transcript(("A", say("First", 1)), ("B", say("The last", 295)), duration=300), "a.wma"
    )
    tab.click("04:55")
    tab.expect_marked("now", "last")
    tab.click("00:01")
    tab.js("player.currentTime = 128, player.playbackRate = 4")
    tab.expect("player.currentTime > 133")
    tab.expect_texts("#messages p")


def test_a_recording_of_another_length_is_said(show, server, talk):
    server.add(talk)
    soundfile.write(server.folder / "a.wav", speech(9.5), RATE)
    server.start()
    show().expect_in("#messages", "lasts 00:10, but the transcript is of one that lasts 00:30")


def test_a_narrow_window_has_help_hints_and_the_spoken_word_under_a_video(show, server):
    film(server.folder / "a.webm", 30)
    tab = show(LONG, "a.webm")
    tab.resize(500, 560)
    tab.expect_texts("video", "")
    tab.expect_in("footer p", "play")
    tab.click("Help")
    tab.expect_in("#help", "Correcting")
    tab.press("Escape")
    for _ in range(8):
        tab.press("j")
        tab.expect_on_screen("now")
    tab.expect("document.querySelector('footer').getBoundingClientRect().bottom <= innerHeight")
    tab.expect("document.documentElement.scrollWidth <= innerWidth")


def test_minutes_are_shown_and_play_their_place(show, server, talk):
    tab = show(talk)
    minutes = "## Decisions\n\n- Start now.\n  > [00:26] Speaker 1: “Thank you”\n"
    (server.folder / "a-minutes.md").write_text(minutes, "utf-8")
    tab.click("Start now.")
    tab.expect_marked("now", "all.")


def test_an_export_has_the_latest_edit(show, browser):
    tab = show(transcript(("A", say("Um, hello there.", 1))))
    tab.press("j", "ArrowRight", "Enter")
    tab.type("hi")
    tab.press("Escape", "x")
    tab.click("", "#clean")
    tab.click("Plain text")
    path = browser.downloads / "a-transcript.txt"
    wait_for(lambda: tab.js("true") and path.exists() and path.stat().st_size)
    assert path.read_text("utf-8").endswith("A: Hi there.\n")
