"""Playback, search and scrolling, in headless Chromium."""

from dataclasses import replace

import av
import numpy as np
import pytest
from helpers import say, transcript
from playwright.sync_api import expect

pytestmark = pytest.mark.browser
LONG = transcript(*[(f"S{i % 2}", say(f"Turn n{i}x", i / 2, 0.2)) for i in range(60)], duration=30)


def test_a_click_on_a_time_plays_and_the_words_follow(show, talk):
    review = show(talk)
    review.click("00:26")
    review.expect_marked("now", "all.")


@pytest.mark.parametrize("control", ["#play", "#timeline", "#faster", "#save", "main .stamp"])
def test_keys_work_after_a_click_on_a_control(show, talk, control):
    review = show(talk)
    review.page.evaluate("player.loop = true")
    review.page.locator(control).first.click()
    paused = review.page.evaluate("player.paused")
    review.press("Space")
    assert review.page.evaluate("player.paused") != paused
    review.press("/")
    expect(review.page.get_by_label("Search")).to_be_focused()


def test_speed(show, talk):
    review = show(talk)
    review.press(".", ".", ".")
    review.click("Slower")
    assert review.page.evaluate("player.playbackRate") == 1.5


@pytest.mark.parametrize(
    ("query", "found"),
    [("yeah probably", "Yeah, probably"), ("IT'S", "it’s"), ("еще один", "Ещё один")],
)
def test_search_ignores_case_punctuation_and_accents(show, talk, query, found):
    review = show(talk)
    review.press("/")
    review.type(f"{query}\n")
    review.expect_marked("match", found)
    expect(review.page.locator("#found")).to_have_text("1 of 1")


def test_matches_and_focus_are_never_hidden_in_a_narrow_window(show):
    review = show(LONG)
    review.page.set_viewport_size({"width": 400, "height": 600})
    uncovered = """(() => {
        const text = document.querySelectorAll("main .text")[value];
        const { x, y, height } = text.getBoundingClientRect();
        return document.elementFromPoint(x + 5, y + height / 2) === text;
    })()"""
    for turn in (55, 20):
        review.page.get_by_label("Search").fill(f"n{turn}x")
        review.press("Enter")
        review.wait(uncovered, turn)
    review.press("Escape", "Enter", *["Shift+Tab"] * 8)
    expect(review.texts.nth(12)).to_be_focused()
    review.wait(uncovered, 12)
    assert review.page.evaluate("document.documentElement.scrollWidth") == 400


def test_playback_scrolls_until_the_reader_does(show):
    review = show(LONG)
    review.page.evaluate("player.loop = true")
    review.press("Space")
    review.page.evaluate("player.currentTime = 12")
    review.wait("turns.scrollTop > 500")
    review.page.mouse.move(700, 400)
    review.page.mouse.wheel(0, -20)
    expect(review.page.get_by_text("Follow the speech")).to_be_visible()
    review.page.evaluate("player.currentTime = 29.8; player.loop = false")
    review.wait("player.ended")
    expect(review.texts.last).not_to_be_in_viewport()


def test_a_moved_recording_can_be_chosen(show, talk, tmp_path):
    review = show(talk)
    review.wait("player.readyState > 0")
    moved = (tmp_path / "a #1?.wav").rename(tmp_path / "moved.wav")
    review.page.reload()
    with review.page.expect_file_chooser() as chooser:
        review.click("Choose the recording")
    chooser.value.set_files(moved)
    expect(review.page.get_by_role("alert")).to_be_hidden()
    review.click("00:26")
    review.expect_marked("now", "all.")


def test_only_a_video_has_a_picture(show, talk, tmp_path):
    review = show(talk)
    review.wait("player.readyState > 0")
    expect(review.page.locator("video")).to_be_hidden()
    with av.open(str(tmp_path / "film.webm"), "w") as container:
        stream = container.add_stream("libvpx", rate=1, width=64, height=48)
        frame = av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8), "rgb24")
        container.mux(stream.encode(frame) + stream.encode(None))
    review = show(replace(talk, source=tmp_path / "film.webm"))
    expect(review.page.locator("video")).to_be_visible()
