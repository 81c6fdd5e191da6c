"""Nothing that a person wrote, and no other recording's transcript, is destroyed."""

import json
import os
import random
import re
import shutil
import subprocess
import time
import zipfile

import pytest
from helpers import WINDOWS, not_on_windows

from transcriber import load_transcript
from transcriber.files.planning import plan
from transcriber.settings import Settings

SPEECH = r"anna|boris|clara|word\d+"


def test_force_keeps_an_edited_file_and_no_other(folder):
    folder.record("a.wav")
    folder.transcribe("--formats", "srt,vtt")
    assert "Kept" not in folder.transcribe("--force", "--diarize")[1]
    assert "Speaker 1" in folder.read("a", "srt")
    for number in (1, 2):
        folder.edit("a", "boris", f"edit{number}")
        folder.edit("a", "anna", f"cue{number}", "vtt")
        assert (
            f"as a-transcript.kept-{number}.md" in folder.transcribe("--force", "--formats=vtt")[1]
        )
    for number in (1, 2):
        assert f"edit{number}" in folder.read("a", f"kept-{number}.md")
        assert f"cue{number}" in folder.read("a", f"kept-{number}.vtt")
    assert not any(name.endswith("srt") and "kept" in name for name in folder.files())


def test_update_keeps_the_line_endings_that_an_editor_saved(folder):
    folder.record("a.wav")
    folder.transcribe()
    (path := folder.path("a")).write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    folder.transcribe("--update", "--diarize")
    content = path.read_bytes()
    assert (b"Speaker 1" in content, content.count(b"\r\n")) == (True, content.count(b"\n"))


def test_someone_elses_file_is_left_alone_or_kept(folder):
    folder.record("a.wav")
    for kind in ("srt", "vtt"):
        folder.path("a", kind).write_text("my subtitles")
    folder.transcribe("--formats", "vtt")
    folder.transcribe("--force")
    assert folder.read("a", "srt") == folder.read("a", "kept-1.vtt") == "my subtitles"
    assert "anna" in folder.read("a", "vtt")


def test_formats_that_were_copied_without_their_record_are_still_redone(folder):
    folder.record("a.wav")
    folder.transcribe("--formats", "srt")
    folder.path("a", "record").unlink()
    folder.transcribe("--force", "--diarize")
    assert "Speaker 1" in folder.read("a", "srt")


def test_a_transcript_that_another_program_has_open_for_a_moment_is_replaced(folder, monkeypatch):
    def replace(source, target):
        refusals.append(target)
        if len(refusals) < 3:
            raise PermissionError(13, "Access is denied")
        os.replace(source, target)  # noqa: PTH105  Path's own is patched

    refusals = []
    folder.record("a.wav")
    monkeypatch.setattr("transcriber.models.moving._PAUSES", (0, 0))
    monkeypatch.setattr("pathlib.Path.replace", replace)
    assert folder.transcribe()[0] == 0
    assert "anna" in folder.read("a")


@not_on_windows("lets only administrators make links")
def test_a_linked_transcript_stays_a_link(folder, tmp_path):
    folder.record("a.wav")
    folder.transcribe()
    note = folder.path("a").replace(tmp_path / "note.md")
    folder.path("a").symlink_to(note)
    folder.transcribe("--force", "--diarize")
    assert folder.path("a").is_symlink()
    assert "Speaker 1" in note.read_text()


def text_of(path):
    if path.suffix == ".docx":
        return zipfile.ZipFile(path).read("word/document.xml").decode()
    text = path.read_text("utf-8")
    return str(json.loads(text)["turns"]) if path.suffix == ".json" else text


