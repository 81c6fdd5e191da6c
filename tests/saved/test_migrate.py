"""Folders as releases 0.1.0 and 0.2.0 wrote them, with every format, on the fake models."""

import io
import json
import os
import zipfile
import zlib
from pathlib import Path

import docx
import pytest
from helpers import DIALOGUE

from transcriber import load_transcript


@pytest.fixture(params=["0.1.0", "0.2.0", "0.2.0 with its marks"])
def written(request, folder):
    """The content of each file, by its format."""
    folder.record("a.wav", *DIALOGUE, ("clara", 3), ("mumble", 8))
    archive = Path(__file__).with_name("releases") / f"{request.param[:5]}.zip"
    zipfile.ZipFile(archive).extractall(folder.recordings)
    files = {path.suffix[1:]: path.read_bytes() for path in folder.recordings.glob("a-*")}
    folder.is_marked = "marks" in request.param
    for kind, content in files.items() if folder.is_marked else ():
        time = 10**18 + (zlib.crc32(content) % 99_999 + 1) * 100
        os.utime(folder.path("a", kind), ns=(time, time))
    return files


def text_of(path):
    if path.suffix == ".docx":
        return "\n".join(
            one.text for one in docx.Document(io.BytesIO(path.read_bytes())).paragraphs
        )
    return path.read_text("utf-8")


def test_an_unedited_folder_opens_whole_and_stays_as_it_is(folder, written):
    saved, data = load_transcript(folder.path("a")), json.loads(written["json"])
    assert [(w.text, w.start, w.end) for w in saved.words] == [
        (w["text"], w["start"], w["end"]) for w in data["words"]
    ]
    assert [turn.speaker for turn in saved.turns] == [turn["speaker"] for turn in data["turns"]]
    assert {(w.kind, w.span) for w in saved.warnings} == {
        ("missing_text" if w["end"] else "small_speaker", w["end"] and (w["start"], w["end"]))
        for w in data["warnings"]
    }
    assert "wrote a-transcript.record\n" in folder.transcribe()[1]
    assert "0 done, 1 skipped" in folder.transcribe("--diarize", "--formats", ",".join(written))[1]
    assert {kind: folder.path("a", kind).read_bytes() for kind in written} == written


@pytest.mark.parametrize("has_run", [False, True])
def test_an_edit_reaches_every_export_and_an_edited_export_is_kept(folder, written, has_run):
    folder.edit("a", ",500 ", ",400 ", "srt")
    if has_run:
        folder.transcribe()
    folder.edit("a", "Speaker 2", "Kim")
    status, output = folder.transcribe()
    assert (status, folder.events("load engine")) == (0, [])
    for kind in written:
        assert "Kim" in text_of(folder.path("a", kind)), kind
    assert ",400 " in folder.read("a", "kept-1.srt")
    assert output.count("Kept") == (1 if folder.is_marked else len(written) - 1)
    assert (
        json.loads(folder.read("a", "json"))["warnings"][0]["start"]
        == (json.loads(written["json"])["warnings"][0]["start"])
    )


def test_a_file_of_the_users_own_is_left_alone(folder, written):
    folder.path("a", "txt").write_text(f"My minutes\n\n{folder.read('a')}")
    folder.edit("a", "clara", "Clara")
    folder.transcribe()
    assert folder.read("a", "txt").startswith("My minutes")
