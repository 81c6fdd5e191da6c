"""The onnx-asr engine: GigaAM, Parakeet and the library's other models."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnx_asr
from onnx_asr.loader import create_asr_resolver
from onnx_asr.resolver import model_repos

from transcriber.asr.engines.base import EngineResult, is_special
from transcriber.asr.words import spread
from transcriber.audio import RATE, Samples
from transcriber.errors import OptionError
from transcriber.models import store
from transcriber.models.catalogue import CATALOGUE, onnx_asr_languages
from transcriber.models.devices import onnx_options, onnx_providers
from transcriber.settings import Settings
from transcriber.transcript import Word

_LONGEST_TOKEN = 0.24  # seconds; the models give only starts


def fetch(source: str, device: str, settings: Settings) -> Path:
    if local := store.local_model(source, settings.models_dir):
        return local
    repo = source if "/" in source else model_repos.get(source)
    if not repo:
        raise OptionError(f"onnx-asr has no model named {source}")
    if local := store.local_model(repo, settings.models_dir):
        return local
    quantization, described = _quantization(settings), Path()
    if source not in model_repos:  # only its config says what kind of model it is
        described = store.cached_download(
            f"{source}-config", repo, ["config.json", "README.md"], settings.models_dir
        )
    # A repository holds several models and precisions; the library knows this one's files.
    kind = create_asr_resolver(source, described).model_type
    names = [name.removeprefix("**/") for name in kind._get_model_files(quantization).values()]
    patterns = ["config.json", *(f"{at}{name}*" for name in names for at in ("", "*/"))]
    key = f"{source}-{quantization or 'float32'}"
    return store.cached_download(key, repo, patterns, settings.models_dir)


def _quantization(settings: Settings) -> str | None:
    if settings.compute_type not in (None, "int8", "float32"):
        raise OptionError("engine=onnx-asr takes compute_type=int8 or float32")
    return "int8" if settings.compute_type == "int8" else None


def load(source: str, folder: Path, device: str, settings: Settings) -> OnnxAsr:
    only_int8 = all("int8" in path.name for path in folder.rglob("*.onnx"))
    quantization = "int8" if only_int8 else _quantization(settings)
    name = _name_of(folder, quantization) if Path(source).is_absolute() else source
    model = onnx_asr.load_model(
        name,
        folder,
        quantization=quantization,
        sess_options=onnx_options(settings.threads),
        providers=onnx_providers(device),
    )
    languages = onnx_asr_languages(Path(source).name if Path(source).is_absolute() else source)
    return OnnxAsr(
        model.with_timestamps(), device, languages or onnx_asr_languages(name), settings.vocabulary
    )


def _name_of(folder: Path, quantization: str | None) -> str:
    """The library's name for the model in a folder. GigaAM's holds several, and names none."""
    config = folder / "config.json"
    stated = json.loads(config.read_bytes()).get("model_type", "") if config.exists() else ""
    preferred = [model.sources.get("onnx-asr", "") for model in CATALOGUE.values()]
    variants = [name for name in (*preferred, *model_repos) if stated and name.startswith(stated)]
    for name in (stated, folder.name, *variants):
        with suppress(ValueError, OSError):  # an unknown name, or its files are not there
            create_asr_resolver(name, folder).resolve_model(quantization=quantization)
            return str(name)
    return str(stated or folder.name)


class OnnxAsr:
    """Any model that the onnx-asr library loads."""

    clip_seconds = 20.0

    def __init__(
        self, model: Any, device: str, languages: frozenset[str] | None, terms: Sequence[str]
    ) -> None:
        self.model, self.languages, self.ignored_terms = model, languages, terms
        self.batch_size = 1 if device == "cpu" else 8
        self.has_word_times = model.recognize(np.zeros(RATE, np.float32)).timestamps is not None

    def recognize(
        self, clips: Sequence[Samples], languages: Sequence[str | None], use_vocabulary: bool
    ) -> list[EngineResult]:
        only = next(iter(self.languages)) if self.languages and len(self.languages) == 1 else None
        # These models name no language, so one was either given for all clips or for none.
        options = {"language": languages[0]} if languages[0] else {}
        padded = [np.pad(clip, (0, max(0, RATE - len(clip)))) for clip in clips]
        return [
            EngineResult(_tokens(result, len(clip) / RATE), languages[0] or only)
            for clip, result in zip(clips, self.model.recognize(padded, **options), strict=True)
        ]


def _tokens(result: Any, seconds: float) -> list[Word]:
    if result.timestamps is None:
        return spread(result.text, seconds)
    starts = [*result.timestamps, seconds]
    return [
        Word(token, start, min(following, start + _LONGEST_TOKEN))
        for token, start, following in zip(result.tokens, starts, starts[1:], strict=False)
        if not is_special(token)
    ]
