"""What an editor shows is saved, and read back the same."""

import random
import re
from contextlib import nullcontext
from dataclasses import replace

import pytest
from helpers import body, say, transcript

from transcriber import to_text
from transcriber.errors import ChangedError
from transcriber.render.markdown import render
from transcriber.saved import TranscriptFiles
from transcriber.saved.combining import Entry
from transcriber.saved.editing import entries_of, save_entries
from transcriber.saved.record import Times
from transcriber.transcript import Notice

TYPED = ["new", "Note:", "*a*", "<!--", "~~x~~", "[00:50]", "Bob:", "#", "-", "\\", "你好", "a  b"]


@pytest.fixture
def write(tmp_path):
    def write(talk, *edits, timed=True):
        path, text = tmp_path / "a-transcript.md", render(talk, "talk.mp4", with_kinds=True)
        path.write_text(text, "utf-8")
        if timed:
            TranscriptFiles(path).add_times(Times.of(talk))
        for old, new in edits:
            assert old in text
            text = text.replace(old, new)
        path.write_text(text, "utf-8")
        return TranscriptFiles(path)

    return write


TALK = transcript(
    ("A", say("One two three.", 1)),
    ("B", say("Four five.", 5)),
    ("A", say("Six.", 9)),
    warnings=[
        Notice("small_speaker", "B has only 1 s of speech"),
        Notice("missing_text", "Text may be missing", (20, 24)),
    ],
)


@pytest.mark.parametrize("index", [1, 3, 5])
def test_a_deleted_turn_comes_back_between_the_same_notes(write, index):
    files = write(TALK, ("[00:0", "## Part\n\n[00:0"), ("Six.\n", "Six.\n\n- The end\n"))
    entries, before = entries_of(files.transcript), files.text
    files = save_entries(files, entries[:index] + entries[index + 1 :])
    assert entries[index].text not in files.text
    assert body(save_entries(files, entries).text) == body(before)


def test_an_added_turn_leaves_its_neighbours_as_they_were_typed(write):
    files = write(TALK, ("three.", "**three.** <!-- sure? -->"), ("[00:05] B:", "[0:05] **B**:"))
    entries = entries_of(files.transcript)
    entries.insert(1, Entry("C", "Hm.", None, 3, 4))
    first, *rest = body(files.text)
    assert body(save_entries(files, entries).text) == [first, "[00:03] C: Hm.", *rest]


def test_a_warning_follows_a_rename_and_can_be_removed(write):
    files = write(TALK)
    entries = entries_of(files.transcript)
    files = save_entries(files, [entries[0], replace(entries[1], speaker="Оля"), entries[2]])
    files.save(files.document.without_warning("Text may be missing from 00:20 to 00:24."))
    warnings = TranscriptFiles(files.markdown).transcript.warnings
    assert [warning.text for warning in warnings] == ["Оля has only 1 s of speech"]


@pytest.mark.parametrize("case", ["edited since", "locked"])
def test_only_the_version_that_was_read_is_written_over(write, case):
    files = write(TALK)
    entries = entries_of(files.transcript)
    if case == "edited since":
        files.markdown.write_text(files.text.replace("Six", "6"), "utf-8")
    before = files.markdown.read_bytes()
    with files.locked() if case == "locked" else nullcontext(), pytest.raises(ChangedError):
        save_entries(files, entries[1:])
    assert files.markdown.read_bytes() == before


def test_the_untimed_text_reads_as_the_whole_transcript_does(write):
    files = write(
        TALK,
        ("---\n", "---\n\n# Intro\n\nWe met.\n\n- *one*\n- two\n"),
        ("two three", "**two** ~~secret~~ three <!-- secret -->"),
        ("[00:05] B:", "> A remark\n\n[00:05] **Dr. B**:"),
        ("Six.\n", "Six\nand more.\n\n[00:12] A: ~~Gone.~~\n\nLast note\n"),
    )
    assert entries_of(files.read(None, is_timed=False).transcript) == entries_of(files.transcript)
    assert len(entries_of(files.transcript)) == 9


def edit_at_random(entries, rng):
    if not (spoken := [index for index, entry in enumerate(entries) if not entry.note]):
        return
    at = rng.choice(spoken)
    turn, words = entries[at], entries[at].text.split(" ")
    cut, middle = rng.randint(0, len(words)), (turn.start + turn.end) / 2
    left, right = " ".join(words[:cut]).strip(), " ".join(words[cut:]).strip()
    options = [
        [],
        [replace(turn, text=f"{left} {rng.choice(TYPED)} {right}".strip())],
        [replace(turn, text=rng.choice(TYPED))],
        [replace(turn, speaker=rng.choice(["A", "C: d", "speaker of the house and others"]))],
        [replace(turn, text=left, end=middle), replace(turn, text=right, start=middle)],
        [turn, Entry(turn.speaker, rng.choice(TYPED), None, turn.end, turn.end + 1)],
        [Entry(turn.speaker, rng.choice(TYPED), None, max(0, turn.start - 0.5), turn.start), turn],
        [replace(turn, start=int(turn.start)), replace(turn, text=left, start=int(turn.start))],
    ]
    entries[at : at + 1] = [entry for entry in rng.choice(options) if entry.text]
    if at + 1 < len(entries) and not (entries[at].note or entries[at + 1].note) and cut == 1:
        first, second = entries[at : at + 2]
        entries[at : at + 2] = [replace(first, text=f"{first.text} {second.text}")]


