"""A real scheduler and real workers on loopback, with fake models."""

import socket
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import dask
import psutil
import pytest
from distributed import KilledWorker, LocalCluster
from helpers import DIALOGUE, WINDOWS, finish, undated, wait_for

from transcriber.files.planning import Target
from transcriber.settings import Settings
from transcriber_tasks.execution import cluster_worker
from transcriber_tasks.execution.cluster import ClusterExecutor
from transcriber_tasks.report import Console


def require_dask():
    if WINDOWS:
        pytest.skip("under Wine, Dask never finishes calibrating its clock")


def start_scheduler(port=0):
    require_dask()
    with dask.config.set({"distributed.scheduler.allowed-failures": 1}):
        return LocalCluster(
            n_workers=0, host="127.0.0.1", scheduler_port=port, dashboard_address="127.0.0.1:0"
        )


def add_workers(project, scheduler, count, *flags, **environment):
    """Returns the variable that sends a run to this cluster."""
    expected = len(scheduler.scheduler.workers) + count
    command = ["dask", "worker", scheduler.scheduler_address, "--host=127.0.0.1", "--nthreads=1"]
    environment |= {"DASK_LOGGING__DISTRIBUTED": "critical", "FAKE_CTRL_C": ""}
    for _ in range(count):
        project.start(*command, *flags or ["--no-nanny"], environment=environment)
    wait_for(lambda: len(scheduler.scheduler.running) == expected)
    return f"scheduler={scheduler.scheduler_address}"


@pytest.fixture
def cluster(project):
    with start_scheduler() as scheduler:
        yield partial(add_workers, project, scheduler)
        project.close()


@pytest.mark.cluster
def test_a_lost_workers_recording_is_redone_and_the_results_equal_a_local_runs(project, cluster):
    for index in range(6):
        project.record(f"{index}.wav", *DIALOGUE * (index + 1))
    run = project.hold("doit", cluster(2), "diarize=1")
    wait_for(lambda: len(project.events("hear")) == 2)
    assert {event["clips"] for event in project.events("hear")} == {3}  # the longest go first
    psutil.Process(project.events("hear")[0]["pid"]).kill()
    project.gate.unlink()
    status, output = finish(run)
    assert (status, "6 done, 0 skipped" in output) == (0, True)
    assert len(project.events("diarize")) == 6
    assert [event["threads"] for event in project.events("load engine")] == [1, 1]
    assert len(project.files()) == 12
    remote = [undated(project.read(index)) for index in range(6)]
    project.doit("diarize=1", "force=1")
    assert remote == [undated(project.read(index)) for index in range(6)]


@pytest.mark.cluster
def test_a_recording_that_keeps_killing_workers_fails_alone(project, cluster):
    project.record("killer.wav", *DIALOGUE, ("killer", 1))
    project.record("a.wav")
    project.record("b.wav")
    status, output = project.doit(cluster(1, "--nanny"))
    assert status
    assert "killer.wav: every worker that took it died" in output
    assert "2 done, 0 skipped, 0 degraded, 1 failed" in output


@pytest.mark.cluster
def test_the_preflight_must_pass_on_every_worker(project, cluster):
    project.record("a.wav")
    cluster(1)
    status, output = project.doit(cluster(1, FAKE_UNFIT="1"))
    assert status
    assert "no model here" in output
    assert not project.events("hear")


@pytest.mark.cluster
def test_a_late_worker_loads_once(project, cluster):
    for index in range(8):
        project.record(f"{index}.wav")
    run = project.hold("doit", cluster(1))
    cluster(1, FAKE_GATE="open")
    wait_for(lambda: len({event["pid"] for event in project.events("hear")}) == 2)
    project.gate.unlink()
    assert "8 done" in finish(run)[1]
    assert len(project.events("load engine")) == 2


@pytest.mark.cluster
def test_a_late_worker_that_is_unfit_loses_nothing(project, cluster):
    for index in range(8):
        project.record(f"{index}.wav")
    run = project.hold("doit", cluster(1))
    cluster(1, FAKE_UNFIT="1")
    wait_for(lambda: len(project.events("load engine")) > 1)
    project.gate.unlink()
    assert "8 done" in finish(run)[1]


@pytest.mark.cluster
def test_ctrl_c_cancels_what_is_outstanding(project, cluster):
    project.record("a.wav")
    project.record("b.wav")
    run = project.hold("doit", cluster(1))
    project.interrupt(run)
    assert finish(run, seconds=5)[0] == 130
    project.gate.unlink()
    wait_for(lambda: project.files() == {"a.wav", "b.wav"})
    assert len(project.events("hear")) == 1


@pytest.mark.cluster
def test_a_worker_that_cannot_see_a_recording_says_so(project, cluster):
    project.record("long.wav", *DIALOGUE * 2)
    hidden = project.record("hidden.wav")
    run = project.hold("doit", cluster(1, "--no-nanny", "--name=attic"))
    hidden.unlink()
    project.gate.unlink()
    assert f"worker attic cannot see {hidden}" in finish(run)[1]


def test_an_unreachable_scheduler_is_an_error(project):
    require_dask()
    project.record("a.wav")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        status, output = project.doit(f"scheduler=tcp://127.0.0.1:{closed.getsockname()[1]}")
    assert status
    assert "cannot reach the scheduler" in output


@pytest.mark.cluster
def test_selecting_a_subtask_redoes_that_recording_alone(project, cluster):
    for name in "ab":
        project.record(f"{name}.wav")
        (project.recordings / f"{name}-transcript.md").write_text("old")
    assert project.doit("transcribe:recordings/a.wav", "force=1", cluster(1))[0] == 0
    assert ("anna" in project.read("a"), project.read("b")) == (True, "old")


@pytest.mark.cluster
def test_watch_goes_on_after_the_scheduler_restarts(project):
    with start_scheduler() as scheduler:
        run = project.start("doit", "watch", add_workers(project, scheduler, 1))
        assert any("Watching" in line for line in run.stdout)
        port = scheduler.scheduler.port
    project.record("talk.wav")
    assert any(line.startswith("0 done") for line in run.stdout)
    with start_scheduler(port) as scheduler:
        add_workers(project, scheduler, 1)
        wait_for(lambda: "talk-transcript.md" in project.files())
        project.close()


def test_a_recording_whose_workers_always_die_is_submitted_three_times(tmp_path, monkeypatch):
    submissions = []

    def die(settings, target):
        submissions.append(target)
        raise KilledWorker("task", SimpleNamespace(address="worker"), 3)

    class InProcessClient(ThreadPoolExecutor):
        status = "running"

        def submit(self, function, *arguments, **options):
            assert len(submissions) < 10
            return super().submit(function, *arguments)

        def nthreads(self):
            return {"worker": 1}

    monkeypatch.setattr("distributed.Client", lambda *_, **__: InProcessClient())
    monkeypatch.setattr(cluster_worker, "load", lambda settings: [])
    monkeypatch.setattr(cluster_worker, "transcribe", die)
    executor = ClusterExecutor(Settings(), Console())
    executor.submit([Target(tmp_path / "a.wav", tmp_path / "a-transcript.md")])
    outcome = executor.next_outcome()[1]
    assert (outcome.state, "kept dying" in outcome.message, len(submissions)) == ("failed", True, 3)
