import json
import os
import re
import signal
from dataclasses import replace
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
import soundfile
from browsers import PATIENCE, browser, tab_at, talk  # noqa: F401
from helpers import body, wait_for
from tones import RATE, speech

from transcriber.files.fingerprint import Fingerprint
from transcriber.saved import TranscriptFiles


class Server:
    """The real command, serving a project's recordings. Its browser is one that does nothing."""

    def __init__(self, project):
        self.project, self.folder = project, project.recordings
        self.markdown = self.folder / "a-transcript.md"

    def add(self, transcript, name="a.wav", timed=True, formats=()):
        """A transcript as the review itself would make it, and a recording unless there is one."""
        source = self.folder / name
        if not source.exists():
            soundfile.write(source, speech(min(transcript.duration, 60) - 0.5), RATE)
        files = TranscriptFiles(source.with_name(f"{source.stem}-transcript.md"), source)
        files.needs_record = timed
        files.replace(replace(transcript, source=source), Fingerprint.of(source), formats, False)
        return self

    def start(self, *command):
        command = command or ("transcribe", "recordings", "--review")
        self.process = self.project.start(*command, environment={"BROWSER": "true"})
        self.address = re.search(r"http://\S+", line := self.process.stdout.readline())
        assert self.address, line + self.process.stdout.read()
        self.address = self.address[0]
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def suspend(self):
        os.kill(self.process.pid, signal.SIGSTOP)

    def resume(self):
        os.kill(self.process.pid, signal.SIGCONT)

    def fetch(self, path, content=None, headers=()):
        """Status, content and headers. A path without a leading slash follows the token."""
        parts = urlsplit(self.address)
        connection = HTTPConnection(parts.netloc, timeout=60)
        path = path if path.startswith("/") else parts.path + path
        connection.request("GET" if content is None else "POST", path, content, dict(headers))
        with connection.getresponse() as response:
            result = response.status, response.read(), response.headers
        connection.close()
        return result

    def ask(self, path, content=None):
        status, answer, _ = self.fetch(path, content and json.dumps(content))
        assert status == 200, answer
        return json.loads(answer)

    def id(self, name="a.wav"):
        return next(row["id"] for row in self.ask("meetings") if row["name"] == name)

    def read(self):
        return self.markdown.read_text("utf-8")

    def edit(self, old, new):
        assert old in self.read()
        self.markdown.write_text(self.read().replace(old, new), "utf-8")

    def expect_turns(self, first, *turns):
        """Wait until the Markdown has these paragraphs, from the one of this number on."""
        try:
            wait_for(lambda: body(self.read())[first:][: len(turns)] == list(turns), PATIENCE)
        finally:
            assert body(self.read())[first:][: len(turns)] == list(turns)


@pytest.fixture
def server(project):
    return Server(project)


@pytest.fixture
def show(server, tab_at):  # noqa: F811
    """Opens a meeting in a new tab. Given a transcript, it first writes that and starts serving."""

    def show(transcript=None, name="a.wav", **options):
        if transcript:
            server.add(transcript, name, **options).start()
        tab = tab_at(f"{server.address}?meeting={server.id(name)}")
        tab.expect("document.getElementById('status').textContent !== ''")
        return tab

    return show
