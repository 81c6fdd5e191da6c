"""The review page, in headless Chromium."""

import shutil
from dataclasses import replace

import pytest
import soundfile
from helpers import body, say, transcript
from playwright.sync_api import expect, sync_playwright
from tones import RATE, speech

from transcriber import to_text
from transcriber.transcript import Notice

pytestmark = pytest.mark.browser
EVIL = "<script>document.title='hacked'</script>"


@pytest.fixture
def show(tmp_path):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        problems, requests = [], []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: requests.append(request.url))

        def show(talk):
            talk = replace(talk, source=tmp_path / "a #1?.wav")
            soundfile.write(talk.source, speech(30), RATE)
            (tmp_path / "out").mkdir()
            path = tmp_path / "out" / "a-transcript.html"
            path.write_text(to_text(talk, "html", path.parent), "utf-8")
            page.goto(path.as_uri())
            page.wait_for_function("() => document.querySelector('audio').readyState > 0")
            return page, to_text(talk, "md", path.parent)

        yield show
    assert problems == []
    assert all(url.startswith(("file:", "data:", "blob:")) for url in requests)


def saved(page):
    with page.expect_download() as download:
        page.keyboard.press("Control+s")
    assert download.value.suggested_filename == "a-transcript.md"
    return download.value.path().read_text("utf-8")


TALK = transcript(
    ("Speaker 1", say("Shall we *start* now?", 1)),
    ("Speaker 2", say("Yes, start.", 3.5)),
    (EVIL, say("</script><img src=x> Привет", 10)),
    duration=30,
    warnings=[
        Notice("missing_text", "Text may be missing", (20, 24)),
        Notice("small_speaker", "Speaker 2 has only 1 s of speech"),
    ],
)


def test_seek_highlight_and_search(show):
    page, _ = show(TALK)
    now = page.locator(".now")
    page.keyboard.press("j")
    page.keyboard.press("ArrowRight")
    expect(now).to_have_text("we")
    page.get_by_text("Yes,").click()
    expect(now).to_have_text("start.")  # it plays on
    page.keyboard.press("Space")
    page.get_by_role("button", name="Text may be missing").click()
    assert page.evaluate("document.querySelector('audio').currentTime") == pytest.approx(20, abs=2)
    page.evaluate("document.querySelector('audio').pause()")
    page.keyboard.press("/")
    page.keyboard.type("START")
    expect(page.locator(".match")).to_have_count(2)
    page.keyboard.press("Enter")
    expect(now).to_have_text("*start*")


def test_rename_merge_and_save(show):
    page, markdown = show(TALK)
    assert page.title() == "a #1?.wav"
    expect(page.locator(".turn b").last).to_have_text(EVIL)
    assert saved(page) == markdown
    for label in ("Speaker 1", "Speaker 2"):
        page.get_by_label(f"Name of {label}").fill("<script>")
    expect(page.locator(".turn b").first).to_have_text("<script>")
    text = saved(page)
    assert body(text)[0] == r"[00:01] \<script>: Shall we \*start\* now? Yes, start."
    assert "- **Speakers**: 2\n" in text
    assert "has only" not in text


def test_three_hours_are_all_there(show):
    turns = [
        (f"Speaker {i % 5 + 1}", say("word " * 29 + f"n{i}x", i * 10.8, 0.3)) for i in range(1000)
    ]
    page, markdown = show(transcript(*turns, duration=10_800))
    page.get_by_label("Search").fill("n999x")
    expect(page.locator("#found")).to_have_text("1 found")
    assert saved(page) == markdown
