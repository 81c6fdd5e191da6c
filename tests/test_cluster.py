"""A real scheduler and real workers on loopback, with fake models."""

import os
import signal
import socket

import pytest
from distributed import Client, LocalCluster
from helpers import DIALOGUE, finish, undated, wait_for


@pytest.fixture
def cluster(project):
    options = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**options) as scheduler, Client(scheduler) as client:

        def add_workers(count, *flags, **environment):
            expected = len(client.nthreads()) + count
            for _ in range(count):
                command = ["dask", "worker", scheduler.scheduler_address, "--host=127.0.0.1"]
                quiet = {"DASK_LOGGING__DISTRIBUTED": "critical"}
                flags = flags or ("--no-nanny",)
                project.start(*command, "--nthreads=1", *flags, environment=quiet | environment)
            client.wait_for_workers(expected, timeout=60)
            return f"scheduler={scheduler.scheduler_address}"

        yield add_workers
        project.close()


def test_a_lost_workers_recording_is_redone_and_the_results_equal_a_local_runs(project, cluster):
    for index in range(6):
        project.record(f"{index}.wav", *DIALOGUE * (index + 1))
    run = project.hold("doit", cluster(2), "diarize=1")
    wait_for(lambda: len(project.events("hear")) == 2)
    assert {event["clips"] for event in project.events("hear")} == {3}  # the longest go first
    os.kill(project.events("hear")[0]["pid"], signal.SIGKILL)
    project.gate.unlink()
    status, output = finish(run)
    assert (status, "6 done, 0 skipped" in output) == (0, True)
    assert len(project.events("diarize")) == 6
    assert [event["threads"] for event in project.events("load engine")] == [1, 1]
    assert len(project.files()) == 12
    remote = [undated(project.read(index)) for index in range(6)]
    project.doit("diarize=1", "force=1")
    assert remote == [undated(project.read(index)) for index in range(6)]


def test_a_recording_that_keeps_killing_workers_fails_alone(project, cluster):
    project.record("killer.wav", *DIALOGUE, ("killer", 1))
    project.record("a.wav")
    project.record("b.wav")
    status, output = project.doit(cluster(1, "--nanny"))
    assert status
    assert "killer.wav: every worker that took it died" in output
    assert "2 done, 0 skipped, 0 degraded, 1 failed" in output


def test_the_preflight_must_pass_on_every_worker(project, cluster):
    project.record("a.wav")
    cluster(1)
    status, output = project.doit(cluster(1, FAKE_UNFIT="1"))
    assert status
    assert "no model here" in output
    assert not project.events("hear")


def test_a_late_worker_loads_once(project, cluster):
    for index in range(8):
        project.record(f"{index}.wav")
    run = project.hold("doit", cluster(1))
    cluster(1, FAKE_GATE="open")
    wait_for(lambda: len({event["pid"] for event in project.events("hear")}) == 2)
    project.gate.unlink()
    assert "8 done" in finish(run)[1]
    assert len(project.events("load engine")) == 2


def test_a_late_worker_that_is_unfit_loses_nothing(project, cluster):
    for index in range(8):
        project.record(f"{index}.wav")
    run = project.hold("doit", cluster(1))
    cluster(1, FAKE_UNFIT="1")
    wait_for(lambda: len(project.events("load engine")) > 1)
    project.gate.unlink()
    assert "8 done" in finish(run)[1]


def test_ctrl_c_cancels_what_is_outstanding(project, cluster):
    project.record("a.wav")
    project.record("b.wav")
    run = project.hold("doit", cluster(1))
    os.killpg(run.pid, signal.SIGINT)
    assert finish(run, seconds=5)[0] == 130
    project.gate.unlink()
    wait_for(lambda: project.files() == {"a.wav", "b.wav"})
    assert len(project.events("hear")) == 1


def test_a_worker_that_cannot_see_a_recording_says_so(project, cluster):
    project.record("long.wav", *DIALOGUE * 2)
    hidden = project.record("hidden.wav")
    run = project.hold("doit", cluster(1, "--no-nanny", "--name=attic"))
    hidden.unlink()
    project.gate.unlink()
    assert f"worker attic cannot see {hidden}" in finish(run)[1]


def test_an_unreachable_scheduler_is_an_error(project):
    project.record("a.wav")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        status, output = project.doit(f"scheduler=tcp://127.0.0.1:{closed.getsockname()[1]}")
    assert status
    assert "cannot reach the scheduler" in output
