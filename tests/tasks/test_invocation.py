"""Our tasks beside the user's, and beside other doit projects."""

import pytest
from helpers import WINDOWS

PUBLISH = """
    from doit import get_var

    def task_publish():
        force = {"name": "force", "long": "force", "type": bool, "default": False}
        command = f"echo mode is {get_var('mode')}, force is %(force)s"
        return {"actions": [command], "task_dep": ["transcribe"], "params": [force], "verbosity": 2}
"""


def test_other_workflows_keep_doits_own_run(project):
    (project.folder / "dodo.py").write_text(
        "import os, sys\n"
        "print('ours:', [m for m in sys.modules if m.startswith('transcriber')])\n"
        "print('telemetry:', os.environ.get('ORT_DISABLE_TELEMETRY'))\n"
    )
    project.environment.pop("ORT_DISABLE_TELEMETRY")
    assert project.doit() == (0, "ours: []\ntelemetry: None\n")
    assert "--force not recognized" in project.doit("--force")[1]


def test_a_users_task_skips_takes_its_variables_and_may_be_named_setup(project):
    project.record("talk.wav")
    project.add_to_dodo("""
        def task_setup():
            return {"actions": ["echo"], "file_dep": ["dodo.py"]}
    """)
    assert project.doit("setup") == (0, ".  setup\n")
    assert project.doit("setup", "dest=x", "language=english") == (0, "-- setup\n")
    assert not project.events("load engine")


def test_a_users_force_and_variables_are_not_ours_but_a_misspelling_is(folder):
    folder.record("talk.wav")
    (folder.recordings / "talk-transcript.md").write_text("[00:01] my minutes")
    folder.add_to_dodo(PUBLISH)
    status, output = folder.doit("publish", "--force", "mode=quick")
    assert (status, "mode is quick, force is True" in output) == (0, True)
    assert folder.read("talk") == "[00:01] my minutes"
    status, output = folder.doit("publish", "modle=tiny")
    assert status
    assert "did you mean model" in output
    assert "mode is" not in output


def test_a_task_that_depends_on_a_degraded_transcript_runs(folder):
    folder.record("talk.wav", ("anna", 5))
    folder.add_to_dodo(PUBLISH)
    status, output = folder.doit("publish", "diarize=1")
    assert (status, "mode is None" in output) == (1, True)


@pytest.mark.parametrize("start_method", ["spawn"] if WINDOWS else ["fork", "spawn"])
def test_a_run_of_the_users_tasks_keeps_doits_processes(project, start_method):
    project.record("talk.wav")
    project.add_to_dodo(f"""
        import multiprocessing
        multiprocessing.set_start_method({start_method!r}, force=True)

        def is_in_a_child():
            return multiprocessing.parent_process() is not None

        def task_check():
            return {{"actions": [is_in_a_child]}}
    """)
    assert project.doit("-n", "2", "check") == (0, ".  check\n")


def test_a_run_of_the_users_tasks_stops_at_a_failure(folder):
    folder.add_to_dodo("""
        def task_check():
            return {"actions": ["exit 1"]}

        def task_deploy():
            return {"actions": ["echo"]}
    """)
    status, output = folder.doit("check", "deploy")
    assert (status, "deploy" in output) == (1, False)


def test_the_users_own_config_ignored_subtasks_and_delayed_tasks_are_honoured(folder):
    for name in ("ignored", "late", "unselected"):
        folder.record(f"{name}.wav")
    folder.add_to_dodo("""
        from doit import create_after
        DOIT_CONFIG = {"backend": "json", "dep_file": "state.json"}

        @create_after()
        def task_delayed():
            return {"actions": None, "file_dep": ["recordings/late-transcript.md"]}
    """)
    folder.doit("ignore", "transcribe:recordings/ignored.wav")
    assert "1 done" in folder.doit("-n", "2", "delayed")[1]
    assert "1 done, 1 skipped" in folder.doit()[1]
    made = {name for name in folder.files() if not name.endswith(".wav")}
    assert made == {"state.json", "late-transcript.md", "unselected-transcript.md"}
