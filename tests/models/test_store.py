"""The real download code, against a hub on loopback that stores large files as Xet does."""

import hashlib
import os
import pickle
import select
import shutil
import socket
import socketserver
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from types import SimpleNamespace

import pytest
import tiny_models
from helpers import finish
from loopback_hub import CONTENT, PINNED, REVISION, fetch, serving

from transcriber import progress
from transcriber.asr.engines.registry import choose_model
from transcriber.errors import ModelError
from transcriber.models import store
from transcriber.models.catalogue import PARAKEET_REPO, REVISIONS, PinnedFile
from transcriber.settings import keyword_settings


def kept():
    """The cache's folders."""
    return {path.name for path in store.cache_folder().iterdir() if path.is_dir()}


def test_two_runs_download_the_pinned_revision_once_and_then_stay_offline(hub):
    assert list(ThreadPoolExecutor(2).map(lambda _: fetch(), "ab")) == [CONTENT] * 2
    assert hub.downloads() == [f"/x/y/resolve/{REVISION}/m.onnx"]
    hub.requests.clear()
    assert (fetch(), hub.requests) == (CONTENT, [])


@pytest.mark.parametrize("damaged", [CONTENT[:-9], CONTENT[:-1] + b"!"], ids=["cut", "corrupt"])
def test_a_damaged_copy_is_fetched_again(hub, damaged):
    assert fetch() == fetch()
    (path := store.entry("m.onnx") / "m.onnx").write_bytes(damaged)
    os.utime(path, (0, 0))  # a test is quicker than the file system's clock
    assert fetch() == CONTENT


def test_a_damaged_copy_that_cannot_be_deleted_is_named_before_any_download(hub, monkeypatch):
    store.entry("m.onnx").mkdir(parents=True)
    monkeypatch.setattr(shutil, "rmtree", lambda *_, **__: None)
    with pytest.raises(ModelError, match=r"m\.onnx is damaged, and is in use"):
        fetch()
    assert hub.requests == []


def test_the_tests_do_not_see_the_users_models(tmp_path):
    for folder in (store.cache_folder(), store.models_folder(None)):
        assert folder.is_relative_to(tmp_path.parent)


@pytest.mark.parametrize("spoilt", [False, True])
def test_an_interrupted_download_goes_on_from_there_and_leaves_nothing(hub, spoilt):
    def interrupt(stage, fraction):
        assert stage == "downloading y"
        if fraction > 0.5:
            raise KeyboardInterrupt

    listening = progress.listener.set(interrupt)
    with pytest.raises(KeyboardInterrupt):
        fetch()
    progress.listener.reset(listening)
    saved = (part := next(store.cache_folder().rglob("*.part"))).stat().st_size
    assert len(CONTENT) / 2 < saved < len(CONTENT)
    if spoilt:
        part.write_bytes(bytes(saved))
    starts = [0, saved, 0] if spoilt else [0, saved]
    assert (fetch(), hub.starts, kept()) == (CONTENT, starts, {"m.onnx"})


def test_a_download_reports_its_size_also_to_another_process(hub):
    reports = []
    with progress.reported_to(lambda *report: reports.append(pickle.loads(pickle.dumps(report)))):
        fetch()
    assert {(f"{stage}", stage.total_bytes) for stage, _ in reports} == {("downloading y", 350_000)}
    fractions = [fraction for _, fraction in reports]
    assert fractions == sorted(fractions)
    assert fractions[0] == 0 < fractions[2] < fractions[-1] == 1


OTHER = b"the same weights, exported by others"
SECOND = PinnedFile("m.onnx", "x/z", REVISION, hashlib.sha256(OTHER).hexdigest(), 1, "", "a/m.onnx")


@pytest.mark.parametrize("status", [401, 403, 404])
@pytest.mark.parametrize("step", ["/x/y/tree/", "/x/y/resolve/"])
def test_a_refused_file_comes_from_its_second_source_and_is_not_asked_for_again(hub, step, status):
    hub.files["a/m.onnx"] = OTHER
    hub.faults = {step: repeat(lambda request: request.reply(b"", status))}
    model = replace(PINNED, second_source=SECOND)
    assert (fetch(model), hub.pauses, kept()) == (OTHER, [], {"m.onnx"})
    hub.requests.clear()
    assert (fetch(model), hub.requests) == (OTHER, [])


