"""Worker processes, with faults caused for real: Ctrl-C, kills and rival runs."""

import signal

import psutil
import pytest
from helpers import WINDOWS, finish, not_on_windows, wait_for


def is_gone(pid):
    return not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_ends_the_run_quietly_and_leaves_nothing(project, workers):
    project.record("a.wav")
    project.record("b.wav")
    run = project.hold("doit", "-n", workers, "run")
    project.interrupt(run)
    status, output = finish(run, seconds=5)
    assert (status, "0 failed" in output) == (130, True)
    assert project.files() == {"a.wav", "b.wav"}
    assert all(is_gone(event["pid"]) for event in project.events("load engine"))


@pytest.mark.parametrize(("workers", "model"), [(1, "fake/slow"), (2, "small")])
def test_windows_ctrl_c_ends_a_download_and_a_wait_for_doits_threads(project, workers, model):
    project.record("a.wav")
    project.environment["FAKE_CTRL_C"] = str(project.ctrl_c)
    project.gate.touch()
    run = project.start("doit", "-n", workers, "run", f"model={model}")
    wait_for(lambda: project.events("load engine"))
    project.interrupt(run)
    assert finish(run, seconds=60)[0] == 130


def test_ctrl_c_while_the_command_loads_prints_no_traceback(project, tmp_path):
    (tmp_path / "doit.py").write_text("raise KeyboardInterrupt")
    status, output = project.transcribe("recordings", environment={"PYTHONPATH": str(tmp_path)})
    assert (status, output) == (0xC000013A if WINDOWS else -signal.SIGINT, "")


@not_on_windows("has no ulimit")
def test_a_low_memory_limit_is_an_error_before_any_library_meets_it(project):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (300 << 20, 300 << 20))

    project.record("a.wav")
    status, output = project.transcribe("recordings", preexec_fn=limit)
    assert (status, "ulimit -v" in output) == (2, True)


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


@pytest.mark.parametrize(
    ("arguments", "budgets"), [("", [0]), ("threads=3", [3]), ("-n 2 threads=5", [2, 3])]
)
def test_workers_divide_the_threads(project, arguments, budgets):
    project.record("a.wav")
    project.record("b.wav")
    project.doit(*arguments.split(), "diarize=1")
    for event in ("load engine", "load diarizer"):
        assert sorted(load["threads"] for load in project.events(event)) == budgets


def test_short_recordings_share_the_engines_batches(folder):
    for index in range(5):
        folder.record(f"{index}.wav", ("anna", index + 1))
    folder.doit()
    assert [event["clips"] for event in folder.events("hear")] == [5]
    assert [folder.read(index).count("anna") for index in range(5)] == [1, 2, 3, 4, 5]


def test_the_parent_process_imports_no_numeric_library(project):
    project.record("a.wav")
    project.record("b.wav")
    project.add_to_dodo("""
        import atexit, sys
        atexit.register(lambda: print("loaded:", {"doit", "numpy", "av"} & set(sys.modules)))
    """)
    output = project.doit("diarize=1")[1]
    assert "2 done" in output
    assert "loaded: {'doit'}" in output


def test_a_worker_imports_nothing_from_the_working_folder(project):
    project.record("a.wav")
    for module in ("multiprocessing", "pickle", "numpy"):
        (project.folder / f"{module}.py").write_text("raise SystemExit(7)")
    assert project.transcribe("recordings")[0] == 0
