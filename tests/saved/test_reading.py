"""Reading a Markdown transcript back, and aligning it to the word times."""

import random
import re
import tempfile
from dataclasses import fields, replace
from pathlib import Path

import pytest
from helpers import say, transcript
from hypothesis import given
from hypothesis import strategies as st

from transcriber import load_transcript, to_text
from transcriber.render.markdown import render
from transcriber.render.text import clock
from transcriber.saved import TranscriptFiles
from transcriber.saved.record import Times, read_times
from transcriber.transcript import Notice, Transcript, Turn, Word

TALK = transcript(
    ("Speaker 1", say("We do not deploy on their side. It is too slow.", 1.5)),
    ("Speaker 2", say("Yes, well.", 7.5)),
    ("Speaker 1", say("So cooper netties runs the updates for us.", 9)),
    ("Speaker 2", say("Rolling them out is easier for me.", 20)),
)


def afresh(saved):
    """Without the text that it was read from, so that it has to be rendered."""
    return Transcript(*(getattr(saved, field.name) for field in fields(Transcript)))


def read_transcript(markdown, source, times):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "a.md")).write_bytes(markdown.encode())
        return TranscriptFiles(path, source).read(times).transcript


def read(markdown, talk=TALK):
    return read_transcript(markdown, talk.source, Times.of(talk))


def edited(*changes, talk=TALK):
    markdown = to_text(talk)
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in markdown
        markdown = markdown.replace(old, new)
    return read(markdown, talk)


def summary(saved):
    return [(turn.speaker, turn.start, turn.text) for turn in saved.turns]


def times(saved):
    return {word.text.strip(): (word.start, word.end) for word in saved.words}


PARTS = [*"*_`~\\<>&;[]()!#|-:.a1Я你好", "<b>", "&amp;", "](x)", "**", "<!--", "-->", "Anna:"]
WORD = st.lists(st.sampled_from(PARTS), min_size=1, max_size=4).map("".join)


@st.composite
def transcripts(draw):
    names = st.sampled_from(["Speaker 1", "Speaker ?", "Dr. A_*", "Re: 1", "李"])
    speakers, start, turns = draw(st.sampled_from([names, st.none()])), 0, []
    for _ in range(draw(st.integers(0, 5))):
        start += draw(st.integers(1, 300)) / 64  # turns may overlap, as on two channels
        words = say(" ".join(draw(st.lists(WORD, min_size=1, max_size=5))), round(start, 2))
        turns.append((draw(speakers), words))
    warnings = [Notice("damage", "Audio is damaged or missing", (3, 5)), Notice("damage", "A*")]
    return transcript(
        *turns,
        name=f"a{draw(WORD)}",
        duration=draw(st.sampled_from([60.0, 3600.0, 3600.5, 7200.0])),
        warnings=warnings[: draw(st.integers(0, 2))],
    )


@given(transcripts())
def test_render_read_and_render_again_is_the_identity(talk):
    markdown = render(talk, talk.source.name, with_kinds=True)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "a.json")).write_text(to_text(talk, "json"), "utf-8")
        stored = read_times(path)
    saved = afresh(read_transcript(markdown, talk.source, stored))
    for kind in ("md", "json", "srt", "vtt", "rttm", "txt"):
        assert to_text(saved, kind) == to_text(talk, kind)
    assert to_text(afresh(read_transcript(markdown, talk.source, None))) == to_text(talk)


@pytest.mark.parametrize("name", ["speakers", "plain"])
def test_files_of_version_0_1_are_read_whole(name):
    path = Path(__file__).with_name("version_0_1") / f"{name}.md"
    saved = afresh(load_transcript(path))
    assert to_text(saved) == path.read_text("utf-8")
    without_kinds = re.sub(r' *"kind": .*\n', "", to_text(saved, "json"))
    assert without_kinds == path.with_suffix(".json").read_text("utf-8")


def test_changed_words_take_the_times_of_those_they_replace():
    saved = edited("cooper netties", "Kubernetes", "their", "that", "We do", "Look, we do")
    found = times(saved)
    assert (found["Kubernetes"], found["that"]) == ((9.5, 10.5), (4, 4.5))
    assert (found["Look,"], found["we"]) == ((1.2, 1.5), (1.5, 2))


