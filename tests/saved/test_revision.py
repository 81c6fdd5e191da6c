"""Reruns over finished transcripts: formats that follow the Markdown, and `update`."""

import io
import json
import os

import docx
import numpy as np
import pytest
import soundfile
from helpers import DIALOGUE, body, finish, undated
from tones import RATE, speech


def loads(folder):
    return len(folder.events("load engine")), len(folder.events("load diarizer"))


def configure(folder, replacement):
    (folder.folder / ".transcriber.toml").write_text(f"[replace]\n{replacement}\n")


def test_formats_follow_an_edit_with_no_model_and_leave_the_markdown_alone(folder):
    folder.record("a.wav")
    folder.transcribe("--diarize", "--formats=json,srt")
    before = json.loads(folder.read("a", "json"))["words"]
    folder.edit("a", "Speaker 2", "Boris")
    folder.edit("a", "boris\n", "Hello\n")
    markdown, modified = folder.read("a"), folder.path("a").stat().st_mtime_ns
    everything = "--diarize", "--formats=json,srt,vtt,rttm,html,txt,docx"
    status, output = folder.transcribe(*everything)
    assert (status, "Kept" in output, loads(folder)) == (0, False, (1, 1))
    assert (folder.read("a"), folder.path("a").stat().st_mtime_ns) == (markdown, modified)
    for kind in ("json", "srt", "vtt", "rttm", "html", "txt"):
        assert ("Boris" in folder.read("a", kind), "Speaker 2" in folder.read("a", "srt")) == (1, 0)
    document = docx.Document(io.BytesIO(folder.path("a", "docx").read_bytes()))
    assert document.paragraphs[3].text == f"[00:04]\tBoris: {'boris ' * 5}Hello"
    after = json.loads(folder.read("a", "json"))["words"]
    assert [(w["start"], w["end"]) for w in after] == [(w["start"], w["end"]) for w in before]
    assert "0 done, 1 skipped" in folder.transcribe(*everything)[1]


def test_without_json_only_formats_with_times_hear_the_recording_again(folder):
    folder.record("a.wav", ("anna", 2), ("boris", 1), ("clara", 1))
    folder.transcribe()
    folder.edit("a", "anna anna", "")
    folder.transcribe("--formats=txt,docx")
    assert loads(folder) == (1, 0)
    folder.transcribe("--formats=srt")
    assert folder.read("a", "srt") == "1\n00:00:01,500 --> 00:00:02,400\nboris clara\n\n"
    assert len(folder.files()) == 6  # with the record


def test_another_recordings_json_or_record_is_not_used(folder):
    folder.record("a.wav", 9, ("anna", 1))
    folder.record("b.wav", ("anna", 1))
    folder.transcribe("--formats=json")
    folder.path("a", "json").replace(folder.path("b", "json"))
    folder.path("a", "record").replace(folder.path("b", "record"))
    folder.transcribe("recordings/b.wav", "--formats=vtt")
    assert ("00:00:00.500 --> " in folder.read("b", "vtt"), loads(folder)) == (
        1,
        (2, 0),
    )


def test_an_edited_format_is_kept_when_the_markdown_overtakes_it(folder):
    folder.record("a.wav")
    folder.transcribe("--formats=txt")
    folder.edit("a", "anna", "mine", "txt")
    assert "1 skipped" in folder.transcribe("--formats=txt")[1]
    folder.edit("a", "boris", "Boris")
    folder.transcribe("--formats=txt")
    assert ("Boris" in folder.read("a", "txt"), "mine" in folder.read("a", "kept-1.txt")) == (1, 1)


@pytest.mark.parametrize(("encoding", "said"), [("utf-16", "as UTF-8"), ("utf-8", "with a time")])
def test_a_markdown_that_cannot_be_read_back_is_named_and_left(folder, encoding, said):
    folder.record("a.wav")
    folder.transcribe()
    folder.path("a").write_text(folder.read("a").replace("[", ""), encoding)
    status, output = folder.transcribe("--formats=srt")
    assert (status, said in output, len(folder.files()), loads(folder)) == (2, True, 2, (1, 0))


def test_update_adds_speakers_without_recognition_and_keeps_all_that_was_typed(folder):
    folder.record("a.wav", ("anna", 3), ("boris", 3), 3, ("boris", 12), 3, ("anna", 12))
    folder.transcribe("--formats=json,srt")
    folder.edit("a", "] anna anna anna boris", "] anna **Hi** anna <!-- sure? --> boris")
    folder.edit("a", "] boris", "] Mr B: boris")
    folder.edit("a", "\n\n[00:15", "\n\n> My *note*\n\nBuy milk.\n\n[00:15")
    folder.edit("a", "- **Model", "- **Place**: Oslo\n- **Model")
    typed = folder.read("a")
    assert folder.transcribe("--update", "--diarize")[0] == 0
    assert loads(folder) == (1, 1)
    assert [text[:50] for text in body(folder.read("a"))] == [
        "[00:00] Speaker 1: anna **Hi** anna <!-- sure? -->",
        "[00:02] Mr B: boris boris boris",
        "[00:06.49 - 00:12.40] Mr B: boris boris boris bori",
        "> My *note*",
        "Buy milk.",
        "[00:15] Speaker 1: anna anna anna anna anna anna a",
    ]
    assert "- **Place**: Oslo\n" in folder.read("a")
    assert "- **Speakers**: 2\n" in folder.read("a")
    assert "Speaker 1: anna Hi anna\n" in folder.read("a", "srt")
    assert folder.read("a", "kept-1.md") == typed
    assert "0 done, 1 skipped" in folder.transcribe("--update", "--diarize")[1]
    assert "kept-2.md" in folder.transcribe("--force")[1]  # it still holds the edits


