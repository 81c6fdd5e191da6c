"""Correcting words and speakers, in headless Chromium."""

from dataclasses import replace

import pytest
from helpers import body, say, transcript
from playwright.sync_api import expect

from transcriber.render.markdown import escape
from transcriber.transcript import Notice, Word

pytestmark = pytest.mark.browser
EVIL = "</script><img src=x onerror=\"document.title='hacked'\"><!--"
AWKWARD = r"слово_слово _x_ a*b * \ы \* &имя; [a](b) `c` ~d <e> {{ f }} #"


@pytest.mark.parametrize(
    "turns",
    [
        [],
        [(None, say(f"Note: {AWKWARD}", 1.999)), (None, say("[00:09] Two.", 9))],
        [("Dr: Who", say(AWKWARD, 1.9996)), (EVIL, say(EVIL, 9)), ("Speaker ?", say("Hm.", 20))],
        [("李", [Word("你好", 1, 2), Word("世界。", 2, 3)])],
    ],
    ids=["silent", "plain", "markup", "unspaced"],
)
def test_an_unedited_page_saves_the_same_markdown(show, turns):
    talk = transcript(*turns)
    review = show(talk)
    expect(review.texts).to_have_text([turn.text for turn in talk.turns])
    expect(review.labels).to_have_text([turn.speaker or "Add speaker" for turn in talk.turns])
    assert review.page.title() == "a #1?.wav"
    assert review.download() == review.original


def test_typed_text_is_escaped_as_python_does(show, talk):
    review = show(talk)
    review.append(3, f" {AWKWARD}")
    review.rename(1, EVIL)
    assert review.turns()[3] == f"[00:26] {escape(EVIL)}: {escape(f'Thank you all. {AWKWARD}')}"


def test_words_are_changed_inserted_and_deleted_and_keep_their_times(show, talk):
    review = show(talk)
    review.press("j", "ArrowRight", "Enter")
    review.type("you and I")
    review.press("Home", *["Delete"] * len("Shall "))
    review.press("Escape", "ArrowRight", "ArrowRight", "ArrowRight")
    review.expect_marked("now", "*start*")
    assert review.page.evaluate("player.currentTime") == pytest.approx(2.0)
    assert review.turns()[0] == r"[00:01] Speaker 1: you and I \*start\* now?"


def test_undo_and_redo(show, talk):
    review = show(talk)
    review.append(3, " Bye now")
    review.press("Control+2", "Control+z")
    expect(review.labels.last).to_have_text("Speaker 1")
    review.press("Control+z")
    expect(review.texts.last).to_have_text("Thank you all. Bye")
    review.press("Control+z")
    assert review.download() == review.original
    review.press(*["Control+Shift+z"] * 3)
    assert review.turns()[3] == "[00:26] Speaker 2: Thank you all. Bye now"


def test_selected_words_go_to_another_speaker_and_join_their_turn(show, talk):
    review = show(talk)
    review.texts.nth(1).focus()
    review.press("Home", "Shift+ArrowRight", "Shift+ArrowRight", "Control+1")
    review.type(" well")
    assert review.turns()[:2] == [
        r"[00:01] Speaker 1: Shall we \*start\* now? Yeah, well",
        "[00:04] Speaker 2: probably it’s fine.",
    ]


def test_words_inside_a_turn_go_to_a_new_speaker(show, talk):
    review = show(talk)
    review.press("j", "j", "j", "ArrowRight", "ArrowRight", "Enter", "Control+g")
    review.type("Оля\n")
    text = review.download()
    assert body(text)[2:5] == [
        "[00:10] Speaker 3: Ещё один",
        "[00:11] Оля: вопрос,",
        "[00:11] Speaker 3: коллеги.",
    ]
    assert "- **Speakers**: 4\n" in text


def test_a_click_on_the_name_gives_the_whole_turn(show, talk):
    review = show(talk)
    review.labels.last.click()
    review.page.get_by_role("dialog").get_by_text("Speaker 3").click()
    assert review.turns()[3] == "[00:26] Speaker 3: Thank you all."


def test_a_plain_transcript_gains_a_speaker(show):
    turns = (None, say("One two.", 1)), (None, say("Three.", 9))
    review = show(transcript(*turns, warnings=[Notice("no_speakers", "No voices were found")]))
    review.press("j", "g")
    review.type("Anna\n")
    text = review.download()
    assert body(text) == ["[00:01] Anna: One two.", "[00:09.00 - 00:09.50] Three."]
    assert "- **Speakers**: 1\n" in text
    assert "Warning" not in text