def test_a_turn_split_joined_moved_or_deleted_keeps_its_words_times():
    second = "[00:07] Speaker 2: Yes, well.\n\n"
    for changes in [
        (" It is", "\n\n[00:03] Anna: It is"),  # a guessed stamp
        (" It is", "\n\nAnna: It is"),
        (" It is", "\nAnna: It is"),
        (" It is", "\n\nIt is"),
        ("\n\n[00:07] Speaker 2:", ""),
        ("\n\n[00:07]", " [00:07]"),
        (" So cooper netties runs the", "", "too slow.", "too slow. So cooper netties runs the"),
        (second, "", "for me.\n", f"for me.\n\n{second}"),
    ]:
        assert edited(*changes).words == TALK.words, changes
    assert edited(second, "").words == [w for w in TALK.words if w not in TALK.turns[1].words]
    assert summary(edited(" It is", "\n\nAnna: It is"))[1] == ("Anna", 5, "It is too slow.")
    assert summary(edited(" It is", "\n\nIt is"))[1] == ("Speaker 1", 5, "It is too slow.")


def test_a_rewritten_turn_keeps_its_span_and_a_new_one_starts_at_its_stamp():
    saved = edited("Rolling them out is easier for me.", "Мне так проще.\n\n[00:40] Anna: Да.")
    assert [(turn.start, turn.end) for turn in saved.turns[-2:]] == [(20, 23.5), (40, 40.3)]


def test_notes_are_not_speech():
    notes = "## Decisions\n\n- [00:09] ask Bob\n\nWe do not deploy on their side. Agreed!\n\n"
    hidden = "<!--\n[00:08] Anna: private\n-->\n\n"
    saved = edited("[00:09]", f"{notes}{hidden}[00:09]", "slow.", "slow. <!-- check -->")
    assert summary(saved) == summary(TALK)
    assert (
        "Yes, well.\n\nDecisions\n\n- [00:09] ask Bob\n\nWe do not deploy on their side. Agreed!"
        "\n\n[00:09] Speaker 1"
    ) in to_text(saved, "txt")


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "  \n").rstrip(),
        lambda text: text.replace("\n\n[", "\n["),
        lambda text: text.replace("[", "\\[").replace("]", "\\]").replace("---", "***"),
        lambda text: text.replace("- **", "*   __").replace("**:", "__:"),
        lambda text: text.replace(" their ", "\ntheir\n"),
        lambda text: re.sub(r"(Speaker \d:)", r"**\1**", text).replace("deploy", "*deploy*"),
        lambda text: re.sub(r"(\[.*Speaker \d):", r"**\1**:", text),
        lambda text: text.replace("too slow", "too ~~fast~~ slow"),
        lambda text: "---\ntags: [work]\n---\n" + text,
        lambda text: "\n---\ntags: [work]\n---\n" + text,
        lambda text: re.sub(r"(Speaker \d)", r"[[People/x|\1]]", text).replace("slow", "[[slow]]"),
        lambda text: text.replace("too slow.", "==too slow==.[^1] ^a1b2c3"),
        lambda text: re.sub(r"(?m)^\[.*", r"==\g<0>==", text).replace("slow", "==[[a|slow]]=="),
        lambda text: text.replace("\n\n[00:09]", " <!-- a\n\n-->[00:09]"),
        lambda text: text.replace("\n\n[00:09]", " <!-- a\n\n[00:09]-->"),
        lambda text: text.replace("[00:09]", "(0:09)").replace("[00:20]", "[00.20]"),
        lambda text: text.replace("Yes,", "~~No~~. Yes,").replace("side.", "side. ~~Ever~~."),
    ],
)
def test_any_editor_may_save_it(change):
    assert to_text(afresh(read(change(to_text(TALK))))) == to_text(TALK)


