"""A transcript counts only if it is this recording's."""

import os
import shutil
import time
from pathlib import Path

import pytest
import soundfile
from helpers import DIALOGUE, encode, without_checksums
from tones import RATE, speech

from transcriber.files.scan import status_of


def as_version_0_1(folder, stem):
    folder.path(stem).write_text(without_checksums(folder.read(stem)), "utf-8")
    time.sleep(0.02)


@pytest.fixture
def windows_times(monkeypatch):
    """Nothing shows that a file was renamed or overwritten with an older time."""

    def without_change_time(path):
        found = status_of(path)
        return found._replace(changed=found.modified, is_online_only="OneDrive" in path.parts)

    monkeypatch.setattr("transcriber.files.status.status_of", without_change_time)
    monkeypatch.setattr("transcriber.files.status._HAS_CHANGE_TIMES", False)


@pytest.mark.parametrize("case", ["older", "from a recorder without a clock", "version 0.1"])
def test_windows_notices_a_replaced_recording(folder, windows_times, case):
    other = folder.record("../other.wav", ("boris", 9 if case == "version 0.1" else 2))
    time.sleep(0.02)
    recording = folder.record("a.wav", ("anna", 2))
    if "clock" in case:
        for path in (other, recording):
            os.utime(path, (1e9, 1e9))
    folder.transcribe()
    if case == "version 0.1":
        as_version_0_1(folder, "a")
    shutil.copy2(other, recording)
    folder.transcribe()
    assert "boris" in folder.read("a")


@pytest.mark.parametrize(("name", "seconds"), [("a.wav", 1e9 + 0.5), ("OneDrive/a.wav", 1e9)])
def test_windows_opens_no_unchanged_recording(folder, windows_times, monkeypatch, name, seconds):
    os.utime(folder.record(name), (seconds, seconds))
    folder.transcribe()
    monkeypatch.setattr("transcriber.files.status._matches", lambda *_: False)
    assert "0 done, 1 skipped" in folder.transcribe()[1]


@pytest.mark.parametrize("old_version", [False, True])
@pytest.mark.parametrize("how", ["overwrite", "rename"])
def test_a_reused_name_is_transcribed_and_the_other_transcript_kept(folder, how, old_version):
    other = folder.record("../other.wav", ("boris", 9))
    recording = folder.record("a.wav", ("anna", 2))
    folder.transcribe("--formats", "srt")
    if old_version:
        as_version_0_1(folder, "a")
    shutil.copy(other, recording) if how == "overwrite" else other.replace(recording)
    status, output = folder.transcribe()
    assert (status, "a-transcript.md as a-transcript.kept-1.md" in output) == (0, True)
    for kind in ("md", "srt"):
        assert "boris" in folder.read("a", kind)
        assert "anna" in folder.read("a", f"kept-1.{kind}")


def test_a_recording_of_the_same_length_and_size_is_told_apart(folder):
    folder.record("a.wav", ("anna", 2))
    folder.transcribe()
    folder.record("a.wav", ("boris", 2))
    folder.edit("a", "anna", "Anna")  # which makes the transcript the newer of the two
    folder.transcribe()
    assert "boris" in folder.read("a")


@pytest.mark.parametrize("old_version", [False, True])
def test_a_copy_that_has_since_finished_is_redone(folder, old_version):
    recording = folder.record("a.wav", *DIALOGUE, ("clara", 1))
    whole = recording.read_bytes()
    recording.write_bytes(whole[: len(whole) // 2])
    folder.transcribe()
    if old_version:
        as_version_0_1(folder, "a")
    recording.write_bytes(whole)
    folder.transcribe()
    assert "clara" in folder.read("a")


@pytest.mark.parametrize("old_version", [False, True])
def test_touching_copying_or_tagging_redoes_nothing(folder, old_version):
    recording = folder.record("a.wav")
    folder.transcribe()
    if old_version:
        as_version_0_1(folder, "a")
    recording.touch()
    assert "0 done, 1 skipped" in folder.transcribe()[1]
    shutil.copytree(folder.recordings, "copy", copy_function=shutil.copy)
    assert "0 done, 1 skipped" in folder.transcribe("copy")[1]
    with soundfile.SoundFile(recording, "w", RATE, 1) as file:
        file.title = "Planning"
        file.write(speech(*DIALOGUE))
    assert "0 done, 1 skipped" in folder.transcribe()[1]


def test_a_restored_transcript_of_another_recording_does_not_count(folder):
    for voice in ("anna", "boris"):
        folder.record("a.wav", (voice, 2))
        folder.transcribe()
    time.sleep(0.25)
    folder.path("a", "kept-1.md").replace(folder.path("a"))
    folder.transcribe()
    assert ("boris" in folder.read("a"), "anna" in folder.read("a", "kept-1.md")) == (True, True)


@pytest.mark.parametrize("same", [False, True])
def test_another_folders_recording_under_one_output_dir(folder, same):
    january = folder.record("jan/call.wav", ("anna", 2))
    folder.record("feb/call.wav", ("anna" if same else "boris", 2))
    folder.transcribe("recordings/jan", "--output-dir", "out")
    january.unlink()
    output = folder.transcribe("recordings/feb", "--output-dir", "out")[1]
    assert ("1 skipped" in output) == same
    assert ("boris" in Path("out/call-transcript.md").read_text()) != same
    assert len(os.listdir("out")) == 2 - same  # noqa: PTH208


def test_an_empty_transcript_is_redone_and_notes_under_its_name_are_kept(folder):
    for name, text in (("a", ""), ("b", "notes")):
        folder.record(f"{name}.wav")
        folder.path(name).write_text(text)
    output = folder.transcribe()[1]
    assert ("2 done" in output, output.count("Kept")) == (True, 1)
    assert folder.read("b", "kept-1.md") == "notes"


def test_a_transcript_of_one_voice_is_not_said_to_lack_speakers(folder):
    folder.record("plain.wav")
    folder.transcribe()
    folder.record("monologue.wav", ("anna", 5))
    folder.transcribe("--diarize")
    assert "without speakers: recordings/plain.wav\n" in folder.transcribe("--diarize")[1]


@pytest.mark.parametrize("title", ["# Release meeting", "# Transcript: old name.wav"])
def test_a_namesake_leaves_a_retitled_transcript_to_its_recording(folder, title):
    folder.record("a.wav")
    folder.transcribe()
    folder.edit("a", "# Transcript: a.wav", title)
    edited = folder.read("a")
    encode(folder.recordings / "a.mp3", "mp3", speech(("clara", 3)))
    assert "1 done, 1 skipped" in folder.transcribe()[1]
    assert (folder.read("a"), "clara" in folder.read("a.mp3")) == (edited, True)