@pytest.mark.parametrize("seed", range(50, 90))
def test_random_edits_are_read_back_and_lose_no_comment(write, seed):
    rng = random.Random(seed)
    speakers = [["A", "B"], [None]][seed % 3 == 0]
    texts = [rng.choice(["Yeah.", *[" ".join(f"w{i}{j}" for j in range(6))] * 2]) for i in range(6)]
    talk = transcript(*[(rng.choice(speakers), say(t, 10 * i + 1)) for i, t in enumerate(texts)])
    marks = ["**{0}**", "{0} ~~s{0}~~", "{0} <!-- s{0} -->", "\n\n{0}"]
    edits = [(w, rng.choice(marks).format(w)) for w in re.findall(r"w\d[25]", " ".join(texts))]
    edits = [*rng.sample(edits, len(edits) // 2), ("\n[00:31", "\n## sNote\n\n[00:31")]
    files = write(talk, *edits, timed=seed % 2)
    private = re.findall(r"~~s\w+~~|<!-- s\w+ -->|## sNote", files.text)
    for _ in range(4):
        entries = entries_of(files.transcript)
        for _ in range(rng.randint(1, 5)):
            edit_at_random(entries, rng)
        before, files = files.text, save_entries(files, entries)
        assert entries_of(files.transcript) == entries, f"{before}\n{files.text}"
    assert re.findall(r"~~s\w+~~|<!-- s\w+ -->|## sNote", files.text) == private


@pytest.mark.parametrize("seed", range(30))
def test_no_edit_shows_or_loses_a_passage_that_was_hidden_anywhere(write, seed):
    rng = random.Random(seed)
    texts = [
        " ".join(f"w{turn}{word}{rng.choice(' :.')}".strip() for word in "abcd")
        for turn in range(5)
    ]
    talk = transcript(*((f"Speaker {n % 2 + 1}", say(text, 9 * n)) for n, text in enumerate(texts)))
    markdown = render(talk, "talk.mp4", with_kinds=True)
    places = [found.start() for found in re.finditer(r"(?m)^\[|w\d|(?<=\S)(?= w|\n)", markdown)]
    start, end = sorted(rng.sample([at for at in places if at >= markdown.index("[")], 2))
    passage = markdown[start:end]
    marks = [("<!--", "-->"), ("<s>", "</s>"), ("~~", "~~")]
    opening, closing = rng.choice(marks if passage == passage.strip() else marks[:2])
    hidden = markdown[:start] + opening + passage + closing + markdown[end:]
    files, secrets = write(talk, (markdown, hidden), timed=seed % 2), re.findall(r"w\d.", passage)
    for _ in range(3):
        edit_at_random(entries := entries_of(files.transcript), rng)
        files = TranscriptFiles(save_entries(files, entries).markdown)
        assert entries_of(files.transcript) == entries
        assert [word for word in secrets if word not in files.text] == []
        assert [word for word in secrets if word in to_text(files.transcript, "html")] == []


@pytest.mark.parametrize("change", [{"speaker": "Olga"}, {"text": "Well, five."}])
def test_the_turn_in_which_a_long_strike_ends_can_be_edited(write, change):
    files = write(TALK, ("three", "~~three"), ("Four", "Four~~"))
    entries = entries_of(files.transcript)
    entries[1] = replace(entries[1], **change)
    files = TranscriptFiles(save_entries(files, entries).markdown)
    assert entries_of(files.transcript) == entries
    assert "~~three.\n\n[00:05] B: Four~~" in files.text


@pytest.mark.parametrize(
    ("typed", "texts", "saved"),
    [
        ("[[x/three|three]].[^1] ^id", ["One two 3."], ["two [[x/three|3]].[^1] ^id"]),
        ("[three](three.html).", ["One two 3."], ["two [3](three.html)."]),
        ("[[three]]", ["One two three more"], ["two [[three]] more"]),
        ("**and [[a|b]] c** d.[^1]", ["One two and", "b c d."], [": [[a|b]] c d.[^1]"]),
    ],
)
def test_links_and_footnotes_outlast_an_edit(write, typed, texts, saved):
    files = write(TALK, ("three.", typed))
    first, *rest = entries_of(files.transcript)
    new = [replace(first, text=text, start=1 + at) for at, text in enumerate(texts)]
    text = save_entries(files, new + rest).text
    assert [part for part in saved if f"{part}\n" not in text] == []
