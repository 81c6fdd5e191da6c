"""Faults caused for real: kills, growing files, rival runs and failing writes."""

import os
import re
import resource
import signal
import time

import psutil
import pytest
from helpers import DIALOGUE, encode, finish, wait_for
from tones import speech


def is_gone(pid):
    return not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_ends_the_run_quietly_and_leaves_nothing(project, workers):
    project.record("a.wav")
    project.record("b.wav")
    run = project.hold("doit", "-n", workers, "run")
    os.killpg(run.pid, signal.SIGINT)
    status, output = finish(run, seconds=5)
    assert (status, "0 failed" in output) == (130, True)
    assert project.files() == {"a.wav", "b.wav"}
    assert all(is_gone(event["pid"]) for event in project.events("load engine"))


def test_a_kill_keeps_the_old_transcript_and_the_next_run_clears_up(project):
    project.record("old.wav")
    project.doit()
    before = project.read("old")
    project.record("new.wav")
    project.hold("doit", "force=1").kill()
    wait_for(lambda: is_gone(project.events("hear")[-1]["pid"]))
    project.gate.unlink()
    for lock in project.recordings.glob(".*.lock"):
        lock.with_suffix(".md-draft").write_text("# Transcr")
    assert len(project.files()) == 7
    assert "1 done, 1 skipped" in project.doit()[1]
    assert project.read("old") == before
    assert project.files() == {"old.wav", "new.wav", "old-transcript.md", "new-transcript.md"}


def test_a_failing_write_keeps_the_old_transcript(project):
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
def test_an_unwritable_destination_is_reported_before_recognition(project, obstacle):
    project.record("talk.wav")
    path = project.folder / obstacle
    path.mkdir(parents=True) if obstacle.endswith("/") else path.touch()
    status, output = project.doit("output_dir=out")
    assert status
    assert "cannot write" in output
    assert not project.events("hear")


def test_a_growing_recording_waits_for_the_next_run(project):
    recording = project.record("talk.wav")
    run = project.hold("doit")
    with recording.open("ab") as file:
        file.write(bytes(3200))
    project.gate.unlink()
    status, output = finish(run)
    assert (status, "will be retried" in output, project.files()) == (0, True, {"talk.wav"})
    assert "1 done" in project.doit()[1]


def test_two_runs_do_not_repeat_each_other(project):
    for index in range(12):
        project.record(f"{index:02}.wav")
    first = project.hold("doit")
    second = project.start("doit", environment={"FAKE_GATE": "open"})
    assert "6 done, 6 skipped" in finish(second)[1]
    project.gate.unlink()
    assert "6 done, 6 skipped" in finish(first)[1]
    assert sum(event["clips"] for event in project.events("hear")) == 12
    assert len(project.files()) == 24


@pytest.mark.parametrize("workers", [1, 2])
def test_a_worker_that_dies_fails_only_its_recording(project, workers):
    for name in "acde":
        project.record(f"{name}.wav")
    project.record("b.wav", ("killer", 1))
    status, output = project.doit("-n", workers, "run")
    assert status
    assert "b.wav: the worker process died" in output
    assert "4 done, 0 skipped, 0 degraded, 1 failed" in output
    assert len(project.files()) == 9


def test_damage_degrades_the_transcript_and_keeps_the_rest(project):
    path = encode(project.recordings / "talk.mp3", "mp3", speech(*DIALOGUE, 6, ("clara", 4)))
    data = bytearray(path.read_bytes())
    data[90_000:108_000] = bytes(18_000)
    path.write_bytes(data)
    status, output = project.doit()
    assert status
    assert "damaged or missing from 00:14 to 00:17" in output
    assert re.search(r"\[00:20\.[45].*\] clara", project.read("talk"))


def test_watch_waits_for_a_recording_to_be_complete_and_loads_once(project):
    whole = project.record("../whole.wav").read_bytes()
    run = project.start("transcribe", "recordings", "--watch")
    wait_for(lambda: project.events("load engine"))
    with (project.recordings / "talk.wav").open("wb", buffering=0) as file:
        for start in range(0, len(whole), 40_000):
            file.write(whole[start : start + 40_000])
            time.sleep(0.1)
    wait_for(lambda: "talk-transcript.md" in project.files())
    assert project.read("talk").count("boris") == 12
    project.record("talk.wav", *DIALOGUE, ("clara", 1))  # a copy that had only paused
    wait_for(lambda: "clara" in project.read("talk"))
    os.killpg(run.pid, signal.SIGINT)
    assert finish(run, seconds=5)[0] == 0
    assert (len(project.events("load engine")), len(project.events("hear"))) == (1, 2)
