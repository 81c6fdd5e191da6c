"""Every option, declared once. Flags, doit variables, TOML keys and keywords derive from this."""

import ipaddress
import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import platformdirs
import tomli

from transcriber.errors import OptionError

FORMATS = ("md", "srt", "vtt", "json", "rttm", "html", "txt", "docx", "csv")
TIMED_FORMATS = frozenset({"srt", "vtt", "json", "rttm", "html", "csv"})  # these need word times
CONFIG_NAME = ".transcriber.toml"
OLLAMA = "http://127.0.0.1:11434/v1"
_COMPUTE_TYPES = ("int8", "int8_float16", "int8_bfloat16", "float16", "bfloat16", "float32")
_ENGINES = ("faster-whisper", "onnx-asr", "openvino")
_BACKSLASH_ADVICE = "in a config file, put text that has backslashes in 'single quotes'"


def switch(value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ValueError("use 1 or 0")
    return word in ("1", "true", "yes", "on")


def _whole(least: int) -> Callable[[Any], int]:
    def parse(value: Any) -> int:
        if not str(value).strip().isdecimal() or int(value) < least:
            raise ValueError(f"use a whole number, {least} or more")
        return int(value)

    return parse


def _speakers(value: Any) -> int | range:
    if isinstance(value, range) and value.step == 1:
        value = f"{value.start}-{value.stop - 1}"
    found = re.fullmatch(r"(\d+)(?: *[-–] *(\d+))?", str(value).strip())
    if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]):
        raise ValueError("use a whole number, 1 or more, or a range such as 2-4")
    return range(int(found[1]), int(found[2]) + 1) if found[2] else int(found[1])


def _positive(most: float) -> Callable[[Any], float]:
    def parse(value: Any) -> float:
        if not re.fullmatch(r"\d*\.?\d+", str(value).strip()) or not 0 < float(value) <= most:
            limit = f" and at most {most:g}" if math.isfinite(most) else ""
            raise ValueError(f"use a number above 0{limit}, with a point for fractions")
        return float(value)

    return parse


def _share_or_count(value: Any) -> float:
    size = _positive(math.inf)(value)
    if size > 1 and not size.is_integer():
        raise ValueError("use a fraction under 1 or a whole count")
    return size


