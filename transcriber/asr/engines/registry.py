"""The engines: which one a model calls for, and loading it."""

from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from transcriber.asr.engines.base import Engine
from transcriber.errors import ModelError, OptionError, describe
from transcriber.models import store
from transcriber.models.catalogue import CATALOGUE, PARAKEET_REPO, EngineName, whisper_sources
from transcriber.models.devices import Runtime, choose_device
from transcriber.settings import Settings


class EngineModule(Protocol):
    """What each engine's module defines. `source` is a hub id, a library's name or a folder."""

    def fetch(self, source: str, device: str, settings: Settings) -> Path: ...

    def load(self, source: str, folder: Path, device: str, settings: Settings) -> Engine: ...


@dataclass(frozen=True)
class EngineEntry:
    """How to recognise an engine's models, and where its code is."""

    module: str  # imported only when it is used
    runtime: Runtime
    hub_ids: tuple[str, ...]  # patterns
    files: tuple[str, ...]  # patterns in a model's folder


ENGINES: dict[EngineName, EngineEntry] = {  # the first that matches is taken
    "onnxruntime": EngineEntry("parakeet.engine", "onnxruntime", (PARAKEET_REPO,), ()),
    "openvino": EngineEntry(
        "openvino_genai", "openvino", ("OpenVINO/*", "*-ov"), ("openvino_encoder_model.xml",)
    ),
    "onnx-asr": EngineEntry(
        "onnx_asr",
        "onnxruntime",
        (
            *("gigaam-*", "nemo-*", "parakeet-*"),
            *("istupakov/*", "alphacep/*", "t-tech/*", "onnx-community/*"),
        ),
        ("**/*.onnx",),
    ),
    "faster-whisper": EngineEntry("whisper.engine", "ctranslate2", ("*",), ()),
}


@dataclass(frozen=True)
class Model:
    """A model with its engine and device chosen. Nothing is fetched or loaded yet."""

    name: str
    engine: EngineName
    source: str
    device: str
    settings: Settings = field(compare=False)

    def __str__(self) -> str:
        shown = Path(self.name).name if Path(self.name).is_absolute() else self.name
        return f"{shown} ({self.engine}, {self.device.upper()})"

    def fetch(self) -> Path:
        return self._module().fetch(self.source, self.device, self.settings)

    def load(self) -> Engine:
        folder = self.fetch()
        with store.loading(folder):
            return self._module().load(self.source, folder, self.device, self.settings)

    def _module(self) -> EngineModule:
        try:
            module = import_module(f"transcriber.asr.engines.{ENGINES[self.engine].module}")
        except (ImportError, OSError) as error:
            raise ModelError(f"cannot load engine={self.engine}: {describe(error)}") from error
        return cast(EngineModule, module)


def choose_model(name: str, settings: Settings, engine: EngineName | None = None) -> Model:
    """Resolve a name, hub id or folder. `auto` is the engine's default, and without one Whisper."""
    if name != "auto" and (local := store.local_model(name, settings.models_dir)):
        name = str(local)
    engine = engine or engine_for(name)
    device = choose_device(settings.device, ENGINES[engine].runtime)
    if name == "auto" and engine == "onnx-asr":
        name = "gigaam-v3" if settings.language == "ru" else "parakeet-v3"
    elif name == "auto":
        name = "small" if device == "cpu" else "turbo"
    return Model(name, engine, _source(name, engine), device, settings)


def choose_parakeet(settings: Settings) -> Model:
    """For when it was not asked for by name, so that the options may be meant for Whisper."""
    precision = settings.compute_type if settings.compute_type == "float32" else None
    device = "cpu" if settings.device == "gpu" else settings.device
    return choose_model("parakeet-v3", replace(settings, compute_type=precision, device=device))


def engine_for(model: str) -> EngineName:
    """The engine that a name, hub id or folder calls for."""
    if model in CATALOGUE:
        return next(iter(CATALOGUE[model].sources))
    if not (folder := Path(model)).is_absolute():
        return next(n for n, e in ENGINES.items() if any(fnmatchcase(model, p) for p in e.hub_ids))
    config = folder / "config.json"
    if config.is_file() and b'"parakeet_tdt"' in config.read_bytes():
        return "onnxruntime"
    matches = (n for n, e in ENGINES.items() if any(any(folder.glob(p)) for p in e.files))
    return next(matches, "faster-whisper")


def _source(model: str, engine: EngineName) -> str:
    if model in CATALOGUE:
        sources = CATALOGUE[model].sources
        if engine not in sources:
            raise OptionError(f"model={model} runs on {' or '.join(sources)}, not on {engine}")
        return sources[engine]
    if engine == "onnx-asr" or Path(model).is_absolute() or "/" in model:
        return model
    if model.endswith(".en") or model in ("large-v2", "large-v3-turbo"):
        return whisper_sources(model)[engine]
    raise OptionError(f"unknown model {model}: use a hub id, a folder, or {', '.join(CATALOGUE)}")
