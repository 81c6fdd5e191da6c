"""Keeping, saving and opening work, in headless Chromium."""

from dataclasses import replace

import pytest
from helpers import body, say
from playwright.sync_api import expect

from transcriber import load_transcript, to_bytes
from transcriber.render.markdown import render
from transcriber.transcript import Turn

pytestmark = pytest.mark.browser
COMMENT = "<!-- recording 1 00000000 00000000, text 00000000 -->"


def edit(review):
    review.append(3, " Пока")
    review.rename(2, "Boris")  # still being typed: the field keeps the focus


def edited(markdown):
    return markdown.replace("you all.", "you all. Пока").replace("Speaker 2", "Boris")


def with_notes(markdown):
    markdown = markdown.replace("\n\n---", "\n- **Client**: *Acme*\n\nAgenda:\n1. Plan\n\n---")
    return markdown.replace("fine.\n", "fine.\n> check **this**\n\n## Part 2\n") + "\nTODO: call"


def save_in_place(review):
    review.press("Control+s")
    review.click("Choose the file")


@pytest.mark.parametrize("way", ["reload", "back", "restored tab"])
def test_work_survives(show, talk, way):
    review = show(talk)
    edit(review)
    if way == "reload":
        review.page.reload()
    elif way == "back":
        review.page.goto("data:text/html,elsewhere")
        review.page.go_back()
    else:
        with review.page.expect_event("close"):
            review.page.close(run_before_unload=True)
        review = show()
    expect(review.page.get_by_label("Name of speaker 2")).to_have_value("Boris")
    review.expect_marked("unsure", "probably", "вопрос,")
    assert review.download() == edited(review.original)


def test_restored_work_can_be_discarded(show, talk):
    review = show(talk)
    edit(review)
    review.page.reload()
    review.click("Discard them")
    review.wait("localStorage.length === 0")
    assert review.download() == review.original


def test_work_is_not_shown_for_another_recording_of_the_same_name(show, talk):
    review = show(talk)
    edit(review)
    review.wait("localStorage.length > 0")
    other = show(replace(talk, duration=29.0))
    assert other.download() == other.original


def test_work_survives_the_page_being_written_again(show, talk, write_page):
    review = show(talk)
    edit(review)
    write_page(replace(talk, turns=[Turn("Speaker 1", say("Begin.", 1)), *talk.turns[1:]]))
    review.page.reload()
    assert review.download() == edited(review.markdown.read_text("utf-8"))


def test_two_tabs_share_their_work(show, talk):
    first, second = show(talk), show()
    first.append(3, " Пока")
    expect(second.texts.last).to_contain_text("Пока")
    second.rename(2, "Boris")
    expect(first.labels.nth(1)).to_have_text("Boris")
    assert first.download() == edited(first.original)


def test_the_page_says_when_the_browser_cannot_keep_work(show, talk):
    review = show(talk)
    review.page.evaluate("""() => {
        for (let size = 1 << 23, n = 0; size; ) {
            try { localStorage.setItem(n++, "x".repeat(size)); } catch { size >>= 1; }
        }
    }""")
    edit(review)
    expect(review.message).to_contain_text("cannot keep your changes")


def test_saving_writes_over_the_transcript_and_leaves_no_text_in_the_browser(show, talk):
    review = show(talk, in_place=True)
    on_disk = review.original.replace("\n\n---", f"\n\n{COMMENT}\n\n---")
    review.markdown.write_bytes(on_disk.encode())
    edit(review)
    review.wait("JSON.stringify(localStorage).includes('Boris')")
    save_in_place(review)
    expect(review.page.locator("#status")).to_have_text("Saved")
    expect(review.message).to_be_hidden()
    assert review.markdown.read_text("utf-8") == edited(on_disk)
    assert "Boris" not in review.stored()
    review.page.reload()
    review.click("Open it")
    expect(review.labels.nth(1)).to_have_text("Boris")


@pytest.mark.parametrize("cancelled", ["dialog", "permission"])
def test_work_survives_a_cancelled_save(show, talk, cancelled):
    review = show(talk, in_place=True)
    edit(review)
    review.page.evaluate("(step) => (window.cancel = step)", cancelled)
    save_in_place(review)
    expect(review.message).to_contain_text("Not saved")
    assert review.markdown.read_text("utf-8") == review.original
    review.page.reload()
    save_in_place(review)
    expect(review.page.locator("#status")).to_have_text("Saved")
    assert review.markdown.read_text("utf-8") == edited(review.original)


def test_a_download_counts_as_saved_only_when_the_user_says_so(show, talk):
    review = show(talk)
    edit(review)
    review.download()
    expect(review.message).to_contain_text("Move a-transcript.md from your downloads")
    review.page.reload()
    assert review.download() == edited(review.original)
    review.click("I have moved it")
    assert "Boris" not in review.stored()


