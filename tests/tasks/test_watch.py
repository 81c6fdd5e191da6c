import os
import signal
import time

import pytest
from helpers import DIALOGUE, finish, wait_for

from transcriber.files.locks import TranscriptLock, lock_path
from transcriber.files.naming import plan
from transcriber.files.scan import stamp
from transcriber.settings import Settings
from transcriber_tasks.outcome import Outcome
from transcriber_tasks.watch import QUIET_SECONDS, Arrivals


class Folder:
    """One recording under watch, on a clock that the test moves."""

    def __init__(self, path):
        self.recording, self.markdown = path / "talk.wav", path / "talk-transcript.md"
        self.recording.write_bytes(b"1")
        self.arrivals, self.now = Arrivals(), 0.0

    def poll(self):
        self.now += QUIET_SECONDS
        return self.arrivals.due(plan([self.recording], Settings()), self.now)

    def settle(self):
        return self.poll() or self.poll()

    def transcribe(self):
        (target,) = self.settle()
        self.markdown.write_text("# Transcript: talk.wav")
        self.arrivals.record(target, Outcome("done", "", markdown_stamp=stamp(self.markdown)))


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def test_a_recording_is_due_once_it_has_stopped_growing(folder):
    for size in (2, 3, 4):
        folder.recording.write_bytes(bytes(size))
        assert not folder.poll()
    assert folder.poll()


@pytest.mark.parametrize("edited", [False, True])
def test_a_recording_that_grows_again_is_redone_unless_its_transcript_was_edited(folder, edited):
    folder.transcribe()
    assert not folder.settle()
    if edited:
        folder.markdown.write_text("# Transcript: talk.wav\n\nMy note")
    folder.recording.write_bytes(b"12")
    assert bool(folder.settle()) != edited


def test_a_recording_that_another_run_holds_is_due_once_it_is_released(folder):
    with TranscriptLock(lock_path(folder.markdown)) as lock:
        assert lock.acquire()
        assert not folder.settle()
    assert folder.settle()


@pytest.mark.parametrize("retry", [False, True])
def test_only_a_passing_failure_is_retried_while_the_recording_is_unchanged(folder, retry):
    (target,) = folder.settle()
    folder.arrivals.record(target, Outcome("failed", "", retry=retry))
    assert bool(folder.settle()) == retry


def test_ctrl_c_ends_doit_watch_with_two_workers(project):
    run = project.start("doit", "-n", "2", "watch", "model=small")
    assert "Watching recordings" in run.stdout.readline()
    os.killpg(run.pid, signal.SIGINT)
    assert finish(run, seconds=5) == (130, "")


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
