"""What this machine can run, and how each runtime is told to use it."""

import ctypes
import os
import platform
import site
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from transcriber.errors import ModelError, describe

Runtime = Literal["ctranslate2", "onnxruntime", "openvino"]


def cores(threads: int = 0) -> int:
    """The budget `threads`, with 0 standing for every core that this process may use.

    That is the least of the machine's cores, the affinity mask and a container's CPU quota.
    """
    if threads:
        return threads
    from loky import cpu_count

    return int(cpu_count())


def runtime_threads(threads: int) -> int:
    """The budget to give a runtime. 0 leaves it its own choice, which counts the host's cores."""
    granted = cores(threads)
    return granted if threads or granted < (os.cpu_count() or 1) else 0


def in_parallel[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """`map` on threads. BLAS is held to one each, or its idle threads spin on the same cores."""
    with blas_limit(1), ThreadPoolExecutor(cores(threads)) as pool:
        yield from pool.map(work, items)


@contextmanager
def blas_limit(threads: int) -> Iterator[None]:
    """Hold NumPy's matrix products to the budget, in every thread of this process."""
    with _blas().limit(limits=runtime_threads(threads) or None, user_api="blas"):
        yield


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def release_memory() -> None:
    """Return freed memory to the system. glibc keeps it for the thread that freed it."""
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":  # elsewhere it reads a file
        ctypes.CDLL(None).malloc_trim(0)


def onnx_options(threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = runtime_threads(threads)
    options.log_severity_level = 3
    return options


def onnx_session(graph: Path, device: str, threads: int) -> Any:
    """For inputs that vary in length."""
    from onnxruntime import InferenceSession

    options = onnx_options(threads)
    options.enable_mem_pattern = False  # it would allocate a block for every new length
    # Idle threads that spin would take the cores from the session that runs next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return InferenceSession(graph, options, onnx_providers(device))


def onnx_providers(device: str) -> list[Any]:
    # Inputs vary in length, and the default search would time every kernel anew for each.
    cuda = ("CUDAExecutionProvider", {"cudnn_conv_algo_search": "HEURISTIC"})
    return [cuda, "CPUExecutionProvider"] if device == "cuda" else ["CPUExecutionProvider"]


def choose_device(asked: str, runtime: Runtime) -> str:
    """The device that `runtime` will run on."""
    gpu, usable = _GPUS[runtime]
    if asked == "cpu":
        return "cpu"
    try:
        if asked in ("auto", gpu) and usable():
            return gpu
    except (ImportError, OSError) as error:  # this is the first import of the runtime
        raise ModelError(f"cannot load {runtime}: {describe(error)}") from error
    if asked == "auto":
        return "cpu"
    if asked != gpu:
        raise ModelError(f"device={asked} does not run {runtime}; its GPU is device={gpu}")
    needs = "an NVIDIA GPU and the cuda extra" if gpu == "cuda" else "an Intel GPU and its driver"
    raise ModelError(f"device={asked} is not usable by {runtime} here: it needs {needs}")


def _ctranslate2_has_cuda() -> bool:
    import ctranslate2

    if not ctranslate2.get_cuda_device_count():
        return False
    # CTranslate2 looks for cuBLAS only at its first product, and not where pip puts it.
    name = "cublas64_12.dll" if os.name == "nt" else "libcublas.so.12"
    installed = (p for d in site.getsitepackages() for p in Path(d).glob(f"nvidia/*/*/{name}"))
    try:
        ctypes.CDLL(str(next(installed, name)))
    except OSError:
        return False
    return True


def _onnxruntime_has_cuda() -> bool:
    import onnxruntime
    from onnxruntime.datasets import get_example

    if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
        return False
    onnxruntime.preload_dlls()
    # A provider whose libraries or card are missing is dropped without an error.
    trial = onnxruntime.InferenceSession(get_example("mul_1.onnx"), None, onnx_providers("cuda"))
    return "CUDAExecutionProvider" in trial.get_providers()


def _openvino_has_gpu() -> bool:
    if not find_spec("openvino"):  # loading the engine says what to install
        return False
    from openvino import Core

    core = Core()
    cards = [name for name in core.available_devices if name.startswith("GPU")]
    return bool(cards) and "Intel" in core.get_property("GPU", "FULL_DEVICE_NAME")


_GPUS: dict[Runtime, tuple[str, Callable[[], bool]]] = {
    "ctranslate2": ("cuda", _ctranslate2_has_cuda),
    "onnxruntime": ("cuda", _onnxruntime_has_cuda),
    "openvino": ("gpu", _openvino_has_gpu),
}