def test_saving_keeps_what_was_written_in_the_file_meanwhile(show, talk):
    review = show(talk, in_place=True)
    elsewhere = with_notes(review.original).replace("Speaker 1", "Anna").replace("Yeah", "Yes")
    review.markdown.write_bytes(elsewhere.encode())
    edit(review)
    save_in_place(review)
    expect(review.message).to_contain_text("Saved, together with")
    saved = review.markdown.read_text("utf-8")
    assert saved.split("---")[1] == edited(elsewhere).split("---")[1]
    assert sorted(saved.splitlines()) == sorted(edited(elsewhere).splitlines())


def test_a_turn_changed_on_both_sides_is_shown_twice_before_anything_is_written(show, talk):
    review = show(talk, in_place=True)
    elsewhere = review.original.replace("you all.", "you both.")
    review.markdown.write_bytes(elsewhere.encode())
    edit(review)
    save_in_place(review)
    expect(review.message).to_contain_text("both changed the turns at 00:26")
    assert review.texts.all_text_contents()[3:] == ["Thank you all. Пока", "Thank you both."]
    assert review.markdown.read_text("utf-8") == elsewhere


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"# Transcript: b.wav\n\n- **Duration**: 09:00\n\n[00:01] A: Hi.\n", "not a transcript"),
        (b"My shopping list\n", "not a transcript"),
        ("[00:01] A: Привет\n".encode("cp1251"), "not UTF-8"),
    ],
)
def test_another_file_is_never_written_over(show, talk, content, reason):
    review = show(talk, in_place=True)
    review.markdown.write_bytes(content)
    edit(review)
    save_in_place(review)
    expect(review.message).to_contain_text(reason)
    assert review.markdown.read_bytes() == content


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16")])
def test_a_newer_markdown_is_opened_and_saved_verbatim(show, talk, newline, encoding):
    review = show(talk)
    newer = with_notes(review.original).replace("Yeah, probably ", "Well, I **think**\n")
    newer = newer.replace("[00:10] Speaker 3:", r"\[00:10\] **Оля**:").replace("\n", newline)
    newer = newer.replace("Speakers**: 3", "Speakers**: 7")
    review.open(newer.encode(encoding))
    expect(review.labels.nth(2)).to_have_text("Оля")
    assert review.download() == newer
    review.press("j", "j", *["ArrowRight"] * 3)
    review.expect_marked("now", "it’s")
    assert review.page.evaluate("player.currentTime") == pytest.approx(4.5)
    review.append(3, " Пока")
    review.page.reload()
    assert review.download() == newer.replace("you all.", "you all. Пока").replace(": 7", ": 3")


def test_notes_outlive_their_turn(show, talk):
    review = show(talk)
    review.open(review.original.replace("now?\n", "now?\n\nA\n").replace("fine.\n", "fine.\n> B\n"))
    review.texts.nth(1).focus()
    review.press("Home", "Backspace", "Control+a", "Delete")
    assert review.turns() == ["A", "> B", *body(review.original)[2:]]


def test_opening_an_earlier_download_keeps_later_work_once(show, talk):
    review = show(talk)
    edit(review)
    downloaded = review.download()
    review.append(3, "!")
    review.open(with_notes(downloaded))
    assert review.download() == with_notes(downloaded).replace("Пока", "Пока!")


def test_undo_takes_back_only_what_was_done_on_the_page(show, talk):
    review = show(talk)
    review.append(3, " Пока")
    review.open(with_notes(review.original))
    review.press("Control+z")
    assert review.download() == with_notes(review.original)


def test_typing_goes_on_after_the_save_dialog(show, talk):
    review = show(talk, in_place=True)
    review.append(3, " По")
    review.press("Control+s")
    review.click("Cancel")
    review.wait("document.activeElement.contains(getSelection().anchorNode)")
    review.type("ка")
    expect(review.texts.last).to_have_text("Thank you all. Пока")


def test_the_users_own_markup_survives_an_edit_of_its_turn(show, talk):
    review = show(talk)
    newer = review.original.replace("Thank you", "~~Thank~~ **you**") + "\n<!--\n[00:29] A: B\n-->"
    review.open(newer)
    expect(review.texts).to_have_count(4)
    review.append(3, " *Bye*")
    assert review.download() == newer.replace("all.", r"all. \*Bye\*")


@pytest.mark.parametrize("in_place", [False, True])
def test_comments_that_the_page_leaves_out_survive_saving(show, talk, write_page, in_place):
    page = write_page(talk)
    markdown = page.with_suffix(".md")
    text = render(talk, "a.wav", with_kinds=True).replace("now?", "~~no~~ now? <!-- mine -->")
    markdown.write_text(text, "utf-8")
    page.write_bytes(to_bytes(load_transcript(markdown), "html"))
    review = show(in_place=in_place)
    edit(review)
    if in_place:
        save_in_place(review)
        expect(review.page.locator("#status")).to_have_text("Saved")
    else:
        review.press("Control+s")
        expect(review.message).to_contain_text("that this page leaves out")
        review.open(text)
    saved = markdown.read_text("utf-8") if in_place else review.download()
    assert sorted(saved.splitlines()) == sorted(edited(text).splitlines())
