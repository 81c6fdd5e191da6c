import csv
import html
import io
import json
import re
import zipfile
from dataclasses import replace
from datetime import datetime

import docx
import pytest
import srt
import webvtt
from helpers import WINDOWS, body, say, transcript
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from pyannote.database.util import load_rttm

from transcriber import to_bytes, to_text
from transcriber.transcript import Notice, Word

HOSTILE = st.lists(
    st.sampled_from(
        [*"*_`~\\<>&;[]()!#|-a1Я \n\x1b", "<b>", "&amp;", "](x)", "-->", "**", "{\\an8}"]
    ),
    max_size=12,
).map("".join)
MEETING = transcript(
    (
        "Speaker 1",
        say("Rolling out updates on their side is a good deal easier for me " * 4, 1.234),
    ),
    ("Анна К", say("R&D says 2 < 3.", 40)),
    ("Speaker ?", say("Hm.", 50)),
    name="stand up.mp4",
    warnings=[Notice("missing_text", "Text may be missing", (61.5, 70))],
)


def test_the_whole_format():
    talk = transcript(
        ("Speaker 1", say("We don't deploy.", 547.96)),
        ("Speaker ?", say("Hm.", 558)),
        duration=1560.9,
        warnings=MEETING.warnings,
    )
    assert to_text(replace(talk, date=datetime(2027, 1, 2, 14, 30, 5))) == (
        "# Transcript: talk.mp4\n\n- **Date**: 2027-01-02 14:30:05\n- **Model**: small\n"
        "- **Language**: en (detected)\n- **Duration**: 26:00\n- **Speakers**: 1\n"
        "- **Warning**: Text may be missing from 01:01 to 01:10.\n\n---\n\n"
        "[09:07] Speaker 1: We don't deploy.\n\n[09:18] Speaker ?: Hm.\n"
    )


@pytest.mark.parametrize(
    ("speaker", "start", "duration", "line"),
    [
        ("A", 3599.99, 3600, "[59:59] A: a"),
        ("A", 5, 3600.5, "[00:00:05] A: a"),
        (None, 0.29, 60, "[00:00.29 - 00:00.79] a"),
        (None, 3661.999, 4000, "[01:01:01.99 - 01:01:02.49] a"),
    ],
)
def test_times(speaker, start, duration, line):
    assert body(to_text(transcript((speaker, say("a", start)), duration=duration))) == [line]


def test_ordinary_speech_gets_no_backslashes():
    text = "Well - it's $5 (or 10%), R&D #2, snake_case, 2 * 3 < 7 [music] a@b.com!"
    assert body(to_text(transcript((None, say(text)), name="my_call #2.mp3")))[0].endswith(text)


@given(HOSTILE, HOSTILE, HOSTILE)
def test_users_text_stays_text_in_markdown(speech, speaker, name):
    if WINDOWS:  # where these would begin a drive or a folder
        name = name.replace(":", "").replace("\\", "")
    talk = transcript((f"A{speaker}", say(f"{speech} x{speech}")), name=f"n{name}")
    tokens = MarkdownIt("commonmark").enable(["strikethrough", "table"]).parse(to_text(talk))
    title, *_, turn = (token.children for token in tokens if token.type == "inline")
    for inline, text in (
        (title, f"Transcript: n{name}"),
        (turn, f"[00:00] A{speaker}: {speech} x{speech}"),
    ):
        assert {token.type for token in inline} == {"text"}
        assert (
            "".join(token.content for token in inline).split()
            == text.replace("\x1b", "\ufffd").split()
        )


def test_independent_parsers_read_the_subtitles_back():
    from_srt = [
        (cue.start.total_seconds(), cue.end.total_seconds(), cue.content)
        for cue in srt.parse(to_text(MEETING, "srt"))
    ]
    captions = webvtt.from_string(to_text(MEETING, "vtt"))
    assert (
        " ".join(text for _, _, text in from_srt).split()
        == " ".join(f"{turn.speaker}: {turn.text}" for turn in MEETING.turns).split()
    )
    assert " ".join(html.unescape(c.text) for c in captions).split() == [
        w.text.strip() for w in MEETING.words
    ]
    assert [(c.start, c.end, c.voice) for c in captions][-2] == (
        "00:00:40.000",
        "00:00:42.500",
        "Анна К",
    )
    assert {start for start, _, _ in from_srt} <= {round(w.start, 3) for w in MEETING.words}
    assert {end for _, end, _ in from_srt[:-1]} <= {round(w.end, 3) for w in MEETING.words}