@pytest.mark.parametrize("label", ["Anna: ", "Anna:"])
def test_a_name_typed_into_a_plain_transcript_is_a_label_and_a_spoken_colon_is_not(label):
    talk = transcript((None, say("Hello there", 1)), (None, say("Note this well", 9)))
    saved = edited("Hello", f"{label}Hello", "Note", "Note:", talk=talk)
    assert summary(saved) == [("Anna", 1, "Hello there"), (None, 9, "Note: this well")]


def test_text_without_spaces_is_aligned_by_character():
    words = [Word(text, i, i + 1, -0.5) for i, text in enumerate(["我们", "今天", "开", "会。"])]
    saved = edited("开", "散", talk=transcript(("A", words)))
    assert saved.words == [*words[:2], Word("散", 2, 3), words[3]]
    assert [word.log_probability for word in saved.words] == [-0.5, -0.5, 0, -0.5]


@pytest.mark.parametrize("seed", range(3))
def test_untouched_words_keep_their_times_among_random_edits(seed):
    rng = random.Random(seed)
    turns = [
        Turn(
            "A", say(" ".join(f"w{rng.randrange(500)}" for _ in range(rng.randint(1, 30))), i * 15)
        )
        for i in range(60)
    ]
    lines, untouched = [], []
    for turn in turns:
        texts = []
        for word in turn.words:
            options = [word.text, " new", "", f"{word.text} new new", f" new{word.text}"]
            texts += rng.choices(options, [80, 5, 5, 5, 5])
            untouched += [word] * (word.text in texts[-1])
        lines.append(f"[{clock(turn.start, False)}] A:{''.join(texts)}\n\n")
    saved = read("".join(lines), replace(TALK, turns=turns))
    assert [word for word in saved.words if word.text != " new"] == untouched
    for turn in saved.turns:
        assert turn.words == sorted(turn.words, key=lambda word: word.start)
        assert all(word.end > word.start for word in turn.words)


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize(
    "name",
    ["Dr. Maria de la Cruz (Acme)", "the man who came from the tax office" * 2, "Acme: Anna Lee"],
)
def test_a_name_may_be_long_or_have_a_colon(name, timed):
    markdown = to_text(TALK).replace("Speaker 1", name)
    saved = read_transcript(markdown, TALK.source, Times.of(TALK) if timed else None)
    assert [(turn.speaker, turn.text) for turn in saved.turns] == [
        (turn.speaker.replace("Speaker 1", name), turn.text) for turn in TALK.turns
    ]


@pytest.mark.parametrize("name", ["the man who came from the tax office", "Acme: Anna Lee"])
def test_such_a_name_may_have_a_single_turn(name):
    talk = replace(TALK, turns=TALK.turns[1:])
    assert summary(edited("Speaker 1", name, talk=talk))[1] == (name, 9, TALK.turns[2].text)


def test_speech_before_a_colon_is_no_name():
    saved = edited(
        "Speaker 1: So cooper netties runs the updates", "So cooper netties runs the updates:"
    )
    assert summary(saved)[2] == (None, 9, "So cooper netties runs the updates: for us.")
    assert summary(edited("Yes,", "Yes:", "Rolling", "Yes: rolling"))[1][0] == "Speaker 2"


@pytest.mark.parametrize(
    "quoted",
    [" at [00:03] and", " at [00:03] Anna: said", "\n[00:03] and", " [00:01.00 - 00:02.00] and"],
)
def test_a_time_quoted_inside_a_turn_is_text(quoted):
    saved = edited("runs", f"runs{quoted}")
    assert [turn.start for turn in saved.turns] == [turn.start for turn in TALK.turns]
    assert quoted.strip() in saved.turns[2].text


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [(" on their", "\n- on their", "deploy - on their"), (" It is", "\n- It is", "side. - It is")],
)
def test_a_line_with_a_dash_continues_its_turn_and_a_list_does_not(old, new, text):
    saved = edited(old, new, "slow.", "slow.\n- ask Bob")
    assert (text in saved.turns[0].text, saved.turns[0].text[-5:]) == (True, "slow.")
    assert [note.text for note in saved.notes[1]] == ["ask Bob"]


