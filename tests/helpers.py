import json
import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from doit import cmd_run
from doit.cmd_base import ModuleTaskLoader
from doit.doit_cmd import DoitMain
from tones import RATE, speech

from transcriber.saved.markdown.header import CHECKSUMS
from transcriber.transcript import Transcript, Turn, Word
from transcriber_tasks import cli
from transcriber_tasks.execution import worker

WINDOWS = sys.platform == "win32"
ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "recordings" / "sample.opus"
DIALOGUE = (("anna", 6), 0.5, ("boris", 6), 0.5) * 2

needs_openvino = pytest.mark.skipif(
    not find_spec("openvino_genai"), reason="needs the openvino extra"
)


def command(name):
    """A console script, or its module where it was installed without one, as under Wine."""
    if script := shutil.which(name, path=Path(sys.executable).parent):
        return [script]
    return [sys.executable, "-P", "-m", "transcriber_tasks" if name == "transcribe" else name]


def not_on_windows(reason):
    return pytest.mark.skipif(WINDOWS, reason=f"Windows {reason}")


def documented(language, text):
    """The one code block in docs/workflow.md that contains the text."""
    page = (ROOT / "docs" / "workflow.md").read_text("utf-8")
    (block,) = [b for b in re.findall(f"```{language}\n(.*?)```", page, re.DOTALL) if text in b]
    return block


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


class Project:
    """A user's folder, with a dodo.py, in which the real commands run."""

    def __init__(self, root, fake=True):
        self.folder, self.log, self.gate = root / "project", root / "log", root / "gate"
        self.recordings = self.folder / "recordings"
        self.recordings.mkdir(parents=True)
        (self.folder / "dodo.py").write_text("from transcriber_tasks import *\n")
        self.environment = os.environ | {"FAKE_LOG": str(self.log), "FAKE_GATE": str(self.gate)}
        if fake:
            self.environment["PYTHONPATH"] = str(ROOT / "tests" / "faked")
            self.environment["OPENBLAS_NUM_THREADS"] = "1"  # starting its threads slows each run
        self.ctrl_c, self.started = root / "ctrl-c", []
        if WINDOWS:
            self.environment["FAKE_CTRL_C"] = str(self.ctrl_c)

    def record(self, name, *parts):
        path = self.recordings / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            soundfile.write(file, speech(*parts or DIALOGUE), RATE, format="WAV")
        return path

    def add_to_dodo(self, code):
        with (self.folder / "dodo.py").open("a", encoding="utf-8") as file:
            file.write(textwrap.dedent(code))

    def start(self, name, *arguments, environment=(), **options):
        process = subprocess.Popen(
            [*command(name), *map(str, arguments)],
            cwd=self.folder,
            env=self.environment | dict(environment),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            start_new_session=True,
            **options,
        )
        self.started.append(process)
        return process

    def run(self, name, *arguments, **options):
        return finish(self.start(name, *arguments, **options))

    def doit(self, *arguments, **options):
        return self.run("doit", *arguments, **options)

    def transcribe(self, *arguments, **options):
        return self.run("transcribe", *arguments, **options)

    def interrupt(self, process):
        """Press Ctrl-C. On Windows, a real one would reach the tests too."""
        if "FAKE_CTRL_C" in self.environment:
            self.ctrl_c.touch()
        else:
            os.killpg(process.pid, signal.SIGINT)

    def hold(self, *arguments):
        """Start a run, and return once it is stuck in the engine."""
        self.gate.touch()
        heard = len(self.events("hear"))
        process = self.start(*arguments)
        wait_for(lambda: len(self.events("hear")) > heard)
        return process

    def events(self, name):
        lines = self.log.read_text().split("\n")[:-1] if self.log.exists() else []
        return [event for event in map(json.loads, lines) if event["event"] == name]

    def read(self, stem, extension="md"):
        return (self.recordings / f"{stem}-transcript.{extension}").read_text("utf-8")

    def files(self):
        paths = (p for p in self.folder.rglob("*") if p.is_file() and "__pycache__" not in p.parts)
        return {path.name for path in paths} - {"dodo.py"}

    def close(self):
        for process in self.started:
            with suppress(ProcessLookupError):
                process.kill() if WINDOWS else os.killpg(process.pid, signal.SIGKILL)
            process.wait()


class InProcessWorker(worker.Worker):
    def _call(self, listener, function, *arguments):
        return worker._run_in_child(function, *arguments)


class Folder(Project):
    """A project whose commands run in the test's own process."""

    def __init__(self, root, monkeypatch, capsys):
        super().__init__(root)
        self.monkeypatch, self.capsys = monkeypatch, capsys

    def transcribe(self, *arguments):
        """With only flags, it is given the folder of recordings."""
        paths = [] if arguments and not str(arguments[0]).startswith("-") else ["recordings"]
        return self.run("transcribe", *paths, *arguments)

    def run(self, name, *arguments):
        arguments = list(map(str, arguments))
        self.monkeypatch.setattr("sys.argv", [name, *arguments])
        worker._runner = None
        if name == "doit":
            self.monkeypatch.setitem(cmd_run.opt_outfile, "default", sys.stdout)  # set on import
            status = DoitMain(ModuleTaskLoader(runpy.run_path("dodo.py"))).run(arguments) or 0
        else:
            status = cli.main()
        time.sleep(0.02)  # so that the next change to a file gets a later time
        output = "".join(self.capsys.readouterr())
        assert "Traceback" not in output, output
        return status, output

    def path(self, stem, extension="md"):
        return self.recordings / f"{stem}-transcript.{extension}"

    def edit(self, stem, old, new, extension="md"):
        text = self.read(stem, extension)
        assert old in text
        self.path(stem, extension).write_text(text.replace(old, new), "utf-8", newline="")


def finish(process, seconds=300):
    """The status and output of a run, which must never show a traceback."""
    output = process.communicate(timeout=seconds)[0]
    assert "Traceback" not in output, output
    return process.returncode, output


def body(markdown):
    return markdown.split("\n---\n\n")[1].strip().split("\n\n")


def without_checksums(markdown):
    return CHECKSUMS.sub("", markdown)


def undated(markdown):
    return re.sub(r"- \*\*Date.*\n", "", without_checksums(markdown))


def say(text, start=0.0, pace=0.5):
    parts = re.findall(r"\s*\S+", f" {text}")
    return [Word(part, start + i * pace, start + (i + 1) * pace) for i, part in enumerate(parts)]


def transcript(*turns, name="talk.mp4", duration=600.0, warnings=()):
    turns = [Turn(speaker, words) for speaker, words in turns]
    return Transcript(Path(name), duration, "small", ["en"], True, turns, list(warnings))


def encode(path, codec, *tracks, rate=RATE, delay=0.0, format=None, options=None):
    """Write mono tracks with FFmpeg's encoders. All but the first start `delay` seconds late."""
    with av.open(str(path), "w", format=format, options=options) as container:
        streams = [container.add_stream(codec, rate=rate, layout="mono") for _ in tracks]
        for stream in streams:
            stream.cctx.bit_rate = 48_000
        for index, (stream, samples) in enumerate(zip(streams, tracks, strict=True)):
            frame = av.AudioFrame.from_ndarray(np.float32(samples)[None], "flt", "mono")
            frame.sample_rate, frame.pts = rate, round(delay * rate) if index else 0
            container.mux(stream.encode(frame) + stream.encode(None))
    return path
