import time

import pytest
from helpers import DIALOGUE, finish, wait_for

from transcriber.files.fingerprint import Fingerprint
from transcriber.files.planning import plan
from transcriber.saved.locks import holding, lock_path
from transcriber.saved.markdown.header import with_checksums
from transcriber.settings import Settings
from transcriber_tasks.outcome import Outcome
from transcriber_tasks.watch import QUIET_SECONDS, Arrivals


class Watched:
    """One recording under watch, on a clock that the test moves."""

    def __init__(self, path):
        self.recording, self.markdown = path / "talk.wav", path / "talk-transcript.md"
        self.recording.write_bytes(b"1")
        self.arrivals, self.now = Arrivals(Settings()), 0.0

    def poll(self):
        self.now += QUIET_SECONDS
        return self.arrivals.due(plan([self.recording], Settings()), self.now)

    def settle(self):
        return self.poll() or self.poll()

    def transcribe(self):
        (target,) = self.settle()
        self.markdown.write_text(with_checksums("# A\n\n---\n", Fingerprint.of(self.recording)))
        self.arrivals.record(target, Outcome("done", ""))


@pytest.fixture
def watched(tmp_path):
    return Watched(tmp_path)


def test_a_recording_is_due_once_it_has_stopped_growing(watched):
    for size in (2, 3, 4):
        watched.recording.write_bytes(bytes(size))
        assert not watched.poll()
    assert watched.poll()


def test_a_recording_is_due_again_if_it_is_replaced_or_its_transcript_deleted(watched):
    watched.transcribe()
    assert not watched.settle()
    watched.recording.write_bytes(b"12")
    watched.transcribe()
    assert not watched.settle()
    watched.markdown.unlink()
    assert watched.settle()


def test_force_redoes_a_recording_once(watched):
    watched.transcribe()
    watched.arrivals = Arrivals(Settings(force=True))
    watched.transcribe()
    assert not watched.settle()


def test_a_recording_that_another_run_holds_is_due_once_it_is_released(watched):
    with holding(lock_path(watched.markdown)):
        assert not watched.settle()
    assert watched.settle()


@pytest.mark.parametrize("retry", [False, True])
def test_only_a_passing_failure_is_retried_while_the_recording_is_unchanged(watched, retry):
    (target,) = watched.settle()
    watched.arrivals.record(target, Outcome("failed", "", retry=retry))
    assert bool(watched.settle()) == retry


def test_ctrl_c_ends_doit_watch_with_two_workers(project):
    run = project.start("doit", "-n", "2", "watch", "model=small")
    assert "Watching recordings" in run.stdout.readline()
    project.interrupt(run)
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
    project.interrupt(run)
    assert finish(run, seconds=5)[0] == 0
    assert (len(project.events("load engine")), len(project.events("hear"))) == (1, 2)