def test_update_gives_what_a_fresh_run_would_and_keeps_no_copy_of_an_unedited_file(folder):
    folder.record("a.wav", *DIALOGUE, ("clara", 3))
    left, right = speech(("anna", 12), 3.0), speech(3, ("boris", 12))
    soundfile.write(folder.recordings / "b.wav", np.stack([left, right], axis=1), RATE)
    folder.transcribe("--split-channels")
    folder.transcribe("--split-channels", "--update", "--diarize")
    updated = [undated(folder.read(name)) for name in "ab"]
    folder.transcribe("--split-channels", "--force", "--diarize")
    assert updated == [undated(folder.read(name)) for name in "ab"]
    assert len(folder.files()) == 4


def test_update_replaces_in_speech_only_once_and_with_no_model(folder):
    folder.record("a.wav", ("anna", 1), ("boris", 1))
    folder.transcribe()
    folder.edit("a", "boris\n", "boris\n\n## On boris\n")
    configure(folder, '"boris" = "<Boris B.>"')
    assert "add update=1" in folder.transcribe()[1]
    assert "Replaced text in 1 place\n" in folder.transcribe("--update")[1]
    assert "update=1" not in folder.transcribe()[1]
    assert "1 skipped" in folder.transcribe("--update")[1]
    assert body(folder.read("a")) == ["[00:00.50 - 00:01.40] anna \\<Boris B.>", "## On boris"]
    assert loads(folder) == (1, 0)


def test_update_keeps_corrected_numbers_unless_another_count_is_asked_for(folder):
    folder.record("a.wav", *DIALOGUE, ("clara", 12))
    folder.transcribe("--diarize")
    folder.edit("a", "Speaker 3", "Speaker 2")
    folder.edit("a", "Speaker 1", "Anna")
    assert "1 skipped" in folder.transcribe("--update", "--speakers=2")[1]
    folder.transcribe("--update", "--speakers=3")
    labels = [text[8:].split(":")[0] for text in body(folder.read("a"))]
    assert labels == ["Anna", "Speaker 2", "Anna", "Speaker 2", "Speaker 3"]


def test_update_of_one_voice_says_so_once(folder):
    folder.record("a.wav", ("anna", 5))
    folder.transcribe()
    assert folder.transcribe("--update", "--diarize")[0] == 1
    assert "Only one voice" in folder.read("a")
    assert "1 skipped" in folder.transcribe("--update", "--diarize")[1]


def test_update_replaces_labels_and_keeps_the_version_that_it_changed(folder):
    folder.record("a.wav", *DIALOGUE)
    folder.transcribe("--diarize", "--formats=json,srt")
    for number, (table, places) in enumerate(
        [('"Speaker 1" = "Dr Kim"\n"speaker" = "x"', 2), ('"kim" = "P01"\n"anna" = "Anna"', 14)], 1
    ):
        before = folder.read("a")
        configure(folder, table)
        assert f"in {places} places" in folder.transcribe("--update")[1]
        assert folder.read("a", f"kept-{number}.md") == before
    assert "[00:00] Dr P01: Anna Anna" in folder.read("a")
    assert "[00:04] Speaker 2: boris" in folder.read("a")
    assert not any("Kim" in folder.read("a", kind) for kind in ("md", "json", "srt", "record"))


def test_update_leaves_struck_text_struck_and_comments_unreplaced(folder):
    folder.record("a.wav", ("anna", 12), ("clara", 1), ("boris", 12))
    folder.transcribe("--formats=srt")
    folder.edit("a", "anna clara boris", "~~anna clara boris~~ <!-- boris -->")
    configure(folder, '"boris" = "Bob"')
    folder.transcribe("--update", "--diarize")
    assert [turn[:9] for turn in body(folder.read("a"))] == ["[00:00] S", "[00:07] S"]
    assert "~~anna clara boris~~ <!-- boris -->" in folder.read("a")
    assert folder.read("a", "srt").count("anna") == folder.read("a", "srt").count("Bob") == 11


def test_skipped_recordings_are_advised_update_only_where_it_may_help(folder):
    folder.record("a.wav")
    folder.transcribe("--diarize")
    configure(folder, '"ann" = "Anne"\n"transcript" = "minutes"')
    assert "update=1" not in folder.transcribe("--speakers=2")[1]
    assert "update=1" in folder.transcribe("--speakers=3")[1]
    folder.transcribe("--speakers=3", "--update")
    assert "update=1" not in folder.transcribe("--speakers=3")[1]


def test_an_edit_made_while_update_runs_is_kept(project):
    project.record("a.wav")
    project.doit()
    run = project.hold("doit", "update=1", "diarize=1")
    path = project.recordings / "a-transcript.md"
    status, edited = path.stat(), project.read("a").replace("boris", "Boris")
    path.write_text(edited, "utf-8", newline="")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    project.gate.unlink()
    assert "edited in the meantime" in finish(run)[1]
    assert (project.read("a"), project.files()) == (edited, {"a.wav", path.name})
