"""Exports follow the Markdown's content, hold nothing that was removed, and need no recording."""

import json
import random
import re
import shutil
import stat
import zipfile

import pytest
from helpers import DIALOGUE, body, not_on_windows, say

from transcriber import TranscriberError, load_transcript, to_text
from transcriber.saved import TranscriptFiles
from transcriber.settings import FORMATS
from transcriber.transcript import Turn

EVERYTHING = "--diarize", f"--formats={','.join(FORMATS)}"


def holders(folder, text):
    """The files that have this text, also inside a Word file."""

    def content(path):
        is_word = path.suffix == ".docx"
        return zipfile.ZipFile(path).read("word/document.xml") if is_word else path.read_bytes()

    paths = folder.recordings.glob("*-transcript.*")
    return {path.name.partition(".")[2] for path in paths if text.encode() in content(path)}


@pytest.mark.parametrize(
    "hidden",
    [
        "~~{}~~",
        "**~~{}~~**",
        "~~ {} ~~",
        "~{}~",
        "<del>{}</del>",
        '<DEL title="x">{}</DEL>',
        '<span style="text-decoration: line-through">{}</span>',
        "<!— {} —>",
        "%%{}%%",
        "<!-- {} -->",
        "<!-- Kim\n\n[00:09] Kim: {} -->",
        "",
    ],
)
def test_what_was_removed_is_in_no_other_file_after_any_run(folder, hidden):
    folder.record("a.wav", ("anna", 12), ("boris", 6), ("clara", 1), ("boris", 6))
    folder.transcribe(*EVERYTHING)
    assert holders(folder, "clara") == {*FORMATS, "record"} - {"rttm"}
    folder.edit("a", "clara", hidden.format("clara"))
    assert folder.transcribe()[0] == 0
    assert holders(folder, "clara") | holders(folder, "Kim") == ({"md"} if hidden else set())
    assert holders(folder, "Speaker 3") == {"md"}


def test_text_that_is_typed_again_has_its_time_without_recognition(folder):
    folder.record("a.wav", ("anna", 2), ("clara", 2), ("boris", 2))
    folder.transcribe("--formats=txt")
    markdown, words = folder.read("a"), load_transcript(folder.path("a")).words
    folder.edit("a", "clara ", "")
    folder.transcribe()
    folder.path("a").write_text(markdown)
    folder.transcribe("--formats=srt")
    assert load_transcript(folder.path("a")).words == words
    assert len(folder.events("load engine")) == 1


@pytest.mark.parametrize(("new", "newline"), [("Hello", "\r\n"), ("Hello", "\n"), ("Hi", "\n")])
def test_an_older_export_that_is_restored_is_refreshed_without_a_copy(folder, new, newline):
    folder.record("a.wav")
    folder.transcribe("--formats=srt")
    older = folder.read("a", "srt")
    folder.edit("a", "boris", new)
    folder.transcribe()
    folder.path("a", "srt").write_text(older, newline=newline)
    folder.transcribe()
    assert holders(folder, "boris") == set()


def test_exports_follow_after_their_recording_is_gone(folder):
    recording = folder.record("a.wav")
    folder.transcribe("--formats=srt")
    recording.unlink()
    assert "No recordings found" in folder.transcribe()[1]
    folder.edit("a", "boris", "Hello")
    assert folder.transcribe("--force", "--formats=vtt")[0] == 0
    assert holders(folder, "Hello") == {"md", "srt", "record"}


@not_on_windows("has no permission bits")
def test_exports_are_as_private_as_the_markdown(folder):
    folder.record("a.wav")
    folder.transcribe("--formats=srt")
    folder.edit("a", "boris", "Hello")
    folder.path("a").chmod(0o400)
    folder.transcribe("--formats=txt")
    modes = {stat.S_IMODE(folder.path("a", k).stat().st_mode) for k in ("srt", "txt", "record")}
    assert modes == {0o600}


