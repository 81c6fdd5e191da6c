"""Turn the options into a loaded engine, or say why they cannot be met."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

from transcriber.asr.engine import Engine
from transcriber.errors import ModelError
from transcriber.models import store
from transcriber.models.catalogue import engine_for, source_for
from transcriber.models.devices import choose_device
from transcriber.settings import Settings

_ENGINES = {  # name -> module, runtime
    "faster-whisper": ("engines.whisper.engine", "ctranslate2"),
    "onnx-asr": ("engines.onnx_asr", "onnxruntime"),
    "openvino": ("engines.openvino_genai", "openvino"),
}


def engine_module(name: str) -> ModuleType:
    """It has `fetch(source, settings) -> folder` and `load(source, folder, device, settings)`."""
    try:
        return import_module(f"transcriber.asr.{_ENGINES[name][0]}")
    except ImportError as error:
        raise ModelError(f"engine={name} is not installed: {error}") from error


def load_engine(settings: Settings) -> tuple[Engine, str]:
    """The engine, and its description for a transcript's header."""
    model = None if settings.model == "auto" else settings.model
    if model and (local := store.local_model(model, settings.models_dir)):
        model = str(local)
    name = settings.engine or engine_for(model or "small")
    module = engine_module(name)
    device = choose_device(settings.device, _ENGINES[name][1])
    model = model or _default_model(name, device, settings.language)
    source = source_for(model, name)
    folder = module.fetch(source, settings)
    with store.loading(folder):
        engine: Engine = module.load(source, folder, device, settings)
    shown = Path(model).name if Path(model).is_absolute() else model
    return engine, f"{shown} ({name}, {device.upper()})"


def _default_model(engine: str, device: str, language: str | None) -> str:
    if engine == "onnx-asr":
        return "gigaam-v3" if language == "ru" else "parakeet-v3"
    return "small" if device == "cpu" else "turbo"
