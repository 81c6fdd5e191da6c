"""Each fault of a real network, from a hub on loopback."""

import pickle
import random
import socket
from itertools import repeat
from pathlib import Path

import pytest
from huggingface_hub import constants
from loopback_hub import CONTENT, Hub, fetch, serving

from transcriber import progress
from transcriber.models import store

STEPS = ["/tree/", "/resolve/", "/xet/"]


def status(code, headers=None):
    return lambda request: request.reply(b"", code, headers)


def drop(sent, **damage):
    return lambda request: request.answer(sent=sent, **damage)


def hang_up(request):
    pass


def stall(request):
    request.rfile.read()  # until the client hangs up


def stall_midway(request):
    request.answer(sent=10)
    stall(request)


def failure():
    with pytest.raises(store.DownloadError) as error:
        fetch()
    return pickle.loads(pickle.dumps(error.value))


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("code", [408, 429, 500, 502, 503, 504])
def test_a_busy_hub_is_asked_again(hub, step, code):
    hub.faults = {step: repeat(status(code), 3)}
    assert (fetch(), hub.pauses) == (CONTENT, [1, 2, 4])


def test_the_question_for_a_models_revision_is_repeated_too(hub):
    hub.faults = {"/api/": iter([status(503)])}
    folder = store.cached_download("y", "x/y", ["*"], None)
    assert (folder / "m.onnx").read_bytes() == CONTENT
    assert hub.requests[:2] == ["/api/models/x/y"] * 2


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"Retry-After": "55"}, 55),
        ({"RateLimit": '"api";r=0;t=290'}, 290),
        ({"RateLimit": '"api";r=99;t=290'}, 1),
        ({"Retry-After": "soon"}, 1),
    ],
)
def test_a_stated_wait_is_kept_and_shown(hub, step, headers, wait):
    hub.faults, stages = {step: iter([status(429, headers)])}, []
    with progress.reported_to(lambda stage, _: stages.append(stage)):
        assert (fetch(), hub.pauses) == (CONTENT, [wait])
    assert f"waiting {wait} s, as 127.0.0.1 answered 429 Too Many Requests" in stages


@pytest.mark.parametrize(("wait", "pauses"), [(3600, []), (300, [300])])
def test_a_very_long_wait_is_left_to_a_later_run(hub, wait, pauses):
    hub.faults = {"/": repeat(status(429, {"Retry-After": wait}))}
    assert (failure().is_passing, hub.pauses) == (True, pauses)


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize(("fault", "cause"), [(status(503), "503"), (hang_up, "dropped")])
def test_a_fault_that_lasts_a_minute_is_a_passing_error(hub, step, fault, cause):
    hub.faults = {step: repeat(fault)}
    error = failure()
    assert (error.is_passing, sum(hub.pauses)) == (True, 60)
    assert cause in str(error)
    assert "Try again later" in str(error)


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("code", [401, 403, 404])
def test_a_refusal_fails_at_once(hub, step, code):
    hub.faults = {step: repeat(status(code))}
    error = failure()
    assert (error.is_passing, hub.pauses, len(set(hub.requests))) == (False, [], len(hub.requests))
    assert f"answered {code}" in str(error)


def test_an_offline_machine_fails_at_once(hub, monkeypatch, closed_port):
    monkeypatch.setattr(constants, "ENDPOINT", closed_port)
    error = failure()
    assert (error.is_passing, hub.pauses) == (False, [])
    assert "127.0.0.1 cannot be reached" in str(error)


def test_the_offline_switch_makes_no_request(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert (failure().is_passing, hub.pauses, hub.requests) == (False, [], [])


def test_a_blocked_storage_host_fails_after_a_second_try(hub, closed_port):
    hub.storage = closed_port
    assert (failure().is_passing, hub.pauses) == (False, [1])


def test_a_storage_host_that_is_missed_once_is_reached(hub, closed_port):
    hub.faults = {"/resolve/": iter([status(302, {"Location": closed_port})])}
    assert fetch() == CONTENT


def test_a_host_that_goes_away_midway_is_a_passing_error(hub):
    def drop_and_close(request):
        storage.shutdown()
        storage.socket.close()
        request.answer(sent=1000)

    with serving(Hub()) as storage:
        hub.storage, storage.faults = storage.address, {"/": iter([drop_and_close])}
        assert (failure().is_passing, sum(hub.pauses)) == (True, 60)


@pytest.mark.parametrize("is_valid", [False, True], ids=["expired", "needed"])
def test_a_saved_token_is_used_only_while_it_works(hub, is_valid):
    def check_token(request):
        tokens.append(request.headers["Authorization"])
        request.answer() if bool(tokens[-1]) == is_valid else request.reply(b"", 401)

    Path(constants.HF_TOKEN_PATH).write_text("hf_saved")
    hub.faults, tokens = {"x/y": repeat(check_token)}, []
    assert (fetch(), hub.pauses) == (CONTENT, [])
    assert tokens == (["Bearer hf_saved"] * 2 if is_valid else ["Bearer hf_saved", None, None])


@pytest.mark.parametrize("step", ["/tree/", "/xet/"])
@pytest.mark.parametrize("fault", [stall, stall_midway])
def test_a_stall_times_out(hub, monkeypatch, step, fault):
    monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 0.2)
    hub.faults = {step: iter([fault])}
    assert fetch() == CONTENT
    assert sum(step in path for path in hub.requests) > 1


@pytest.mark.parametrize("has_length", [True, False])
def test_a_link_that_keeps_dropping_gets_there_without_a_wait_or_a_byte_twice(hub, has_length):
    hub.faults = {"/xet/": repeat(drop(30_000, has_length=has_length))}
    assert (fetch(), hub.pauses) == (CONTENT, [])
    assert hub.starts == list(range(0, len(CONTENT), 30_000))


@pytest.mark.parametrize("drops", [1, 100])
def test_a_mirror_that_cannot_resume_is_read_again_but_not_for_ever(hub, drops):
    def from_the_start(sent):
        return lambda request: request.reply(CONTENT, sent=sent)

    hub.faults = {"/xet/": iter([from_the_start(1000)] * drops + [from_the_start(None)])}
    assert fetch() == CONTENT if drops == 1 else failure().is_passing


@pytest.mark.parametrize("seed", range(5))
def test_any_mix_of_brief_faults_gives_the_whole_file(hub, seed):
    rng = random.Random(seed)

    def faults():
        while True:
            yield from rng.choices([status(429), status(502), hang_up], k=rng.randrange(4))
            yield drop(rng.randrange(1, 100_000))

    hub.faults = {"/xet/": faults()}
    assert fetch() == CONTENT
