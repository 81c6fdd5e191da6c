"""The task graph, through doit and the command, on fake models."""

import json
import os
import re

import pytest
from helpers import DIALOGUE, WINDOWS, body, documented, not_on_windows

TURNS = [
    "[00:00] Speaker 1: anna anna anna anna anna anna",
    "[00:04] Speaker 2: boris boris boris boris boris boris",
]


@pytest.mark.parametrize(
    "command",
    [
        "doit transcribe diarize=1 speakers=2",
        "doit -n 1 run speakers=2",
        "doit -n 2 -P process diarize=yes",
        "transcribe recordings --diarize",
    ],
)
def test_every_front_door_writes_the_transcript_and_nothing_else(project, command):
    project.record("talk.wav")
    status, output = project.run(*command.split())
    assert status == 0
    assert body(project.read("talk"))[:2] == TURNS
    assert "2 speakers" in output
    assert project.files() == {"talk.wav", "talk-transcript.md"}


@pytest.mark.parametrize(
    "command",
    [
        "doit transcribe force=1",
        "doit transcribe --force",
        "doit --force",
        "doit run --force",
        "doit -n 1 run --force",
        "doit transcribe:recordings/talk.wav --force",
        "transcribe recordings --force",
    ],
)
def test_force_redoes_both_passes(folder, command):
    folder.record("talk.wav")
    (folder.recordings / "talk-transcript.md").write_text("old")
    if command in ("doit --force", "doit run --force"):
        (folder.folder / "pyproject.toml").write_text(documented("toml", "doit.plugins"))
    assert folder.run(*command.split(), "diarize=1" if "doit" in command else "--diarize")[0] == 0
    assert body(folder.read("talk"))[:2] == TURNS


def test_a_rerun_skips_imports_nothing_heavy_and_says_what_is_lacking(project):
    project.record("talk.wav")
    project.doit()
    before = project.read("talk")
    profile = {"PYTHONPROFILEIMPORTTIME": "1"}
    status, output = project.doit("force=0", "diarize=1", "formats=txt", environment=profile)
    assert (status, project.read("talk"), len(project.events("load engine"))) == (0, before, 1)
    imported = {line.split("|")[-1].strip() for line in output.splitlines()}
    assert "doit" in imported
    assert not imported & {"numpy", "av", "ctranslate2", "huggingface_hub", "distributed", "dask"}
    assert "wrote talk-transcript.txt" in output
    output = project.doit("diarize=1", "formats=txt")[1]
    assert "0 done, 1 skipped" in output
    assert "force=1" in output
    assert "without speakers: recordings/talk.wav" in output


# name: audio, degraded, in the file, not in the file, on the console
TABLE = {
    "silent": ((3,), 0, "*No speech detected.*", "Speakers", "diarization did not run"),
    "two": (DIALOGUE, 0, "- **Speakers**: 2\n\n", "Warning", "2 speakers"),
    "one": ((("anna", 5),), 1, "Only one voice", "Speaker 1", "Only one voice"),
    "unknown": ((*DIALOGUE, ("ghost", 2)), 0, "Speaker ?: ghost ghost", "**: 3", "2 words"),
    "small": ((*DIALOGUE, ("clara", 3)), 0, "Speaker 3: clara", "Speaker ?", "3 has only 1 s"),
    "deaf": ((("ghost", 5),), 1, "] ghost", "Speaker", "No voices were found"),
    "jinxed": ((*DIALOGUE, ("jinx", 1)), 1, "] anna", "Speaker 1", "Diarization failed"),
    "hole": ((*DIALOGUE, ("mumble", 8)), 0, "missing from 00:14 to 00:18", "] mumble", "missing"),
}