def test_notes_and_front_matter_are_not_the_header():
    note = "## Next\n\n- Date: 12 March\n- Speakers: Bob\n- Warning: no lift\n\n"
    front = "---\nDuration: 5:00\ntags: [secret]\n---\n"
    saved = edited("[00:01]", f"{note}[00:01]", "me.\n", f"me.\n\n{note}", "# Tr", f"{front}# Tr")
    assert (saved.warnings, saved.typed_facts["Duration"]) == ([], "10:00")
    assert [len(notes) for notes in saved.notes.values()] == [4, 4]
    assert "secret" not in to_text(saved, "txt") + to_text(saved, "html")


def test_a_strike_over_several_turns_leaves_the_rest_with_its_speaker():
    saved = edited("It is", "~~It is", "So cooper", "So~~ cooper")
    assert summary(saved)[:2] == [
        ("Speaker 1", 1.5, "We do not deploy on their side."),
        ("Speaker 1", 9.5, "cooper netties runs the updates for us."),
    ]


@pytest.mark.parametrize("span", [(0.0, 0.0), (0.0, 0.5), (0.25, 70.5), None])
def test_a_warning_keeps_its_kind_and_span_whatever_it_says(tmp_path, span):
    talk = replace(TALK, warnings=[Notice("looping_text", "Audio is damaged", span)])
    (tmp_path / "a.md").write_text(render(talk, "talk.mp4", with_kinds=True))
    (tmp_path / "a.json").write_text(to_text(talk, "json"))
    assert load_transcript(tmp_path / "a.md").warnings == talk.warnings


@pytest.mark.parametrize(
    "start",
    [
        "---\ndate created: SECRET\n---\n",
        "---\n# SECRET\ntags: []\n---\n\n",
        '+++\ntitle = "SECRET"\n+++\n',
        "[//]: # (SECRET)\n\n",
    ],
)
def test_any_front_matter_is_private_and_a_tilde_alone_is_text(tmp_path, start):
    text = to_text(transcript(("A", say("From 5%% to 9%%: SPOKEN"))))
    (tmp_path / "a.md").write_text(start + text.replace("SPOKEN", "~5 or ~9, 1~2 or 3~4"))
    saved = load_transcript(tmp_path / "a.md")
    assert saved.text == "From 5%% to 9%%: ~5 or ~9, 1~2 or 3~4"
    assert "SECRET" not in to_text(saved) + to_text(saved, "txt")


@pytest.mark.parametrize("marks", [("~~", "~~"), ("<!-- ", " -->"), ("<del>", "</del>")])
def test_hiding_a_turns_opening_leaves_the_rest_with_its_speaker(marks):
    saved = edited("[00:09] Speaker 1: So", "{}[00:09] Speaker 1: So{}".format(*marks))
    assert summary(saved)[2] == ("Speaker 1", 9.5, "cooper netties runs the updates for us.")


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("speaker", [None, "Speaker 1"])
@pytest.mark.parametrize("seed", range(10))
def test_nothing_of_a_passage_that_was_struck_anywhere_is_left(seed, speaker, timed):
    rng, numbers = random.Random(seed), iter(range(100, 999))
    texts = [" ".join(f"w{next(numbers)}{rng.choice(':,.')}" for _ in range(5)) for _ in range(5)]
    talk = transcript(*((speaker, say(text, 9 * index)) for index, text in enumerate(texts)))
    words = list(re.finditer(r"w\d+.", markdown := to_text(talk)))
    first, last = sorted(rng.sample(range(len(words)), 2))
    start, end = words[first].start(), words[last].end()
    struck = f"{markdown[:start]}~~{markdown[start:end]}~~{markdown[end:]}"
    saved = read_transcript(struck, talk.source, Times.of(talk) if timed else None)
    for kind in ("txt", "md"):
        assert re.findall(r"w\d+", to_text(saved, kind)) == [
            word[0][:-1] for word in words[:first] + words[last + 1 :]
        ]


