import re
import stat

import pytest
from helpers import DIALOGUE, encode, finish, not_on_windows
from tones import speech


@not_on_windows("has no ulimit")
def test_a_failing_write_keeps_the_old_transcript(project):
    import resource

    project.record("talk.wav")
    (project.recordings / "talk-transcript.md").write_text("old")
    del project.environment["FAKE_LOG"]

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    no_bytecode = {"PYTHONDONTWRITEBYTECODE": "1"}
    status, output = project.doit("force=1", preexec_fn=fill_the_disk, environment=no_bytecode)
    assert status
    assert "cannot write" in output
    assert project.read("talk") == "old"
    assert project.files() == {"talk.wav", "talk-transcript.md"}


@pytest.mark.parametrize("obstacle", ["out", "out/talk-transcript.md/"])
def test_an_unwritable_destination_is_reported_before_recognition(folder, obstacle):
    folder.record("talk.wav")
    path = folder.folder / obstacle
    path.mkdir(parents=True) if obstacle.endswith("/") else path.touch()
    status, output = folder.transcribe("--output-dir=out")
    assert status
    assert "cannot write" in output
    assert not folder.events("hear")


def test_a_growing_recording_waits_for_the_next_run(project):
    recording = project.record("talk.wav")
    run = project.hold("doit")
    with recording.open("ab") as file:
        file.write(bytes(3200))
    project.gate.unlink()
    status, output = finish(run)
    assert (status, "will be retried" in output, project.files()) == (0, True, {"talk.wav"})
    assert "1 done" in project.doit()[1]


def test_damage_degrades_the_transcript_and_keeps_the_rest(folder):
    path = encode(folder.recordings / "talk.mp3", "mp3", speech(*DIALOGUE, 6, ("clara", 4)))
    data = bytearray(path.read_bytes())
    data[90_000:108_000] = bytes(18_000)
    path.write_bytes(data)
    status, output = folder.transcribe()
    assert status
    assert "damaged or missing from 00:14 to 00:17" in output
    assert re.search(r"\[00:20\.[45].*\] clara", folder.read("talk"))


@not_on_windows("has no permission bits")
def test_every_format_is_written_and_a_private_transcript_stays_private(project):
    project.record("talk.wav")
    private = project.recordings / "talk-transcript.md"
    private.write_text("old")
    private.chmod(0o600)
    assert project.doit("formats=srt,json", "force=1", umask=0o022)[0] == 0
    assert all("anna" in project.read("talk", kind) for kind in ("md", "srt", "json"))
    assert stat.S_IMODE(private.stat().st_mode) == 0o600


def test_an_edit_made_during_the_run_is_kept(project):
    project.record("talk.wav")
    run = project.hold("doit")
    (project.recordings / "talk-transcript.md").write_text("my minutes")
    project.gate.unlink()
    assert "edited in the meantime" in finish(run)[1]
    assert project.read("talk") == "my minutes"