@pytest.mark.parametrize("workers", [1, 2])
def test_failure_table_in_a_batch(project, workers):
    for name, row in TABLE.items():
        project.record(f"{name}.wav", *row[0])
    project.record("poisoned.wav", ("poison", 1))
    (project.recordings / "junk.mp3").write_text("agenda")
    status, output = project.doit("-n", workers, "run", "diarize=1")
    assert status == 2
    for name, (_, degraded, present, absent, said) in TABLE.items():
        assert present in project.read(name)
        assert absent not in project.read(name)
        state = "degraded" if degraded else "done"
        assert said in re.search(f"{state}: recordings/{name}.wav.*(\\n  .*)*", output)[0]
    assert "5 done, 0 skipped, 3 degraded, 2 failed." in output
    assert "junk.mp3: not a recording" in output
    assert "poisoned.wav: ValueError: poisoned" in output
    assert len(project.files()) == 2 * len(TABLE) + 2
    assert len(project.events("load diarizer")) == len(project.events("load engine")) <= workers
    assert len(project.events("diarize")) == len(TABLE) - 1  # not on silence


def test_without_diarization_nothing_speaks_of_speakers(folder):
    folder.record("talk.wav")
    status, output = folder.transcribe()
    assert status == 0
    assert "speaker" not in (output + folder.read("talk")).lower()
    assert body(folder.read("talk"))[0].startswith("[00:00.50 - 00:13.90] anna")
    assert not folder.events("load diarizer")


@pytest.mark.parametrize(("asked", "expected", "said"), [(1, 1, "one voice"), (3, 0, "for 3")])
def test_a_count_that_is_not_met_is_explained(folder, asked, expected, said):
    folder.record("talk.wav")
    status, output = folder.transcribe(f"--speakers={asked}")
    assert status == expected
    assert said in output
    assert said in folder.read("talk")


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ("diarize=1 model=fake/no-times", "model=small"),
        ("diarize=1 embedding=missing", "cannot download"),
        ("language=de", "does not know language=de"),
        ("device=gpu", "device=gpu"),
        ("model=smol", "unknown model smol"),
        ("diarise=1", "did you mean diarize"),
        ("speakers=2 diarize=0", "diarize is off"),
    ],
)
def test_no_recognition_after_a_failed_preflight(folder, variables, said):
    folder.record("a.wav")
    folder.record("b.wav")
    status, output = folder.doit("-n", "2", "run", *variables.split())
    assert status
    assert output.count(said) == 1
    assert not folder.events("hear")
    assert folder.files() == {"a.wav", "b.wav"}


def test_a_model_without_word_times_still_transcribes(folder):
    folder.record("talk.wav")
    assert folder.transcribe("--model=fake/no-times")[0] == 0
    assert "anna" in folder.read("talk")


def test_verbose_adds_counts_and_times_but_no_file(folder):
    folder.record("talk.wav")
    assert "intervals" not in folder.transcribe("--diarize")[1]
    output = folder.transcribe("--diarize", "--verbose", "--force")[1]
    assert "2 clusters, 24 intervals" in output
    assert "recognize 0." in output
    assert folder.files() == {"talk.wav", "talk-transcript.md"}


def test_clean_deletes_nothing(folder):
    folder.record("talk.wav")
    folder.doit()
    assert folder.doit("clean", "--clean-all")[0] == 0
    assert folder.files() == {"talk.wav", "talk-transcript.md"}
    assert "transcribe:recordings/talk.wav" in folder.doit("list", "--all")[1]


def test_odd_names_each_get_a_transcript_and_cannot_steer_the_terminal(folder):
    names = ["LOUD.MP3", "q3=final [red] #2.wav", "Планёрка.wav", "-dash.wav", "v1.2.wav"]
    names += ["2026/LOUD.MP3"]
    if not WINDOWS:  # which forbids these
        names += ["\x1b[31mred\n.wav", *map(os.fsdecode, (b"\xff.wav", b"\xfe.wav"))]
    for name in [*names, "._LOUD.MP3", "notes.txt"]:
        folder.record(name)
    status, output = folder.doit()
    assert (status, f"{len(names)} done" in output, "\x1b" in output) == (0, True, False)
    assert f"0 done, {len(names)} skipped" in folder.doit()[1]
    assert folder.transcribe("recordings/notes.txt")[0] == 0


