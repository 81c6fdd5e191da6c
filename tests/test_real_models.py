"""The product end to end, on real models."""

import os
import re
import shutil
import subprocess
from collections import Counter

import numpy as np
import pytest
import soundfile
from helpers import ROOT, SAMPLE, body, finish, needs_openvino, not_on_windows, wait_for
from tones import RATE

from transcriber import Transcriber, load_audio, load_diarizer
from transcriber.errors import ModelError
from transcriber.models import store
from transcriber.transcript import join

pytestmark = pytest.mark.models
ENGINES = {
    "faster-whisper": "tiny",
    "openvino": "tiny",
    "onnx-asr": os.environ.get("TRANSCRIBER_TEST_ONNX_ASR", "parakeet-v3"),
}
ENGINE_NAMES = ["faster-whisper", pytest.param("openvino", marks=needs_openvino), "onnx-asr"]
JFK = "what you can do for your country"


@pytest.mark.parametrize("has_models_dir", [True, False])
def test_the_sample_as_the_readme_shows_it(project, has_models_dir):
    if not has_models_dir:
        project.environment.pop("TRANSCRIBER_MODELS_DIR", None)
    shutil.copy(SAMPLE, project.recordings)
    assert project.doit("transcribe", "diarize=1", "speakers=2")[0] == 0
    turns = body(project.read("sample"))
    assert [turn[8:17] for turn in turns] == ["Speaker 1", "Speaker 2"] * 3
    assert turns[0] in (ROOT / "README.md").read_text("utf-8")


def test_the_merge_changes_no_text():
    plain, labelled = (Transcriber(model="tiny", diarize=on).transcribe(SAMPLE) for on in (0, 1))
    assert plain.words == labelled.words
    assert " ".join(turn.text for turn in labelled.turns) == join(plain.words)


@pytest.mark.parametrize("door", ["doit", "transcribe"])
@pytest.mark.parametrize("engine", ENGINE_NAMES)
def test_every_engine_labels_a_meeting(project, corpus, engine, door):
    shutil.copy(corpus / "conversations" / "sim_3_room.opus", project.recordings)
    options = [f"engine={engine}", f"model={ENGINES[engine]}"]
    arguments = ["recordings", "--diarize", *(f"--{option}" for option in options)]
    assert project.run(door, *(["diarize=1", *options] if door == "doit" else arguments))[0] == 0
    words = Counter()
    for turn in body(project.read("sim_3_room")):
        words[turn[16]] += len(turn.split()) - 3
    assert set(words) - {"?"} == set("123")
    assert words["?"] <= 0.02 * words.total()


@not_on_windows("gets its Ctrl-C only with the fake models")
@pytest.mark.parametrize("engine", ENGINE_NAMES)
def test_ctrl_c_ends_any_engine(project, engine):
    soundfile.write(project.recordings / "long.wav", np.tile(load_audio(SAMPLE), 60), RATE)
    run = project.start("doit", f"engine={engine}", f"model={ENGINES[engine]}")
    wait_for(lambda: len(project.files()) == 2, seconds=300)
    with pytest.raises(subprocess.TimeoutExpired):
        run.wait(4)
    project.interrupt(run)
    assert (finish(run, seconds=5)[0], project.files()) == (130, {"long.wav"})


@not_on_windows("ignores the XDG variables")
@pytest.mark.parametrize("engine", ENGINE_NAMES)
def test_a_run_leaves_no_telemetry_and_needs_no_hub(project, tmp_path, engine):
    Transcriber(engine=engine, model=ENGINES[engine], diarize=True)
    (home := tmp_path / "home").mkdir()
    shutil.copy(SAMPLE, project.recordings)
    for name in [n for n in project.environment if n == "CI" or "TELEMETRY" in n or "XDG" in n]:
        del project.environment[name]
    (cache := tmp_path / "cache").mkdir()
    (cache / "transcriber").symlink_to(store.cache_folder())
    bare = {"HOME": str(home), "XDG_CACHE_HOME": str(cache), "HF_HUB_OFFLINE": "1"}
    options = f"engine={engine}", f"model={ENGINES[engine]}", "diarize=1"
    assert project.doit(*options, environment=bare)[0] == 0
    assert [*home.iterdir(), *cache.iterdir()] == [cache / "transcriber"]


def test_hard_inputs(project, corpus):
    script = corpus.parent / "tools" / "make_hard_inputs.sh"
    subprocess.run(["bash", script, project.recordings], check=True)
    status, output = project.transcribe("recordings")
    assert status
    assert "25 done, 0 skipped, 1 degraded, 4 failed" in output
    for name in ("empty.mp3", "not_audio.wav", "no_audio_track.mp4", "recorder_crashed.m4a"):
        assert f"failed: recordings/{name}: " in output
    once = (
        "inverted_channel right_channel_only centre_of_six telephone studio very_quiet windows "
        "no_duration no_length_in_header cover_art late_audio two_tracks names/LOUD names/call"
    )
    counts = dict.fromkeys(once.split(), 1) | {"rate_change": 2, "music_between": 2}
    assert {name: project.read(name).count(JFK) for name in counts} == counts
    for name in ("silence", "music", "ten_milliseconds"):
        assert body(project.read(name)) == ["*No speech detected.*"]
    assert body(project.read("late_audio"))[0].startswith("[00:05.")
    assert re.match(r"\[02:11.*\] And", body(project.read("music_between"))[1])
    assert "naturally sedentary" in project.read("two_tracks")
    assert "disposition" in project.read("names/call.wav")
    assert "damaged or missing from 00:49" in project.read("damaged_middle")
    assert re.search(r"- 01:5[2-4]", body(project.read("damaged_middle"))[-1])


