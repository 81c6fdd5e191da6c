"""The `transcribe` command in a script."""

import json
import re
import subprocess
from importlib.metadata import version

import pytest
from helpers import body, wait_for

from transcriber.settings import OPTIONS
from transcriber_tasks import command


def printed(folder, *arguments):
    """The status, standard output and standard error."""
    folder.monkeypatch.setattr("sys.argv", ["transcribe", *arguments])
    try:
        status = command.main()
    except SystemExit as exit:
        status = exit.code
    return status, *folder.capsys.readouterr()


def test_stdout_gets_the_transcript_alone_and_nothing_is_written(folder):
    folder.record("talk.wav")
    status, output, _ = printed(folder, "recordings", "--stdout", "--diarize", "--formats=json")
    assert (status, json.loads(output)["speakers"]) == (0, ["Speaker 1", "Speaker 2"])
    assert folder.files() == {"talk.wav"}


def test_stdout_has_the_usual_statuses(folder):
    folder.record("one.wav", ("anna", 3))
    status, output, errors = printed(folder, "recordings", "--stdout", "--diarize")
    assert (status, "anna" in output, "Only one voice" in errors) == (1, True, True)
    status, output, errors = printed(folder, "gone.wav", "recordings", "--stdout")
    assert (status, "anna" in output, "gone.wav: no such file" in errors) == (2, True, True)
    assert printed(folder, "recordings", "--stdout", "--formats=srt,vtt")[0] == 2


def test_a_dash_reads_a_pipe(project):
    audio = project.record("talk.wav", ("anna", 2)).read_bytes()
    run = project.start("transcribe", "-", "--quiet", stdin=subprocess.PIPE)
    run.stdin.buffer.write(audio)
    output = run.communicate()[0]
    assert output.startswith("# Transcript: stdin\n")
    assert body(output)[0].endswith("] anna anna")


def test_a_kill_leaves_no_copy_of_piped_audio(project, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    project.environment["TMPDIR"] = str(temporary)
    with project.record("talk.wav").open("rb") as audio:
        project.gate.touch()
        run = project.start("transcribe", "-", stdin=audio)
    wait_for(lambda: project.events("hear"))
    run.kill()
    run.wait()
    assert list(temporary.iterdir()) == []


def test_quiet_prints_only_trouble(folder):
    folder.record("two.wav")
    assert folder.transcribe("--quiet", "--diarize") == (0, "")
    folder.record("one.wav", ("anna", 3))
    status, output = folder.transcribe("--quiet", "--diarize")
    assert (status, "degraded: " in output, "two.wav" in output) == (1, True, False)


def test_a_failed_fetch_is_status_2(folder):
    assert printed(folder, "--fetch")[0] == 2


def test_version(folder):
    assert printed(folder, "--version")[:2] == (0, f"transcriber {version('transcriber')}\n")


def test_config_takes_the_place_of_the_folders_file(folder):
    folder.record("talk.wav")
    (folder.folder / ".transcriber.toml").write_text('output_dir = "out"')
    (folder.folder / "other.toml").write_text('language = "ru"')
    assert folder.transcribe("--config", "other.toml")[0] == 0
    assert "**Language**: ru" in folder.read("talk")
    status, _, errors = printed(folder, "recordings", "--config", "gone.toml")
    assert (status, "gone.toml is not a file" in errors) == (2, True)


def test_an_excluded_copy_is_passed_over_and_leaves_the_short_name(folder):
    for name in ("call.m4a", "call.wav", "Old/2026/a.wav", "older.wav"):
        folder.record(name)
    folder.transcribe("--exclude", "*.M4A,old")
    written = {name for name in folder.files() if name.endswith(".md")}
    assert written == {"call-transcript.md", "older-transcript.md"}
    assert folder.read("call").startswith("# Transcript: call.wav")


@pytest.mark.parametrize("door", ["doit", "transcribe"])
def test_help_lists_every_option_with_its_default_the_everyday_ones_first(folder, door):
    text = folder.doit("help", "transcribe")[1] if door == "doit" else printed(folder, "--help")[1]
    text = " ".join(text.replace("-", "_").split())
    places = {
        name: re.search(rf"(__{name}\b|\b{name}=)[^()]*\(default: ", text).start()
        for name in set(OPTIONS) - {"replace"}
    }
    assert places["diarize"] < places["speakers"] < places["model"] < places["stride"]


@pytest.mark.parametrize(
    "line",
    ["transcribe Планёрка.wav", "transcribe . --config Планёрка.wav", "doit config=Планёрка.wav"],
)
def test_a_pipe_gets_utf8_whatever_the_code_page(project, line):
    assert (
        "Планёрка.wav" in project.run(*line.split(), environment={"PYTHONIOENCODING": "cp1252"})[1]
    )


@pytest.mark.parametrize("flags", [["--stdout", "--quiet"], ["--stdout"], []])
def test_a_reader_that_has_gone_is_no_error(project, flags):
    project.record("talk.wav")
    run = project.start("transcribe", "recordings", *flags)
    run.stdout.close()
    assert run.wait() == 0
    assert ("talk-transcript.md" in project.files()) == (not flags)


def test_on_windows_the_command_expands_wildcards(folder, monkeypatch):
    monkeypatch.setattr(command, "_EXPANDS_WILDCARDS", True)
    for name in ("[q3]/a.wav", "[q3]/b.wav", "[q3]/c.mp3"):
        folder.record(name)
    status, output = folder.transcribe("recordings/[q3]/*.wav", "recordings/*.ogg")
    assert (status, "2 done" in output, "*.ogg: " in output) == (2, True, True)