def test_the_second_source_is_not_tried_while_the_hub_is_down(hub):
    hub.faults = {"/": repeat(lambda request: request.reply(b"", 503))}
    with pytest.raises(store.DownloadError):
        fetch(replace(PINNED, second_source=SECOND))
    assert {"x/y" in path for path in hub.requests} == {True}


def test_a_listing_is_read_to_its_last_page(hub):
    hub.files, hub.page_size = {"a": b"1", "b": b"2"} | hub.files, 1
    assert fetch() == CONTENT


def test_a_mistyped_path_is_not_sent_to_the_hub(hub):
    with pytest.raises(store.DownloadError):
        model("clients/acme/whisper").fetch()
    assert hub.requests == []


def test_the_free_space_is_checked_first(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=len(CONTENT)))
    with pytest.raises(store.DownloadError, match=r"needs 1 MB in .*, and 0 MB are free"):
        fetch()
    assert hub.downloads() == []


@pytest.mark.parametrize("fault", ["missing", "other weights", "corrupted on the way"])
def test_a_failed_download_names_the_file_its_address_and_a_place_that_works(hub, fault):
    if fault == "corrupted on the way":
        hub.tamper = bytes.upper
    else:
        hub.files = {} if fault == "missing" else {"m.onnx": b"other weights"}
    with pytest.raises(store.DownloadError) as error:
        fetch()
    assert f"m.onnx from {hub.address}/x/y/resolve/{REVISION}/m.onnx" in str(error.value)
    assert not list(store.cache_folder().rglob("*.onnx*/*"))
    place = Path(str(error.value).split(" save it as ")[1])
    place.parent.mkdir(parents=True)
    place.write_bytes(b"mine")
    assert fetch() == b"mine"


MODELS = {
    "myorg/whisper-small": tiny_models.whisper_checkpoint,
    "gigaam-v3-e2e-ctc": tiny_models.subword_ctc,
    "parakeet-v3": tiny_models.parakeet_checkpoint,
}


def model(name):
    return choose_model(name, keyword_settings({"device": "cpu"}))


@pytest.mark.parametrize("name", MODELS)
def test_a_speech_model_is_fetched_once_and_only_what_it_needs(hub, tmp_path, name):
    hub.files = {path.name: path.read_bytes() for path in MODELS[name](tmp_path / "m").iterdir()}
    needed = sorted(hub.files)
    hub.files |= {"pytorch_model.bin": b"large", "v3_e2e_ctc.int8.onnx": b"another precision"}
    folder = model(name).fetch()
    assert sorted(Path(path).name for path in hub.downloads()) == needed
    assert (kept(), list(folder.glob("*.safetensors"))) == ({folder.name}, [])
    assert hub.requests[0].endswith(REVISIONS[PARAKEET_REPO]) == (name == "parakeet-v3")
    hub.requests.clear()
    assert model(name).load().has_word_times
    assert hub.requests == []


@pytest.mark.parametrize("name", MODELS)
def test_a_model_is_found_where_the_error_says_to_put_it(hub, name):
    (store.models_folder(None) / "whisper-small").mkdir(parents=True)  # OpenAI's
    with pytest.raises(store.DownloadError) as error:
        model(name).fetch()
    MODELS[name](Path(str(error.value).split(" save it as ")[1]))
    assert model(name).load().has_word_times


class SocksProxy(socketserver.StreamRequestHandler):
    """SOCKS5 without authentication. It only ever connects to the test's hub."""

    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\x05\x00")
        self.server.requests.append(self.rfile.read(10))
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        with socket.create_connection(self.server.hub) as upstream:
            other = {self.request: upstream, upstream: self.request}
            while data := (source := select.select(other, [], [])[0][0]).recv(1 << 16):
                other[source].sendall(data)


def test_a_mirror_is_reached_through_a_socks_proxy(hub):
    with serving(socketserver.ThreadingTCPServer(("127.0.0.1", 0), SocksProxy)) as proxy:
        proxy.hub, proxy.requests = hub.server_address, []
        environment = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        environment["HF_ENDPOINT"] = hub.address
        environment["ALL_PROXY"] = f"socks5://127.0.0.1:{proxy.server_address[1]}"
        script = f"from transcriber.models.store import *; print(pinned_file({PINNED}, None))"
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        output = finish(
            subprocess.Popen([sys.executable, "-c", script], env=environment, **options)
        )[1]
    assert Path(output.strip()).read_bytes() == CONTENT
    assert len(proxy.requests) == len(hub.requests) == 3
