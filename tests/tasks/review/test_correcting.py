"""Correcting words and speakers, in Chromium and Firefox."""

import pytest
from browsers import LONG
from helpers import say, transcript

pytestmark = pytest.mark.browser
TEXTS, LABELS, SPEAKERS = "#turns .text", "#turns .label", "#names .speaker"
MARKUP = "</script><img src=x>"


def test_unsure_words_are_visited_and_only_enter_edits_them(show, server, talk):
    tab = show(talk)
    tab.expect_marked("unsure", "probably", "вопрос,")
    tab.press("u", "u")
    tab.expect_marked("now", "вопрос,")
    tab.press("Space", "Shift+u", "Enter")
    tab.type("surely")
    tab.press("Control+u", "Enter")
    tab.type("ответ")
    server.expect_turns(
        1,
        "[00:03] Speaker 2: Yeah, surely it’s fine.",
        "[00:10] Speaker 3: Ещё один ответ, коллеги.",
    )
    tab.expect_marked("unsure")


def test_a_wrong_speaker_key_is_mended_by_the_right_one(show, server, talk):
    tab = show(talk)
    tab.press("j", "j", "1", "3")
    server.expect_turns(
        0, "[00:01] Speaker 1: Shall we start now?", "[00:03] Speaker 3: Yeah, probably it’s fine."
    )
    tab.press("2", "Enter", "Control+1")  # number 2 is still there, though it had no turn
    server.expect_turns(
        0, "[00:01] Speaker 1: Shall we start now? Yeah,", "[00:04] Speaker 2: probably it’s fine."
    )
    tab.press("Control+3")
    server.expect_turns(0, "[00:01] Speaker 1: Shall we start now?", "[00:03] Speaker 3: Yeah,")


def test_the_dialog_takes_a_number_or_a_name_in_any_case(show, server, talk):
    tab = show(talk)
    tab.press("j", "j")
    for typed, label in {"3": "Speaker 3", "speaker 1": "Speaker 1", MARKUP: MARKUP}.items():
        tab.press("g")
        tab.type(f"{typed}\n")
        tab.expect_texts(LABELS, "Speaker 1", label, "Speaker 3", "Speaker 1")
    server.expect_turns(1, r"[00:03] \</script>\<img src=x>: Yeah, probably it’s fine.")


def test_a_speaker_is_renamed_from_a_turn_and_keeps_number_and_colour(show, server, talk):
    tab = show(talk)
    colours = (
        "[...document.querySelectorAll('.turn')].map(e => e.style.getPropertyValue('--voice'))"
    )
    one, two, three, _ = tab.js(colours)
    tab.click("Speaker 2", LABELS)
    tab.click("Rename Speaker 2")
    tab.type("Оля\n")
    tab.press("j", "r")
    tab.type("Ann\n")
    tab.press("3", "r")
    tab.type("Kim\n")
    tab.expect_in("#warnings", "Оля has only")
    server.expect_turns(0, "[00:01] Kim: Shall we start now?")
    for _ in range(2):
        tab.expect_texts(SPEAKERS, "1Ann", "2Оля", "3Kim")
        tab.expect(colours, [three, two, three, one])
        tab.expect_texts("#status", "Saved")
        tab.reload()
    tab.click("2Оля", SPEAKERS)
    tab.type("kim\n")
    server.expect_turns(0, "[00:01] Kim: Shall we start now? Yeah, probably it’s fine.")
    tab.expect_texts(SPEAKERS, "1Ann", "3Kim")


def test_after_a_pause_while_typing_one_key_goes_on_and_another_brings_the_cursor(show, server):
    tab = show(
        transcript(("A", say("One two", 0, 0.2)), ("B", say("three four", 1, 14)), duration=30)
    )
    tab.press("j", "Enter", "Control+Space")
    tab.expect_marked("now", "three")
    tab.press("Control+Space")
    tab.expect("player.paused")
    paused_at = tab.js("player.currentTime")
    tab.type("1")
    tab.press("Control+Space")
    tab.expect(f"!player.paused && player.currentTime >= {paused_at} && !player.seeking")
    assert tab.js("player.currentTime") >= paused_at
    tab.press("Control+Space", "Control+e")
    tab.type("3")
    server.expect_turns(0, "[00:00] A: 1 two", "[00:01] B: 3 four")
    tab.press("Control+k", "Control+Shift+Space")
    tab.expect_marked("now", "two")


