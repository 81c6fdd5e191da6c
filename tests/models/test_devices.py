import builtins
import io
import os

import numpy  # noqa: F401  It loads BLAS.
import pytest
from threadpoolctl import threadpool_info

from transcriber.errors import ModelError
from transcriber.models import devices


@pytest.fixture
def quota(monkeypatch):
    """A host with 48 cores. Gives a function that sets its container's `cpu.max`."""
    path, exists, real_open = "/sys/fs/cgroup/cpu.max", os.path.exists, builtins.open
    monkeypatch.setattr(os, "cpu_count", lambda: 48)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(48)), raising=False)
    monkeypatch.setattr(os.path, "exists", lambda name: name == path or exists(name))

    def limit(text):
        def fake_open(name, *arguments, **options):
            return io.StringIO(text) if name == path else real_open(name, *arguments, **options)

        monkeypatch.setattr(builtins, "open", fake_open)

    return limit


@pytest.mark.parametrize(
    ("text", "cores", "for_runtimes"),
    [("200000 100000", 2, 2), ("50000 100000", 1, 1), ("max 100000", 48, 0)],
)
def test_cores_are_those_that_the_container_grants(quota, text, cores, for_runtimes):
    quota(text)
    assert (devices.cores(), devices.cores(3)) == (cores, 3)
    assert (devices.runtime_threads(0), devices.runtime_threads(48)) == (for_runtimes, 48)
    assert devices.onnx_options(0).intra_op_num_threads == for_runtimes


def test_blas_is_held_to_the_quota(quota):
    quota("300000 100000")
    with devices.blas_limit(0):
        assert 3 in [one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"]


@pytest.mark.parametrize("runtime", ["onnxruntime", "ctranslate2"])
def test_a_runtime_that_lacks_its_dll_says_what_to_install(monkeypatch, runtime):
    def without_dll(name, *arguments):
        if name == runtime:
            raise ImportError("DLL load failed while importing _ext: module not found.")
        return real_import(name, *arguments)

    real_import = builtins.__import__
    monkeypatch.setattr(builtins, "__import__", without_dll)
    with pytest.raises(ModelError, match=rf"cannot load {runtime}: .*Visual C\+\+ Redistributable"):
        devices.choose_device("auto", runtime)