def test_a_transcript_is_exported_without_its_recording(folder):
    recording = folder.record("a.wav")
    folder.transcribe("--diarize")
    recording.unlink()
    folder.edit("a", "Speaker 2", "Kim")
    status, output = folder.transcribe(folder.path("a"), "--formats=docx")
    assert (status, "stamps" in output, holders(folder, "Kim")) == (0, False, {"md", "docx"})
    status, output = folder.transcribe(folder.path("a"), "--formats=srt", "--output-dir=out")
    subtitles = (folder.folder / "out" / "a-transcript.srt").read_text()
    assert (status, "Timed from the turns' stamps" in output) == (0, True)
    assert "00:00:04,000 --> 00:00:07,000\nKim: boris" in subtitles
    status, output = folder.transcribe(folder.path("a"), "--formats=srt", "--stdout")
    assert (status, output.startswith(subtitles), "stamps" in output) == (0, True, True)
    folder.transcribe(folder.path("a"), "--formats=json")
    assert not load_transcript(folder.path("a")).has_word_times
    assert len(folder.events("load engine")) == 1
    for flags, said in [(["--force"], "name the rec"), (["--update", "--speakers=3"], "not there")]:
        status, output = folder.transcribe(folder.path("a"), *flags)
        assert (status, said in output) == (2, True)


def test_rttm_needs_diarize_only_for_a_recording(folder):
    folder.record("a.wav")
    status, output = folder.doit("formats=rttm")
    assert (status > 0, "needs diarize=1" in output, folder.events("load engine")) == (
        True,
        True,
        [],
    )
    folder.transcribe()
    assert "it has none" in folder.transcribe(folder.path("a"), "--formats=rttm")[1]
    folder.transcribe("--diarize", "--update")
    assert "add formats=docx" in folder.transcribe(folder.path("a"))[1]
    assert folder.transcribe(folder.path("a"), "--formats=rttm")[0] == 0
    assert "Speaker_2" in folder.read("a", "rttm")


def test_exports_follow_without_their_recording_and_their_record(folder):
    recording = folder.record("a.wav", ("anna", 6), ("boris", 1))
    folder.transcribe("--formats=txt")
    recording.unlink()
    folder.path("a", "record").unlink()
    folder.edit("a", "boris", "~~boris~~")
    folder.path("b").write_text("No exports, and not UTF-8", "utf-16")
    folder.path("c").write_text("# By another tool\n\n[00:01] Anna: hello there\n")
    folder.path("c", "vtt").write_text(other := "WEBVTT\n\n00:01.000 --> 00:04.000\nAnna: hello\n")
    assert (folder.transcribe()[0], folder.read("c", "vtt")) == (0, other)
    assert holders(folder, "boris") == {"md", "kept-1.txt"}


@pytest.mark.parametrize("flags", [[], ["--stdout"]])
def test_a_transcript_that_is_named_takes_word_times_from_its_recording(folder, flags):
    folder.record("a.wav")
    folder.transcribe("--diarize")
    folder.edit("a", "Speaker 1", "Kim")
    output = folder.transcribe(folder.path("a"), "--formats=srt", *flags)[1]
    assert "00:00:00,500 --> 00:00:03,400\nKim:" in (output if flags else folder.read("a", "srt"))


@pytest.mark.parametrize("case", ["its folder", "together", "one after the other"])
def test_exports_do_not_take_the_place_of_another_transcripts(folder, case):
    folder.record("a.wav")
    folder.transcribe()
    other = shutil.copytree(folder.recordings, folder.folder / "other") / "a-transcript.md"
    flags = "--formats=txt", f"--output-dir={'other' if case == 'its folder' else 'out'}"
    if case == "one after the other":
        assert folder.transcribe(other, *flags)[0] == 0
    status, output = folder.transcribe(folder.path("a"), *[other] * (case == "together"), *flags)
    assert (status, f"would take the place of those of {other}" in output) == (2, True)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda text: f"{text}<<<<<<< HEAD\na\n=======\nb\n>>>>>>> c\n", "<<<<<<< on line 13"),
        (lambda text: f"{text}<!-- private\n", "comment on line 13"),
        (lambda text: f"{text}~~private\n\n~~also~~\n", "~~ on line 13"),
        (lambda text: f"{text}~~a\n\nb~~ private~~\n", "~~ on line 15"),
        (lambda text: f"{text}~~a\n\nb ~~c\n", "both must touch"),
    ],
)
def test_an_ambiguous_markdown_is_an_error_that_names_the_line(folder, change, said):
    folder.record("a.wav")
    folder.transcribe("--formats=txt")
    exported = folder.read("a", "txt")
    folder.path("a").write_text(change(folder.read("a")))
    status, output = folder.transcribe()
    assert (status, said in output, folder.read("a", "txt")) == (2, True, exported)
    with pytest.raises(TranscriberError, match=said):
        load_transcript(folder.path("a"))