def test_turns_are_split_joined_and_deleted(show, talk):
    review = show(talk)
    review.append(3, "")
    review.press(*["ArrowLeft"] * len("all."), "Enter")
    assert review.turns()[3:] == ["[00:26] Speaker 1: Thank you", "[00:27] Speaker 1: all."]
    review.press("Backspace")
    assert review.download() == review.original
    review.press("Home", "ArrowUp", "Control+a", "Delete")
    assert review.turns()[1:] == [body(review.original)[1], body(review.original)[3]]


def test_text_is_added_in_the_gap_that_a_warning_names(show, talk):
    review = show(talk)
    review.click("Add text")
    review.type("Any questions?")
    review.click("Done")
    text = review.download()
    assert body(text)[3] == "[00:20] Speaker 3: Any questions?"
    assert "missing" not in text


def test_text_is_added_where_no_speech_was_found(show):
    review = show(transcript())
    review.press("i")
    review.type("Hello.")
    assert review.turns() == ["[00:00.00 - 00:05.00] Hello."]


def test_the_count_and_warnings_follow_a_rename_and_a_merge(show, talk):
    review = show(talk)
    aside = review.page.locator("aside")
    review.rename(2, "Speaker 1")  # on the way to another name, which must merge nothing
    review.type("0\n")
    expect(aside).to_contain_text("Speaker 10 has only")
    review.rename(1, "Speaker 10")
    review.press("Enter")
    expect(aside).not_to_contain_text("has only")
    expect(aside).to_contain_text("Speakers2")
    text = review.download()
    assert body(text)[0].endswith("now? Yeah, probably it’s fine.")
    assert "- **Speakers**: 2\n" in text
    assert "has only" not in text


def test_the_warning_counts_the_words_that_still_have_no_speaker(show):
    warning = Notice("unknown_speaker", "3 words have no known speaker, shown as Speaker ?")
    turns = ("A", say("Hi.", 1)), ("Speaker ?", say("Oh no.", 5)), ("Speaker ?", say("Hm.", 9))
    review = show(transcript(*turns, warnings=[warning]))
    review.press("j", "j", "1")
    assert "Warning**: 1 word has no known" in review.download()
    review.press("j", "1")
    assert "Warning" not in review.download()


def test_unsure_words_are_marked_and_visited(show, talk):
    review = show(talk)
    review.expect_marked("unsure", "probably", "вопрос,")
    review.press("u", "Control+u")
    review.type("ответ")
    expect(review.texts.nth(2)).to_have_text("Ещё один ответ, коллеги.")
    review.expect_marked("unsure", "probably")


def test_keys_work_in_other_layouts_and_with_an_input_method(show, talk):
    review = show(talk)
    session = review.page.context.new_cdp_session(review.page)

    def press(key, code, modifiers=0):
        event = {"type": "keyDown", "key": key, "code": code, "modifiers": modifiers}
        session.send("Input.dispatchKeyEvent", event)

    press("о", "KeyJ")  # Russian
    press("j", "KeyC")  # Dvorak
    review.expect_marked("now", "Yeah,")
    review.press("Enter")
    for text in ("に", "にほ"):
        position = {"selectionStart": len(text), "selectionEnd": len(text)}
        session.send("Input.imeSetComposition", {"text": text, **position})
    session.send("Input.insertText", {"text": "日本"})
    press("ż", "KeyZ", modifiers=3)  # AltGr in Polish, which is not Ctrl+Z
    assert review.turns()[1] == "[00:03] Speaker 2: 日本, probably it’s fine."
    press("я", "KeyZ", modifiers=2)
    expect(review.texts.nth(1)).to_have_text("Yeah, probably it’s fine.")


def test_pasted_lines_become_one(show, talk):
    review = show(talk)
    review.append(3, "")
    review.page.evaluate("""() => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", " One\\n\\n[00:29] two");
        const options = { clipboardData, bubbles: true, cancelable: true };
        document.activeElement.dispatchEvent(new ClipboardEvent("paste", options));
    }""")
    assert review.turns()[3:] == ["[00:26] Speaker 1: Thank you all. One [00:29] two"]


def test_an_edit_at_the_end_of_three_hours_changes_nothing_else(show):
    turns = [(f"S{i % 5}", say("word " * 29 + f"n{i}x", i * 10.8, 0.3)) for i in range(1000)]
    review = show(replace(transcript(*turns), duration=10_800))
    review.press("/")
    review.type("n999x\n")
    review.press("Escape", "Enter")
    review.type("end")
    assert review.download() == review.original.replace("n999x", "end")
