"""The real download code, against a hub on loopback."""

import hashlib
import http.server
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import tiny_models
from helpers import finish

from transcriber.models import store

CONTENT, REVISION = b"weights" * 50_000, "a" * 40
SHA256 = hashlib.sha256(CONTENT).hexdigest()
PINNED = f"""
from transcriber import progress
from transcriber.models import catalogue
from transcriber.models import store
progress.listener.set(lambda stage, fraction: print(stage, fraction))
file = catalogue.PinnedFile("m.onnx", "x/y", "{REVISION}", "{SHA256}", 1, "")
print(len(store.pinned_file(file, None).read_bytes()))
"""


class Hub(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.command, self.path))
        files, path = self.server.files, self.path.split("?")[0]
        if "/tree/" in path:
            listing = [
                {"type": "file", "path": n, "size": len(c), "oid": n} for n, c in files.items()
            ]
            content = json.dumps(listing).encode()
        elif path.startswith("/api/"):
            siblings = [{"rfilename": name} for name in files]
            content = json.dumps({"id": "x/y", "sha": REVISION, "siblings": siblings}).encode()
        elif (content := files.get(path.split("/", 5)[-1])) is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return self.command == "GET" and self.wfile.write(content)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.requests = {"m.onnx": CONTENT}, []
        address = f"http://127.0.0.1:{server.server_port}"

        def start(script):
            script = "try:" + script.replace("\n", "\n ") + "\nexcept Exception as e: exit(str(e))"
            environment = os.environ | {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path / "hf")}
            options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            return subprocess.Popen([sys.executable, "-c", script], env=environment, **options)

        server.start = start
        server.downloads = lambda: [
            p for verb, p in server.requests if verb == "GET" and "resolve" in p
        ]
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_two_runs_download_the_pinned_revision_once_and_then_stay_offline(hub):
    results = [finish(run) for run in [hub.start(PINNED), hub.start(PINNED)]]
    assert all(output.endswith(f"{len(CONTENT)}\n") for _, output in results)
    assert any("downloading m.onnx 1.0" in output for _, output in results)
    assert hub.downloads() == [f"/x/y/resolve/{REVISION}/m.onnx"]
    hub.requests.clear()
    assert finish(hub.start(PINNED))[0] == 0
    assert hub.requests == []


@pytest.mark.parametrize("damaged", [CONTENT[:-9], CONTENT[:-1] + b"!"], ids=["cut", "corrupt"])
def test_a_damaged_copy_is_fetched_again(hub, damaged):
    finish(hub.start(PINNED))
    (store.entry("m.onnx") / "m.onnx").write_bytes(damaged)
    finish(hub.start(PINNED))
    assert (store.entry("m.onnx") / "m.onnx").read_bytes() == CONTENT


@pytest.mark.parametrize("files", [{}, {"m.onnx": b"other weights"}], ids=["missing", "wrong"])
def test_a_failed_download_names_the_file_its_address_and_a_folder_that_works(hub, files):
    hub.files = files
    status, output = finish(hub.start(PINNED))
    folder = store.models_folder(None)
    assert status
    assert f"m.onnx from http://127.0.0.1:{hub.server_port}/x/y/resolve/{REVISION}/m.onnx" in output
    assert str(folder) in output
    assert not list(store.cache_folder().rglob("*.onnx*/*"))
    folder.mkdir(parents=True)
    (folder / "m.onnx").write_bytes(b"mine")
    assert finish(hub.start(PINNED)) == (0, "4\n")


@pytest.mark.parametrize(
    ("build", "model"),
    [(tiny_models.whisper_checkpoint, "x/y"), (tiny_models.subword_ctc, "gigaam-v3-e2e-ctc")],
)
def test_a_speech_model_is_fetched_once_and_only_what_it_needs(hub, tmp_path, build, model):
    hub.files = {path.name: path.read_bytes() for path in build(tmp_path / "source").iterdir()}
    needed = set(hub.files)
    hub.files |= {"pytorch_model.bin": b"large", "v3_e2e_ctc.int8.onnx": b"another precision"}
    script = f"\nimport transcriber; transcriber.Transcriber(model={model!r}, device='cpu')"
    assert finish(hub.start(script)) == (0, "")
    assert {Path(path).name for path in hub.downloads()} == needed
    hub.requests.clear()
    assert finish(hub.start(script)) == (0, "")
    assert hub.requests == []
    max(store.cache_folder().glob("*/*"), key=lambda path: path.stat().st_size).write_bytes(b"cut")
    assert finish(hub.start(script)) == (0, "")
