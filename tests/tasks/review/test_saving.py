"""Sittings, tabs, other editors and a server that stops, in Chromium and Firefox."""

import random

import pytest
from helpers import wait_for

from transcriber import load_transcript

pytestmark = pytest.mark.browser
TEXTS, STATUS = "#turns .text", "#status"


def append(tab, turn, text):
    tab.js(f"document.querySelectorAll('.turn .text')[{turn}].focus()")
    tab.press("Control+End")
    tab.type(text)


def test_two_sittings_keep_each_edit_once_and_all_that_is_private(show, server, talk, project):
    server.add(talk, formats=["txt"]).edit("you all.", "~~nobody~~ you all. <!-- private -->")
    server.edit("---\n", "---\n\n## Opening\n\n- a note\n")
    server.start()
    tab = show()
    tab.expect_texts(".note.heading, .note.item", "Opening", "a note")
    append(tab, 3, "\nBye.")
    tab.expect_texts(STATUS, "Saved")
    tab.close()
    server.kill()
    server.start()
    tab = show()
    append(tab, 4, " Bye: now")
    append(tab, 0, " Yes.")
    server.expect_turns(2, "[00:01] Speaker 1: Shall we start now? Yes.")
    server.expect_turns(
        5,
        "[00:26] Speaker 1: Thank ~~nobody~~ you all. <!-- private -->",
        "[00:27] Speaker 1: Bye. Bye: now",
    )
    assert not tab.js("/private|nobody/.test(document.getElementById('turns').textContent)")
    wait_for(lambda: "now? Yes." in project.read("a", "txt"))


def test_changes_from_an_editor_and_a_second_tab_appear_and_outlast_undo(show, server, talk):
    one, two = show(talk), show()
    append(one, 0, " One")
    two.expect_in(TEXTS, "now? One")
    append(two, 3, " Two")
    one.expect_in(TEXTS, "all. Two")
    server.edit("Shall we", "Well, shall we")
    one.expect_in(TEXTS, "Well, shall")
    one.type(" more")  # the cursor has moved with its words
    server.expect_turns(0, "[00:01] Speaker 1: Well, shall we start now? One more")
    one.press("Control+z")
    server.expect_turns(0, "[00:01] Speaker 1: Well, shall we start now? One")
    one.press("Control+z")
    one.expect_in("#messages", "changed elsewhere")
    server.expect_turns(3, "[00:26] Speaker 1: Thank you all. Two")


@pytest.mark.parametrize(("choice", "word"), [("Keep mine", "surely"), ("Keep the file", "maybe")])
def test_the_same_word_changed_in_both_is_a_conflict(show, server, talk, choice, word):
    tab = show(talk)
    tab.press("u", "Enter")
    server.suspend()
    server.edit("probably", "maybe")
    server.edit("Thank", "Bless")
    tab.type("surely")
    server.resume()
    tab.expect_texts("#conflicts mark", "surely", "maybe")
    append(tab, 0, " Go.")
    tab.expect_texts(STATUS, "Not saved")
    assert "surely" not in server.read()
    tab.click(choice)
    server.expect_turns(
        0,
        "[00:01] Speaker 1: Shall we start now? Go.",
        f"[00:03] Speaker 2: Yeah, {word} it’s fine.",
    )
    tab.expect_in(TEXTS, "Bless you")
    tab.expect_in(TEXTS, word)
    tab.expect_texts("#conflicts")


@pytest.mark.parametrize("closes", [False, True], ids=["tab stays", "tab is closed"])
def test_a_killed_server_is_said_and_typing_is_saved_by_the_next(
    show, server, talk, tab_at, closes
):
    tab = show(talk)
    server.kill()
    tab.expect_in("#messages", "The server has stopped")
    append(tab, 3, " Bye.\nNew turn")
    tab.expect_texts(STATUS, "Not saved")
    if closes:
        tab.close()
    server.edit("Shall", "Can")
    first = tab_at(server.start().address)
    if closes:
        first.expect_in("#meetings", "not saved")
        first.click("a.wav")
        tab = first
    server.expect_turns(3, "[00:26] Speaker 1: Thank you all. Bye.", "[00:27] Speaker 1: New turn")
    tab.expect_in(TEXTS, "Can we")
    tab.expect_texts(STATUS, "Saved")
    tab.expect("Object.keys(localStorage).some(key => key.startsWith('unsaved'))", False)
    tab.click("00:26")
    tab.expect("!player.paused && player.currentTime > 26.1 || player.ended")
    assert server.read().count("New turn") == 1


def test_a_file_that_cannot_be_read_is_named_and_typing_waits(show, server, talk):
    tab = show(talk)
    server.edit("[00:10]", "<!-- open\n[00:10]")
    tab.expect_in("#messages", "has no closing -->")
    append(tab, 0, " Go.")
    tab.expect_texts(STATUS, "Not saved")
    server.edit("<!-- open\n", "")
    server.expect_turns(0, "[00:01] Speaker 1: Shall we start now? Go.")
    tab.expect_texts("#messages p")


@pytest.mark.parametrize("seed", [2, 3])
def test_random_edits_leave_the_markdown_equal_to_the_page(show, server, talk, seed):
    server.add(talk, timed=seed % 2).edit("[00:10]", "## Part\n\n[00:10]")
    server.edit("start now", "**start** <!-- keep --> now")
    server.start()
    rng, tab = random.Random(seed), show()
    shown = """[...document.querySelectorAll('.turn')].map(turn =>
        [turn.querySelector('.label').textContent, turn.querySelector('.text').textContent.trim()]
    ).filter(([, text]) => text)"""
    typed = ["да ", " a*b", "Note: ", " <b>", "~~", "x\n", "\n", "_", "[00:05] ", "\\"]
    keys = [
        ["Backspace"] * 3,
        ["Home", "Backspace"],
        ["End", "Delete"],
        ["Control+a", "Delete"],
        ["Control+2"],
        [*["Shift+ArrowRight"] * 6, "Control+1"],
        ["Control+z"],
        ["Control+z", "Control+z", "Control+y"],
    ]
    for _ in range(8):
        for _ in range(6):
            texts = "document.querySelectorAll('.turn .text')"
            tab.js(f"{texts}[{rng.randrange(99)} % {texts}.length].focus()")
            tab.press("Control+Home", *["ArrowRight"] * rng.randrange(9), *rng.choice(keys))
            if tab.js("document.activeElement.matches('.text')"):
                tab.type(rng.choice(typed))
            if rng.random() < 0.3:
                tab.press("Control+s")  # the next keys meet a save on its way
        page = tab.js(shown)
        tab.expect_texts(STATUS, "Saved")
        assert [[t.speaker, t.text] for t in load_transcript(server.markdown).turns] == page, (
            server.read()
        )
        assert tab.js(shown) == page
    assert (server.read().count("<!-- keep -->"), server.read().count("## Part")) == (1, 1)