@pytest.mark.parametrize("seed", range(6))
def test_no_sequence_of_changes_loses_an_edit_or_a_transcript(folder, seed):
    rng = random.Random(seed)
    names = ["a.wav", "a.mp3", "b.wav", "c.wav" if WINDOWS else "B.wav"]
    spoken = {}  # the words of each recording, by its name
    must_survive = set()

    def add(name):  # or replace; all are of one size, the hardest case
        spoken[name] = rng.choices(["anna", "boris", "clara"], k=5)
        folder.record(name, *((voice, 1) for voice in spoken[name]))
        time.sleep(0.02 * WINDOWS)  # there, only the time tells files of one size apart

    def rename(name):
        if name in spoken and (new := rng.choice(names)) != name:
            shutil.move(folder.recordings / name, folder.recordings / new)
            spoken[new] = spoken.pop(name)

    def delete(name):
        if spoken.pop(name, None):
            (folder.recordings / name).unlink()

    def outputs():
        return sorted(folder.recordings.glob("*-transcript.???")) + markdowns()

    def markdowns():
        return sorted(folder.recordings.glob("*-transcript.md"))

    def edit(_):
        if paths := outputs():
            note = f"note {rng.random()}"
            with rng.choice(paths).open("a") as file:
                file.write(f"\n{note}\n")
            must_survive.add(note)

    def delete_transcript(_):
        if paths := markdowns():
            text = (path := rng.choice(paths)).read_text()
            must_survive.difference_update({kept for kept in must_survive if kept in text})
            path.unlink()

    def correct(_):
        if paths := markdowns():
            word, path = f"word{rng.randrange(10**9)}", rng.choice(paths)
            path.write_text(re.sub(r"(?m)^(\[.*?\])", rf"\1 {word}", path.read_text(), count=1))
            must_survive.add(word)

    def restore(_):
        """The user's own choice: what it overwrites need not survive."""
        if kept := sorted(folder.recordings.glob("*.kept-*.md")):
            path = (copy := rng.choice(kept)).with_name(re.sub(r"\.kept-\d+", "", copy.name))
            text = path.read_text() if path.exists() else ""
            must_survive.difference_update({one for one in must_survive if one in text})
            copy.replace(path)

    def transfer(_):
        old = folder.recordings.rename(folder.folder / f"old{rng.random()}")
        match rng.choice(["copy", "zip", "clone", "coarse"]):
            case "zip":
                folder.recordings.mkdir()
                shutil.unpack_archive(shutil.make_archive(old, "zip", old), folder.recordings)
            case "clone" if shutil.which("git"):
                git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.invalid"]
                for command in ("init -q", "add .", "commit -q --allow-empty -m a"):
                    subprocess.run(git + command.split(), cwd=old, check=True)
                clone = ["clone", "-qc", "core.autocrlf=true", old, folder.recordings]
                subprocess.run(git + clone, check=True)
            case how:
                left = shutil.ignore_patterns(".git")
                shutil.copytree(old, folder.recordings, ignore=left, copy_function=shutil.copy)
                for path in folder.recordings.iterdir() if how == "coarse" else ():
                    os.utime(path, (1e9, 1e9))

    def lose_records(_):
        for target in planned():
            target.markdown.with_suffix(".record").unlink(missing_ok=True)

    def planned():
        return [one for one in plan([folder.recordings], Settings()) if not one.is_leftover]

    for _ in range(12):
        changes = [add, add, rename, delete, edit, correct, correct, delete_transcript]
        changes = rng.choices([*changes, restore, transfer, transfer], k=3)
        for change in changes if rng.random() < 0.85 else [lose_records, correct]:
            change(rng.choice(names))
        formats = ["--formats=srt,docx", "--formats=vtt,txt", "--formats=json,csv"]
        flags = rng.choice([[], [], ["--force"], *([flag] for flag in formats)])
        others = set()  # transcripts of other recordings
        for target in planned():
            text = target.markdown.read_text() if target.existing else ""
            if text and " ".join(spoken[target.source.name]) not in text:
                others.add(text)
        status, output = folder.transcribe(*flags)
        assert status == 0, output
        targets = planned()
        assert len({target.markdown for target in targets}) == len(spoken)
        for target in targets:
            assert " ".join(spoken[target.source.name]) in target.markdown.read_text()
            said = re.findall(SPEECH, load_transcript(target.markdown).text)
            for kind in ("srt", "vtt", "txt", "csv", "json", "docx"):
                path = target.markdown.with_suffix(f".{kind}")
                assert not path.exists() or re.findall(SPEECH, text_of(path)) == said, output
        everything = "".join(map(text_of, folder.recordings.glob("*-transcript.*")))
        assert [text for text in must_survive | others if text not in everything] == []