def test_utf16_is_an_error_and_force_keeps_it(folder):
    folder.record("a.wav")
    folder.transcribe()
    folder.path("a").write_text(folder.read("a"), "utf-16")
    folder.record("a.wav", ("clara", 2))
    status, output = folder.transcribe()
    assert (status, "save it as UTF-8" in output) == (2, True)
    assert "kept-1.md" in folder.transcribe("--force")[1]


def test_exports_show_the_speakers_and_warnings_that_still_hold(folder):
    def warnings():
        folder.transcribe()
        return [
            (w["kind"], w["text"][:12]) for w in json.loads(folder.read("a", "json"))["warnings"]
        ]

    folder.record("a.wav", *DIALOGUE * 3, ("clara", 3), 1, ("ghost", 2), 3, ("ghost", 1))
    folder.transcribe("--speakers=4", "--formats=json,txt,html")
    folder.edit("a", "Asked for", "Wanted")
    assert warnings() == [
        ("small_speaker", "Speaker 3 ha"),
        ("speaker_count", "Wanted 4 spe"),
        ("unknown_speaker", "3 words have"),
    ]
    folder.edit("a", "Speaker 3", "Speaker 1")
    folder.edit("a", "Speaker ?: ghost ghost", "Speaker 1: ghost ghost")
    assert warnings() == [("unknown_speaker", "1 word has n")]
    assert "Speakers: 2\nWarning: 1 word" in folder.read("a", "txt")
    assert holders(folder, "has only 1 s") == {"md"}


def save(files, changes, inserted=None):
    files.markdown.write_text(files.document.edited(changes, inserted=inserted).text, "utf-8")
    return TranscriptFiles(files.markdown)


@pytest.fixture
def files(folder):
    folder.record("a.wav", ("anna", 12), ("boris", 12), ("clara", 12))
    folder.transcribe("--diarize", "--formats=txt")
    folder.edit("a", ": anna anna", ": **Well** ~~no~~ yes <!-- sure? -->")
    folder.edit("a", "boris\n", "boris <!-- ask -->\n\n## Part two\n")
    return TranscriptFiles(folder.path("a"))


def test_turns_are_saved_with_all_that_was_typed_around_them(folder, files):
    first, _, third = files.transcript.turns
    assert [note.text for note in files.transcript.notes[2]] == ["Part two"]
    changes = {
        0: [Turn("A: B", first.words[:3] + say("2*3", 2)), Turn("Kim", first.words[9:])],
        1: [],
    }
    saved = save(files, changes, {(3, 0): [Turn("Kim", say("Bye.", third.end))]})
    assert body(folder.read("a")) == [
        "[00:00] A\\: B: **Well** ~~no~~ yes <!-- sure? --> anna 2\\*3",
        "[00:04] Kim: anna anna anna",
        "<!-- ask -->",
        "## Part two",
        f"[00:12] Speaker 3: {third.text}",
        "[00:18] Kim: Bye.",
    ]
    assert saved.transcript.speakers == ["A: B", "Kim", "Speaker 3"]
    assert saved.stale() == ["txt"]
    assert "sure?" not in to_text(saved.transcript)


@pytest.mark.parametrize("seed", range(10))
def test_random_changes_of_turns_are_read_back_and_lose_no_comment(tmp_path, seed):
    rng, path = random.Random(seed), tmp_path / "a.md"
    marks = ["{}"] * 6 + ["**{}**", "[{}](x)", "{0} ~~s{0}~~", "{0} <!-- s{0} -->", "{}\\*"]
    lines = [
        f"[00:{i}0] A: " + " ".join(rng.choice(marks).format(f"w{i}{j}") for j in range(8))
        for i in range(5)
    ]
    text = "".join(line + rng.choice([" ", "\n", "\n\n", "\n\n## sNote\n\n"]) for line in lines)
    path.write_text(text)
    files = TranscriptFiles(path)
    changes = {}
    for number, turn in enumerate(files.transcript.turns):
        words = [rng.choice([word] * 4 + say("<new>", word.start)) for word in turn.words]
        cut = rng.randint(1, 7)
        halves = [Turn("A", words[:cut]), Turn("B", words[cut:])]
        changes[number] = rng.choice([[], [turn], [Turn("A", words)], halves, halves[1:]])
    saved = save(files, changes).transcript
    wanted = [turn for turns in changes.values() for turn in turns]
    assert [(t.speaker, t.text) for t in saved.turns] == [(t.speaker, t.text) for t in wanted]
    private = r"~~s\w+~~|<!-- s\w+ -->|\n## sNote\n"
    assert re.findall(private, "\n" + path.read_text()) == re.findall(private, text)
