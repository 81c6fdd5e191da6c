import os
import signal
import sys
from pathlib import Path

import fake_diarizer
import fake_engine
import fake_offline
import platformdirs
import pytest
import tones
from helpers import Folder, InProcessWorker, Project
from hypothesis import settings

from transcriber.models.devices import cores

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=80)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

for name in ("TRANSCRIBER_MODELS_DIR", "TRANSCRIBER_CORPUS_DIR"):  # tests change folder
    if name in os.environ:
        os.environ[name] = str(Path(os.environ[name]).resolve())


@pytest.fixture(autouse=True)
def isolated(request, monkeypatch, tmp_path_factory):
    """No test reads the user's config, and only the marked ones see any model."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    if not request.node.get_closest_marker("models"):
        monkeypatch.delenv("TRANSCRIBER_MODELS_DIR", raising=False)
        monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
        monkeypatch.setenv("XDG_DATA_HOME", str(home / "data"))
        monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(home))  # all three, on Windows
    elif (platformdirs.user_config_path("transcriber", False) / "config.toml").exists():
        pytest.skip("on Windows, the user's config cannot be hidden without the cached models")


@pytest.fixture
def project(request, tmp_path):
    project = Project(tmp_path, fake=not request.node.get_closest_marker("models"))
    yield project
    project.close()


@pytest.fixture
def fake_detector(monkeypatch):
    monkeypatch.setattr("faster_whisper.vad.get_vad_model", tones.get_vad_model)


@pytest.fixture
def folder(tmp_path, monkeypatch, capsys, fake_detector):
    """Like `project`, but the command and its workers run in this process, which is quick."""
    for name, fake in {
        "asr.engines.whisper.engine": fake_engine,
        "asr.engines.parakeet.engine": fake_offline,
        "diarization.fast.diarizer": fake_diarizer,
    }.items():
        monkeypatch.setitem(sys.modules, f"transcriber.{name}", fake)
    monkeypatch.setattr("transcriber_tasks.execution.local.Worker", InProcessWorker)
    monkeypatch.setattr("transcriber_tasks.execution.worker._runner", None)
    folder = Folder(tmp_path, monkeypatch, capsys)
    monkeypatch.setenv("FAKE_LOG", str(folder.log))
    monkeypatch.setenv("PYTHONSAFEPATH", "1")  # the command sets it, so have it restored
    monkeypatch.chdir(folder.folder)
    return folder


@pytest.fixture
def corpus():
    if "TRANSCRIBER_CORPUS_DIR" not in os.environ:
        pytest.skip("needs TRANSCRIBER_CORPUS_DIR")
    return Path(os.environ["TRANSCRIBER_CORPUS_DIR"])


def pytest_xdist_auto_num_workers(config):
    """Real models use every core and much memory, so only the default tests run in parallel.

    There are more workers than cores, as some tests wait for a timeout.
    """
    return min(cores() + 1, 8) if "not models" in config.getoption("markexpr") else 0


def pytest_collection_modifyitems(items):
    """Tests that mostly wait go first, so that the others use the cores in the meantime."""
    items.sort(key=lambda item: item.path.name not in ("test_cluster.py", "test_watch.py"))
