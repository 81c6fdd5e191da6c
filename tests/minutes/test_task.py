"""Minutes as a doit task, and as a flag."""

import socket
import stat

import pytest
from helpers import WINDOWS, finish, wait_for
from loopback_llm import minutes

from transcriber.minutes import read_minutes
from transcriber.saved import TranscriptFiles

DECISION = {"quote": "boris boris boris", "text": "Ship it."}


@pytest.fixture
def run(folder, llm):
    llm.answer = lambda text: minutes(decisions=[DECISION, {"quote": "a b c", "text": "Invented."}])
    folder.record("a.wav")
    folder.minutes = folder.recordings / "a-minutes.md"
    return lambda *more: folder.doit("minutes", *more, f"llm={llm.address}", "diarize=1")


def test_minutes_are_redone_only_when_the_transcript_is_edited(folder, llm, run):
    status, output = run()
    assert (status, "not in the transcript: 1" in output) == (0, True)
    assert "- Ship it.\n  > [00:04] Speaker 2: “boris boris" in folder.minutes.read_text("utf-8")
    assert "Invented" not in folder.minutes.read_text("utf-8")
    asked = len(llm.requests)
    assert "Minutes: 0 done, 1 skipped" in run()[1]
    assert len(llm.requests) == asked
    folder.edit("a", "Speaker 2:", "Kim: ~~SECRET~~ <!-- SECRET -->")
    folder.path("a").chmod(0o600)
    assert "add minutes=1 or --minutes: recordings/a-minutes.md" in folder.doit()[1]
    assert not read_minutes(TranscriptFiles(folder.path("a"))).is_current
    run()
    assert "] Kim: “boris" in folder.minutes.read_text("utf-8")
    assert "SECRET" not in "".join(llm.read)
    assert WINDOWS or stat.S_IMODE(folder.minutes.stat().st_mode) == 0o600
    assert folder.files() == {"a.wav", "a-transcript.md", "a-minutes.md"}


def test_edited_minutes_are_left_and_force_keeps_them(folder, run):
    run()
    edited = folder.minutes.read_text("utf-8").replace("Ship it.", "Ship <!-- no -->it soon.")
    folder.minutes.write_text(edited, "utf-8")
    entries = read_minutes(TranscriptFiles(folder.path("a"))).entries
    assert [(one.text, one.start) for one in entries if one.kind == "item"] == [
        ("Ship it soon.", 4)
    ]
    folder.edit("a", "Speaker 2", "Kim")
    status, output = run()
    assert (status, "has your edits" in output) == (0, True)
    assert folder.minutes.read_text("utf-8") == edited
    run("--force")
    assert (folder.recordings / "a-minutes.kept-1.md").read_text("utf-8") == edited
    assert "Kim" in folder.minutes.read_text("utf-8")


@pytest.mark.parametrize("changed", ["a-minutes.md", "a-transcript.md"])
def test_nothing_is_written_after_an_edit_made_while_the_model_works(folder, llm, run, changed):
    def answer(text):
        with (folder.recordings / changed).open("a") as file:
            file.write("\nMine\n")
        return minutes()

    llm.answer = answer
    assert "in the meantime" in run()[1]
    assert not folder.minutes.exists() or folder.minutes.read_text() == "\nMine\n"


@pytest.mark.parametrize("fault", ["refusal", "cut"])
def test_a_bad_reply_writes_nothing_and_the_others_go_on(folder, llm, run, fault):
    folder.record("b.wav")
    llm.fault = fault
    status, output = run()
    assert (status, output.count("no minutes"), "Minutes: 0 done" in output) == (2, 2, True)
    assert folder.files() == {"a.wav", "a-transcript.md", "b.wav", "b-transcript.md"}


def test_without_a_server_the_transcripts_are_still_written(folder):
    folder.record("a.wav")
    folder.record("b.wav")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        status, output = folder.transcribe("--minutes", "--llm", address)
    assert (status, output.count("ollama serve"), "2 failed" in output) == (2, 1, True)
    assert folder.files() == {"a.wav", "a-transcript.md", "b.wav", "b-transcript.md"}


@pytest.mark.parametrize(
    "line",
    [
        "doit minutes=1",
        "doit transcribe minutes=1",
        "doit recordings/a-minutes.md",
        "doit -n 2 minutes",
    ],
)
def test_other_ways_to_ask(folder, llm, run, line):
    assert folder.doit(f"llm={llm.address}")[0] == 0
    assert not llm.requests
    assert folder.run(*line.split(), f"llm={llm.address}")[0] == 0
    assert folder.minutes.exists()


def test_a_transcript_needs_no_recording_and_a_cloud_is_announced(folder, llm, run):
    folder.transcribe()
    (folder.recordings / "a.wav").unlink()
    flags = "--minutes", "--llm", llm.address, "--llm-model", "big:cloud", "--quiet"
    status, output = folder.transcribe(folder.path("a"), *flags, "--output-dir=out")
    assert (status, output) == (
        0,
        "The transcripts' text goes off this machine, to Ollama's cloud.\n",
    )
    assert "../recordings/a-transcript.md" in (folder.folder / "out/a-minutes.md").read_text(
        "utf-8"
    )


def test_a_users_own_minutes_task_keeps_its_name(folder):
    folder.add_to_dodo("""
        def task_minutes():
            return {"actions": [lambda: open("mine", "w").close()]}
    """)
    assert (folder.doit("minutes")[0], "mine" in folder.files()) == (0, True)


def test_watch_writes_minutes_and_ctrl_c_ends_a_stall(project, llm):
    project.record("a.wav")
    watch = project.start("transcribe", "recordings", "--watch", "--minutes", "--llm", llm.address)
    wait_for((project.recordings / "a-minutes.md").exists)
    llm.fault = "stall"
    with (project.recordings / "a-transcript.md").open("a") as file:
        file.write("\n[00:59] One more turn.\n")
    wait_for(lambda: len(llm.read) == 2)
    project.interrupt(watch)
    assert finish(watch, 20)[0] == 0
    assert project.files() == {"a.wav", "a-transcript.md", "a-minutes.md"}