@pytest.mark.parametrize("timed", [True, False])
def test_a_list_of_contents_is_a_note_and_a_line_in_its_place_is_a_turn(timed):
    markdown = to_text(TALK).replace("[00:20]", "[00:15] (laughter)\n\n[00:21] (more)\n\n[00:20]")
    markdown = markdown.replace("[00:01]", "[00:00] Deploying\n[00:19] The updates\n\n[00:01]")
    markdown += "\n[00:05] about speed\n"
    saved = read_transcript(markdown, TALK.source, Times.of(TALK) if timed else None)
    assert [int(turn.start) for turn in saved.turns] == [1, 7, 9, 15, 21, 20]
    assert [note.text for notes in saved.notes.values() for note in notes] == [
        "[00:00] Deploying",
        "[00:19] The updates",
        "[00:05] about speed",
    ]


def test_a_wrapped_header_reads_the_same():
    talk = replace(TALK, warnings=[Notice("looping_text", "Text may be looping", (3, 9))])
    markdown = render(talk, "talk.mp4", with_kinds=True)
    wrapped = re.sub(
        r"(?m)^- .*", lambda line: re.sub(r"(?<=..) (?!kind|loop|--)", "\n  ", line[0]), markdown
    )
    assert to_text(afresh(read(wrapped, talk))) == to_text(talk)
    assert read(wrapped, talk).warnings == talk.warnings


def test_a_plain_transcript_may_have_no_break_spaces():
    talk = transcript((None, say("Hello there", 1)))
    saved = read(re.sub(r"(?<=\d) - (\S+) ", "\xa0-\xa0\\1\xa0", to_text(talk)), talk)
    assert summary(saved) == summary(talk)


def test_a_wrapped_word_before_a_colon_is_speech_and_a_known_name_is_a_reply():
    saved = edited(" the updates", "\nFriday: the updates", " for us", "\nSpeaker 2: for us")
    assert [(turn.speaker, turn.text) for turn in saved.turns[2:4]] == [
        ("Speaker 1", "So cooper netties runs Friday: the updates"),
        ("Speaker 2", "for us."),
    ]


def test_notes_keep_their_numbers_and_a_table_its_rows():
    saved = edited("me.\n", "me.\n\n1. Ship\n1. Tell Bob\n\n| a | *b* |\n|---|:-:|\n| 1 | 2 |\n")
    assert [note.text for note in saved.notes[4]] == [
        "1. Ship",
        "2. Tell Bob",
        "| a | b |",
        "| 1 | 2 |",
    ]


@pytest.mark.parametrize(
    ("typed", "counted"), [("2 ([[A|a]])", "1 ([[A|a]])"), ("Ann, Bo", "Ann, Bo")]
)
def test_what_was_typed_beside_the_count_of_speakers_stays(typed, counted):
    saved = edited("Speakers**: 2", f"Speakers**: {typed}", "Speaker 2", "Speaker 1")
    assert f"**Speakers**: {counted}\n" in to_text(saved)


@pytest.mark.parametrize("more", [" <!-- why -->", " ~~cooper~~", "."])
def test_a_long_strike_may_be_followed_by_another_private_part(more):
    saved = edited("Yes,", "~~Yes,", "So cooper", f"So~~{more}")
    assert summary(saved)[1] == ("Speaker 1", 10, "netties runs the updates for us.")


def test_a_name_that_is_hidden_everywhere_stays_so():
    saved = read(re.sub(r"(\[..:..\]) Speaker 2:", r"<!-- \1 Jane Roe: -->", to_text(TALK)))
    assert [turn.speaker for turn in saved.turns] == ["Speaker 1", None, "Speaker 1", None]
    assert "Jane" not in to_text(saved) + to_text(saved, "html")


@pytest.mark.parametrize("note", ["16:00 Speaker 2: send it", "a==b, c==d", "`~~` and `[[ x ]]`"])
def test_a_note_that_looks_like_markup_is_as_typed(note):
    saved = edited("me.\n", f"me.\n\n## Next\n\n{note}\n")
    assert saved.notes[4][1].text == note.replace("`", "")


def test_a_colon_inside_a_recognised_word_ends_no_label():
    talk = transcript((None, [Word("我知道", 1, 2), Word("了", 2, 3)]))
    assert summary(edited("我", "我：", talk=talk)) == [(None, 1, "我：知道了")]