@given(st.lists(HOSTILE | st.text("ab", max_size=100), max_size=30), st.floats(0.1, 2))
def test_cues_keep_their_limits_and_hold_no_markup(parts, pace):
    talk = transcript(("A", say(" ".join(["x", *parts]), pace=pace)), ("B", say("y", 9999)))
    cues = list(srt.parse(to_text(talk, "srt")))
    for cue in cues:
        lines = cue.content.splitlines()
        assert len(lines) <= 2
        assert max(map(len, lines)) <= 42
        assert 0 < (cue.end - cue.start).total_seconds() <= 7.001
        assert not any(markup in cue.content for markup in ("<b", "{\\", "-->"))
    assert cues[-1].content == "B: y"
    assert "<b" not in to_text(talk, "vtt")


def test_rttm_is_read_back(tmp_path):
    (tmp_path / "a.rttm").write_text(to_text(MEETING, "rttm"), "utf-8")
    tracks = load_rttm(tmp_path / "a.rttm")["stand_up"].itertracks(yield_label=True)
    assert [(s.start, round(s.end, 3), who) for s, _, who in tracks] == [
        (1.234, 27.234, "Speaker_1"),
        (40, 42.5, "Анна_К"),
    ]


def test_json():
    data = json.loads(to_text(MEETING, "json"))
    assert (data["version"], data["speakers"]) == (1, ["Speaker 1", "Анна К"])
    assert data["words"][-1] == {"start": 50, "end": 50.5, "speaker": "Speaker ?", "text": " Hm."}
    assert [turn["text"] for turn in data["turns"]] == [turn.text for turn in MEETING.turns]
    assert (data["warnings"][0]["start"], data["warnings"][0]["end"]) == (61.5, 70)


def test_json_has_a_words_log_probability_if_it_is_known():
    talk = transcript((None, [Word(" sure", 0, 1), Word(" unsure", 1, 2, -1.23456)]))
    words = json.loads(to_text(talk, "json"))["words"]
    assert [word.get("log_probability") for word in words] == [None, -1.235]


def test_txt():
    text = to_text(MEETING, "txt")
    assert text.startswith("Transcript: stand up.mp4\n\nDate: 20")
    assert "\nSpeakers: 2\nWarning: Text may be missing from 01:01 to 01:10.\n\n" in text
    assert text.endswith("\n\n[00:40] Анна К: R&D says 2 < 3.\n\n[00:50] Speaker ?: Hm.\n")


def test_docx_has_bold_names_no_author_and_any_text():
    talk = transcript(("<A>", say("R&D \x00 \uffff *x*", 61)))
    document = docx.Document(io.BytesIO(to_bytes(talk, "docx")))
    title, header, turn, _ = document.paragraphs
    assert (title.text, title.style.name) == ("Transcript: talk.mp4", "Title")
    assert "Duration: 10:00" in header.text
    assert turn.text == "[01:01]\t<A>: R&D \ufffd \ufffd *x*"
    assert [run.text for run in turn.runs if run.bold] == ["<A>: "]
    assert document.core_properties.author == ""


def test_docx_marks_the_direction_and_language_of_each_script():
    talk = transcript(("Anna", say("Zoom שלום לכולם, 12.")), ("李", say("“你好”", 9)))
    content = to_bytes(replace(talk, languages=["he", "zh", "en"]), "docx")
    _, _, hebrew, chinese, _ = docx.Document(io.BytesIO(content)).paragraphs
    assert [run.text for run in hebrew.runs if run.font.rtl] == ["שלום לכולם, 12."]
    assert re.findall(r"<w:(bidi|ind)\b", hebrew._p.xml + chinese._p.xml) == ["bidi", "ind", "ind"]
    assert chinese._p.xml.count('w:hint="eastAsia"') == 2
    for part in ("styles", "settings"):
        xml = zipfile.ZipFile(io.BytesIO(content)).read(f"word/{part}.xml").decode()
        assert all(f"w:{one}" in xml for one in ('val="en"', 'eastAsia="zh-CN"', 'bidi="he"'))


def test_csv_has_a_row_for_each_turn_and_no_formula():
    texts = ['Да, он сказал "нет".', "=1+1", "-5 now;=A1,@x", "a - b, -c"]
    talk = transcript(
        *((name, say(t, 3599.96)) for name, t in zip(["Аня", "+Bo", None, "C"], texts, strict=True))
    )
    content = to_bytes(talk, "csv")
    assert content.startswith(b"\xef\xbb\xbfstart,end,speaker,text\r\n")
    assert list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))[1:] == [
        ["00:59:59.9", "01:00:01.9", "Аня", texts[0]],
        ["00:59:59.9", "01:00:00.4", "'+Bo", "'=1+1"],
        ["00:59:59.9", "01:00:00.9", "", "'-5 now;'=A1,'@x"],
        ["00:59:59.9", "01:00:01.9", "C", texts[3]],
    ]