def test_the_speech_can_be_followed_again_after_a_correction(show):
    tab = show(LONG)
    tab.press("j", "Enter", "Control+Space")
    tab.type("x")
    tab.js("player.currentTime = 15")
    tab.expect_texts("#follow", "Follow the speech")
    assert tab.js("turns.scrollTop") == 0
    tab.js("player.loop = true")
    tab.click("Follow the speech")
    tab.expect_on_screen("now")
    tab.type("y")
    tab.expect_texts("#follow", "Follow the speech")
    tab.press("Escape")
    tab.expect_texts("#follow")
    tab.expect_on_screen("now")


def test_undo_in_the_find_field_leaves_the_transcript(show, talk):
    tab = show(talk)
    tab.press("j", "Enter")
    tab.type("Can")
    tab.press("Control+f")
    tab.type("we")
    tab.press(*["Control+z"] * 4)
    tab.expect("document.getElementById('find').value", "")
    tab.expect_in(TEXTS, "Can we")
    tab.press("Escape", "Control+z")
    tab.expect_in(TEXTS, "Shall we")


def test_find_and_replace(show, server):
    tab = show(transcript(("A", say("Ink is, um, ink.", 1)), ("B", say("Think of ink’s ink", 5))))
    tab.press("h")
    tab.type("ink")
    tab.expect_texts("#found", "4 found")
    tab.press("Tab")
    tab.type("inky paint\n\n\n")
    server.expect_turns(0, "[00:01] A: Inky paint is, um, inky paint.")
    tab.click("Replace all")
    server.expect_turns(1, "[00:05] B: Think of inky paint’s inky paint")
    tab.press("Control+z")
    server.expect_turns(1, "[00:05] B: Think of ink’s ink")


def test_turns_are_split_joined_added_and_deleted(show, server, talk):
    tab = show(talk)
    tab.click("Add text")
    tab.expect_texts("#status", "Saved")  # the empty turn stays
    tab.type("Any questions?")
    tab.click("Done")
    server.expect_turns(3, "[00:20] Speaker 3: Any questions?")
    tab.expect_texts("#warning-list p", "Speaker 2 has only 2 s of speech.")
    tab.press("Control+j", "End", *["ArrowLeft"] * 4, "Enter")
    server.expect_turns(4, "[00:26] Speaker 1: Thank you", "[00:27] Speaker 1: all.")
    tab.press("Backspace", "Home", "ArrowUp", "Control+a", "Delete")
    server.expect_turns(3, "[00:26] Speaker 1: Thank you all.")


def test_a_plain_transcript_gets_text_and_a_speaker(show, server):
    tab = show(transcript())
    tab.press("i")
    tab.type("Note: hello.")
    server.expect_turns(0, "[00:00.00 - 00:05.00] Note: hello.")
    tab.press("Control+g")
    tab.type("Anna\n")
    tab.type(" Bye.")
    server.expect_turns(0, "[00:00] Anna: Note: hello. Bye.")


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_other_layouts_an_input_method_and_pasted_lines(show, server, talk):
    tab = show(talk)
    session = tab.page.context.new_cdp_session(tab.page)

    def press(key, code, modifiers=0):
        event = {"type": "keyDown", "key": key, "code": code, "modifiers": modifiers}
        session.send("Input.dispatchKeyEvent", event)

    press("о", "KeyJ")  # Russian
    press("j", "KeyC")  # Dvorak
    tab.press("Enter")
    for text in ("に", "にほ"):
        position = {"selectionStart": len(text), "selectionEnd": len(text)}
        session.send("Input.imeSetComposition", {"text": text, **position})
        tab.expect_texts("#status", "Saved")
    session.send("Input.insertText", {"text": "日本"})
    press("ż", "KeyZ", modifiers=3)  # AltGr in Polish, which is not Ctrl+Z
    server.expect_turns(1, "[00:03] Speaker 2: 日本, probably it’s fine.")
    press("я", "KeyZ", modifiers=2)
    tab.js("""(() => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", "One\\n\\n[00:29] two");
        const options = { clipboardData, bubbles: true, cancelable: true };
        document.activeElement.dispatchEvent(new ClipboardEvent("paste", options));
    })()""")
    server.expect_turns(1, "[00:03] Speaker 2: One [00:29] two, probably it’s fine.")