def test_the_corpus_containers(corpus):
    tiny = Transcriber(model="tiny")
    for path in (corpus / "containers").glob("jfk*[!t]"):
        assert JFK in join(tiny.transcribe(path).words), path.name


@pytest.mark.parametrize(("name", "count"), [("sim_5_brief", 5), ("sim_1_room", 1)])
def test_a_brief_voice_is_kept_and_one_voice_stays_one(corpus, name, count):
    intervals = load_diarizer().diarize(load_audio(corpus / "conversations" / f"{name}.opus"))
    assert len({interval.cluster for interval in intervals}) == count


@pytest.mark.parametrize(
    ("name", "suffix", "rate", "count"),
    [
        ("languages/sim_ru_clean.opus", "mp3", "16k", 6),
        ("conversations/call_bank_stereo.flac", "opus", "12k", 2),
    ],
)
def test_a_low_bit_rate_keeps_the_voices_apart(corpus, tmp_path, name, suffix, rate, count):
    low = tmp_path / f"low.{suffix}"
    subprocess.run(["ffmpeg", "-v", "error", "-i", corpus / name, "-b:a", rate, low], check=True)
    assert len({one.cluster for one in load_diarizer().diarize(load_audio(low))}) == count


@pytest.mark.parametrize(
    "options", [{}, {"diarizer": "sherpa", "embedding": "campplus", "threshold": 0.7}]
)
def test_both_diarizers_take_any_length(options):
    diarizer, sample = load_diarizer(**options), load_audio(SAMPLE)
    first = diarizer.diarize(sample)
    for seconds in (0, 0.01, 0.5):
        assert diarizer.diarize(sample[: int(seconds * RATE)]) == []
    assert len({one.cluster for one in diarizer.diarize(sample[: 10 * RATE], speakers=2)}) == 2
    assert diarizer.diarize(sample) == first


@pytest.mark.parametrize("diarizer", ["fast", "sherpa"])
def test_a_bad_embedding_file_is_named(tmp_path, diarizer):
    (tmp_path / "cut.onnx").write_bytes(b"\x08\x07")
    with pytest.raises(ModelError, match=r"cut\.onnx"):
        load_diarizer(diarizer=diarizer, embedding=tmp_path / "cut.onnx", threshold=0.5)


EXAMPLES = {  # a section of docs/features.md -> a file that its example writes, and text in it
    "Formats": ("srt", "Speaker 2: Almost"),
    "Vocabulary and replacements": ("md", "the handbook"),
    "Separate channels": ("md", "Speaker 2: Almost"),
    "Watching a folder": ("md", "Good morning"),
    "Python": ("srt", "Good morning"),
}


def examples(section):
    """The language and the code of each block in a section."""
    text = (ROOT / "docs" / "features.md").read_text("utf-8").split(f"\n## {section}\n")[1]
    return re.findall(r"```(\w+)\n(.*?)```", text.split("\n## ")[0], re.DOTALL)


def test_each_way_of_naming_in_the_docs(project):
    for name in ("sample.opus", "monday.opus"):
        shutil.copy(SAMPLE, project.recordings / name)
    (project.folder / "voices").mkdir()
    soundfile.write(project.folder / "voices" / "Anna.wav", load_audio(SAMPLE)[: 5 * RATE], RATE)
    assert project.transcribe("recordings/monday.opus", "--diarize")[0] == 0
    renamed = project.read("monday").replace("Speaker 1", "Anna")
    (project.recordings / "monday-transcript.md").write_text(renamed, "utf-8")
    commands = "".join(code for _, code in examples("Names")).splitlines()
    assert len(commands) == 3
    for command in commands:
        assert project.run(*command.split())[0] == 0
        assert "] Anna: Good morning" in project.read("sample")
        (project.recordings / "sample-transcript.md").unlink()


@pytest.mark.parametrize("section", EXAMPLES)
def test_the_examples_in_the_docs(project, section):
    shutil.copy(SAMPLE, project.recordings)
    extension, expected = EXAMPLES[section]
    for kind, code in examples(section):
        if kind == "toml":
            (project.folder / ".transcriber.toml").write_text(code, "utf-8")
        elif "watch" in code:
            project.start(*code.split())
            wait_for(lambda: "sample-transcript.md" in project.files())
        else:
            assert project.run(*(code.split() if kind == "sh" else ["python", "-c", code]))[0] == 0
    assert expected in project.read("sample", extension)