def test_a_second_recording_with_one_stem_arrives_later(folder):
    folder.record("call.wav", ("anna", 2))
    folder.transcribe()
    folder.record("call.mp3", ("boris", 2))
    assert "1 done, 1 skipped" in folder.transcribe()[1]
    assert "anna" in folder.read("call")
    assert "boris" in folder.read("call.mp3")


def test_output_dir_mirrors_and_refuses_a_clash_between_runs(folder):
    folder.record("a/call.wav")
    folder.record("b/call.wav")
    assert folder.transcribe("recordings", "--output-dir", "all")[0] == 0
    assert (folder.folder / "all" / "b" / "call-transcript.md").exists()
    assert folder.transcribe("recordings/a", "--output-dir", "out")[0] == 0
    status, output = folder.transcribe("recordings/b", "--output-dir", "out", "--force")
    assert status
    assert f"a{os.sep}call.wav" in output
    assert "b/call.wav" in output


def test_a_missing_path_is_an_error(folder):
    status, output = folder.doit("recordings=nowhere")
    assert status
    assert "nowhere: no such file" in output


def test_selecting_a_subtask_works_on_that_recording_alone(folder):
    for name in "abc":
        folder.record(f"{name}.wav")
    assert "1 done, 0 skipped" in folder.doit("transcribe:recordings/b.wav")[1]
    assert [event["clips"] for event in folder.events("hear")] == [1]
    assert "0 done, 1 skipped" in folder.doit("recordings/b-transcript.md")[1]
    assert folder.files() == {"a.wav", "b.wav", "c.wav", "b-transcript.md"}


@not_on_windows("has no named pipes among files")
def test_list_info_help_and_forget_tell_the_truth_and_open_no_recording(folder):
    for name in ("new.wav", "q=old.wav"):
        os.mkfifo(folder.recordings / name)  # opening one would block
    (folder.recordings / "q=old-transcript.md").write_text("# Transcript: q=old.wav")
    listing = folder.doit("list", "--all", "--status")[1]
    assert "R transcribe:recordings/new.wav" in listing
    assert "U transcribe:recordings/q%3Dold.wav" in listing
    info = folder.doit("info", "transcribe:recordings/new.wav")[1]
    assert "recordings/new-transcript.md is not written yet" in info
    assert re.search(r"task_dep +: \n - transcribe_setup", info)
    assert "--force" in folder.doit("help", "transcribe")[1]
    assert "add force=1" in folder.doit("forget")[1]
    assert folder.files() == {"q=old-transcript.md"}


def test_the_json_report_is_the_whole_output(project):
    for name in ("new", "old"):
        project.record(f"{name}.wav")
    (project.recordings / "old-transcript.md").write_text("[00:01] minutes")
    (project.recordings / "junk.mp3").write_text("agenda")
    report = json.loads(project.doit("-r", "json")[1])
    tasks = {task["name"].removeprefix("transcribe:recordings/"): task for task in report["tasks"]}
    results = [tasks[name]["result"] for name in ("new.wav", "old.wav", "junk.mp3")]
    assert results == ["success", "up-to-date", "fail"]
    assert "not a recording" in tasks["junk.mp3"]["error"]


def test_the_documented_task_reruns_only_for_new_or_edited_transcripts(folder):
    def counted():
        return re.findall(r"^\.  count_words:recordings/(.*)", folder.doit()[1], re.MULTILINE)

    (folder.folder / "dodo.py").write_text(documented("python", "task_count_words"))
    folder.record("a.wav", ("anna", 3))
    folder.record("b=2.wav")
    assert sorted(counted()) == ["a.wav", "b%3D2.wav"]
    assert counted() == []
    before = int(folder.read("a", "words"))
    (folder.recordings / "a-transcript.md").write_text(folder.read("a") + "two more")
    folder.record("c.wav")
    assert sorted(counted()) == ["a.wav", "c.wav"]
    assert int(folder.read("a", "words")) == before + 2