def _choice(*choices: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if (word := _text(value).lower()) not in choices:
            raise ValueError(f"use one of {', '.join(choices)}")
        return word

    return parse


def _text(value: Any) -> str:
    if not isinstance(value, str | Path) or not str(value).strip():
        raise ValueError("use text that is not empty")
    _check_backslashes(str(value))
    return str(value).strip()


def _check_backslashes(text: str) -> None:
    """TOML reads "notes\\transcripts" as having a tab in it."""
    if re.search("[\x00-\x1f]", text):
        raise ValueError(f"it holds a control code; {_BACKSLASH_ADVICE}")


def _path(value: Any) -> Path:
    return Path(_text(value)).expanduser()


def _address(value: Any) -> str:
    """The base of an OpenAI-style API. A bare host gets the usual /v1."""
    text = _text(value)
    parts = urlsplit(text if "://" in text else f"http://{text}")
    is_plain = re.fullmatch(r"[-\w.]+(:\d+)?|\[[\da-fA-F:.]+\](:\d+)?", parts.netloc)
    if parts.scheme not in ("http", "https") or not is_plain or parts.port == 0:
        raise ValueError("use an address such as http://localhost:8080")
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return f"{parts.scheme}://{parts.netloc}{path or '/v1'}"


def remote_host(llm: str, llm_model: str | None) -> str | None:
    """Where a language model's input would go, if that is off this machine."""
    host = urlsplit(llm).hostname or ""
    try:
        is_here = ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_here = host == "localhost"
    is_passed_on = re.search(r"[:-]cloud$", llm_model or "", re.IGNORECASE)
    return host if not is_here else "Ollama's cloud" if is_passed_on else None


# The only regions that change what is written.
_TRADITIONAL_CHINESE = {"zh-tw": "zh-TW", "zh-hant": "zh-TW", "zh-hk": "zh-HK", "zh-mo": "zh-HK"}


def _language(value: Any) -> str | None:
    if (text := _text(value).lower()) == "auto":
        return None
    if not (code := re.fullmatch(r"([a-z]{2,3})([-_]\w+)?", text)):
        raise ValueError("use a code such as en or ru")
    return _TRADITIONAL_CHINESE.get(text.replace("_", "-"), code[1])


def _list(value: Any) -> tuple[str, ...]:
    items = value.split(",") if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise ValueError("use a list of text, or separate the items with commas")
    return tuple(dict.fromkeys(item.strip() for item in items if item.strip()))


def _formats(value: Any) -> tuple[str, ...]:
    asked = {_choice(*FORMATS)(item.lstrip(".")) for item in _list(value)}
    # md is last, because `--stdout` prints the first.
    return (*(name for name in FORMATS[1:] if name in asked), "md")


def _table(value: Any) -> dict[str, str]:
    if not isinstance(value, Mapping) or not all(isinstance(new, str) for new in value.values()):
        raise ValueError('use a table of "heard" = "meant"')
    for old, new in value.items():
        _check_backslashes(old + new)
        if not re.search(r"\w", old):
            raise ValueError("every key needs a letter or a digit")
    return dict(value)


def _option(
    default: Any, parse: Callable[[Any], Any], help: str, shown: str, only: str = ""
) -> Any:
    """`shown` describes the default. `only` is the "command line" or the "config file"."""
    metadata = {"parse": parse, "help": f"{help} (default: {shown})", "only": only}
    return field(default=default, metadata=metadata)


_TYPED = "command line"


@dataclass(frozen=True)
class Settings:
    """The checked options of one run, the everyday ones first. docs/options.md describes each."""

    diarize: bool = _option(False, switch, "label speakers", "off", _TYPED)
    speakers: int | range | None = _option(None, _speakers, "how many: 2, or 2-4", "counted")
    language: str | None = _option(None, _language, "a code such as ru", "detected")
    formats: tuple[str, ...] = _option(("md",), _formats, f"any of {','.join(FORMATS)}", "md")
    clean: bool | None = _option(
        None, switch, "leave fillers and technical details out of exports", "as they were"
    )
    minutes: bool = _option(False, switch, "write minutes, with your language model", "off", _TYPED)
    llm: str = _option(OLLAMA, _address, "address of the model's server", "Ollama's, here")
    llm_model: str | None = _option(None, _text, "the language model", "the server's only one")
    output_dir: Path | None = _option(None, _path, "where transcripts go", "beside recordings")
    force: bool = _option(False, switch, "redo finished transcripts", "off", _TYPED)
    update: bool = _option(
        False, switch, "add speakers, names and replacements to finished ones", "off", _TYPED
    )
    voices: Path | None = _option(None, _path, "samples or transcripts that name people", "none")
    vocabulary: tuple[str, ...] = _option((), _list, "terms to expect, comma-separated", "none")
    replace: Mapping[str, str] | None = _option(
        None, _table, "phrases to fix", "none", "config file"
    )
    exclude: tuple[str, ...] = _option((), _list, "patterns to pass over, such as *.mp4", "none")
    tracks: Path | None = _option(
        None, _path, "one meeting, as a folder with a file for each person", "none", _TYPED
    )
    model: str = _option("auto", _text, "a name, hub id or folder", "auto")
    quiet: bool = _option(False, switch, "print only what failed or is degraded", "off")
    verbose: bool = _option(False, switch, "print counts and the time of each step", "off")
    config: Path | None = _option(None, _path, "the config file", CONFIG_NAME, _TYPED)

    split_channels: bool | None = _option(
        None, switch, "keep channels apart, or mix them", "apart if they carry different people"
    )
    threads: int = _option(0, _whole(0), "CPU budget", "0, every core")
    device: str = _option("auto", _choice("auto", "cpu", "cuda", "gpu"), "cpu, cuda or gpu", "auto")
    engine: str | None = _option(
        None, _choice(*_ENGINES), ", ".join(_ENGINES), "the one that the model needs"
    )
    compute_type: str | None = _option(
        None, _choice(*_COMPUTE_TYPES), "precision, such as float32", "the quickest"
    )
    models_dir: Path | None = _option(
        None, _path, "folder searched for models first", "the user's data folder"
    )
    diarizer: str = _option("fast", _choice("fast", "sherpa"), "fast or sherpa", "fast")
    stride: float | None = _option(
        None, _positive(10), "seconds between segmentation windows", "8; sherpa 1"
    )
    threshold: float | None = _option(
        None, _positive(2), "cosine distance that separates voices", "fitted; sherpa 0.89"
    )
    min_cluster_size: float | None = _option(
        None, _share_or_count, "a fraction of the speech, or a count of pieces", "0.01"
    )
    segmentation: str = _option("fp32", _choice("fp32", "int8"), "fp32 or int8", "fp32")
    embedding: str | None = _option(
        None, _text, "campplus, wespeaker, titanet or a file", "campplus; sherpa wespeaker"
    )
    # A config file can arrive with a downloaded folder, and must not make a run reach out.
    scheduler: str | None = _option(None, _text, "address of a Dask scheduler", "none", _TYPED)


OPTIONS = {option.name: option.metadata for option in fields(Settings)}


def parse_options(given: Mapping[str, Any], folder: Path, source: str = "") -> dict[str, Any]:
    """Check and convert options that come from `source`. Paths are relative to `folder`."""
    parsed = {}
    for key, value in given.items():
        name = key.replace("-", "_")
        if name not in OPTIONS:
            hint = "".join(
                f"; did you mean {near}?" for near in get_close_matches(name, OPTIONS, 1)
            )
            raise OptionError(f"unknown option {key}{hint}")
        if source and (only := OPTIONS[name]["only"]) not in ("", source):
            raise OptionError(f"{key} can only be set in the {only}")
        if value is None:
            continue
        try:
            value = OPTIONS[name]["parse"](value)
        except ValueError as error:
            raise OptionError(f"bad value {key}={value}: {error}") from None
        is_file = name in ("model", "embedding") and _is_local(value, folder)
        parsed[name] = folder / value if isinstance(value, Path) else value
        if is_file:
            parsed[name] = str(folder / _path(value))
    return parsed


def _is_local(name: str, folder: Path) -> bool:
    from transcriber.models.catalogue import CATALOGUE

    return name not in ("auto", *CATALOGUE) and (folder / _path(name)).exists()


def read_config(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        text = path.read_text(encoding="utf-8-sig")
        table = tomli.loads(text)
        _check_placement(table.get("replace"), text)
        return parse_options(table, path.parent, "config file")
    except UnicodeDecodeError:
        raise OptionError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except tomli.TOMLDecodeError as error:
        advice = f"; {_BACKSLASH_ADVICE}" if "\\" in error.doc.split("\n")[error.lineno - 1] else ""
        raise OptionError(f"{path}: {error}{advice}") from None
    except (OSError, OptionError) as error:
        raise OptionError(f"{path}: {error}") from None


def _check_placement(replace: Any, text: str) -> None:
    """TOML files an option that follows [replace] under it. A phrase in quotes is no option."""
    below = re.split(r"(?m)^\s*\[\s*replace\s*\]", text)[1:]
    for key in re.findall(r"(?m)^\s*([\w-]+)\s*=", "".join(below)):
        if key.replace("-", "_") in OPTIONS and key in replace:
            raise OptionError(
                f"{key} is under [replace]; options go above it, and a word to replace in quotes"
            )


def command_line_settings(given: Mapping[str, Any], folder: Path) -> Settings:
    """Command line over the folder's config file over the user's."""
    user_path = platformdirs.user_config_path("transcriber", False) / "config.toml"
    user = read_config(user_path)
    typed = parse_options(given, folder, "command line")
    if "config" in typed and not typed["config"].is_file():
        raise OptionError(f"config={typed['config']} is not a file")
    local = read_config(path := typed.get("config", folder / CONFIG_NAME))
    # A config file can arrive with a downloaded folder, and must not send the text away.
    chosen = {name: value for name, value in local.items() if name not in typed}
    if host := remote_host(chosen.get("llm", OLLAMA), chosen.get("llm_model")):
        raise OptionError(
            f"{path} would send text to {host}; that can only be set in the command line or "
            f"in {user_path}"
        )
    return _combine(user | local, typed, folder)


def keyword_settings(given: Mapping[str, Any]) -> Settings:
    """For the Python API, which reads no config file."""
    return _combine({}, parse_options(given, Path.cwd()), Path.cwd())


def _combine(stored: dict[str, Any], typed: dict[str, Any], folder: Path) -> Settings:
    if models_dir := os.environ.get("TRANSCRIBER_MODELS_DIR"):
        stored["models_dir"] = folder / _path(models_dir)
    if "tracks" in typed:
        _check_tracks(typed)
        stored = {
            name: value for name, value in stored.items() if name not in ("speakers", "voices")
        }
        typed = typed | {"diarize": False}  # the files say who speaks
    values = stored | typed
    for name in ("speakers", "voices"):
        if name in values and not values.setdefault("diarize", True):
            if name in typed:
                raise OptionError(f"{name} needs diarization, but diarize is off")
            del values[name]  # the command line overrules the config file
    settings = Settings(**values)
    if settings.force and settings.update:
        raise OptionError("force redoes a transcript and update keeps its text: give one of them")
    if settings.voices and not (settings.voices.is_dir() or _is_markdown(settings.voices)):
        raise OptionError(f"voices={settings.voices} is not a folder or a Markdown transcript")
    if settings.diarize and settings.diarizer == "sherpa":
        _check_sherpa(settings)
    return settings


def _check_tracks(typed: dict[str, Any]) -> None:
    if not typed["tracks"].is_dir():
        raise OptionError(f"tracks={typed['tracks']} is not a folder")
    if "speakers" in typed or "voices" in typed:
        raise OptionError(
            "tracks names the speakers after its files; leave out speakers and voices"
        )


def _is_markdown(path: Path) -> bool:
    return path.suffix.lower() == ".md" and path.is_file()


def _check_sherpa(settings: Settings) -> None:
    if settings.min_cluster_size or settings.voices:
        raise OptionError("min_cluster_size and voices need diarizer=fast")
    if settings.embedding not in (None, "wespeaker") and not (
        settings.speakers or settings.threshold
    ):
        raise OptionError(
            f"embedding={settings.embedding} has no calibrated threshold under diarizer=sherpa "
            "(only wespeaker has): give speakers or threshold"
        )
