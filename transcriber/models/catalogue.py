"""The catalogue: which models exist, and what they are good for."""

from dataclasses import dataclass
from typing import Literal

EngineName = Literal["faster-whisper", "onnx-asr", "onnxruntime", "openvino"]

PUBLISHERS = ("openai", "OpenVINO", "nvidia", "istupakov")  # of the catalogue's speech models
# Of converted models. Raise it when an earlier release would misread them; 0.2.0's state none.
FORMAT_VERSION = 2
PARAKEET_REPO = "nvidia/parakeet-tdt-0.6b-v3"
REVISIONS = {PARAKEET_REPO: "541d1f99c6b0c3cd0b11a95167540bb8edefd82b"}
SEGMENTATION_REPO = "csukuangfj/sherpa-onnx-pyannote-segmentation-3-0"
EMBEDDING_REPO = "csukuangfj/speaker-embedding-models"
_EUROPEAN = "bg cs da de el en es et fi fr hr hu it lt lv mt nl pl pt ro ru sk sl sv uk"
PARAKEET_LANGUAGES = frozenset(_EUROPEAN.split())
# onnx-asr's models do not say which languages they know, but their names do.
_ONNX_ASR_LANGUAGES = {
    "gigaam-v": "ru",
    "fastconformer-ru": "ru",
    "vosk-model-ru": "ru",
    "vosk-model-small-ru": "ru",
    "t-tech/t-one": "ru",
    "parakeet-tdt-0.6b-v3": _EUROPEAN,
    "canary-1b-v2": _EUROPEAN,
    "parakeet": "en",
}


@dataclass(frozen=True)
class SpeechModel:
    """A speech model that has a short name."""

    sources: dict[EngineName, str]  # engine -> hub id, or onnx-asr's name; the first is the default
    languages: str
    megabytes: int  # of the download, roughly
    licence: str


def whisper_sources(size: str) -> dict[EngineName, str]:
    return {
        "faster-whisper": f"openai/whisper-{size}",
        "openvino": f"OpenVINO/whisper-{size}-int8-ov",
    }


def _whisper(size: str, megabytes: int, licence: str = "Apache-2.0") -> SpeechModel:
    return SpeechModel(whisper_sources(size), "99", megabytes, licence)


CATALOGUE = {
    "tiny": _whisper("tiny", 150),
    "base": _whisper("base", 290),
    "small": _whisper("small", 970),
    "medium": _whisper("medium", 3060),
    "large-v3": _whisper("large-v3", 3090),
    "turbo": _whisper("large-v3-turbo", 1620, "MIT"),
    "gigaam-v3": SpeechModel({"onnx-asr": "gigaam-v3-e2e-rnnt"}, "ru", 900, "MIT"),
    "gigaam-v3-ctc": SpeechModel({"onnx-asr": "gigaam-v3-ctc"}, "ru", 900, "MIT"),
    "parakeet-v3": SpeechModel(
        {"onnxruntime": PARAKEET_REPO, "onnx-asr": "nemo-parakeet-tdt-0.6b-v3"},
        "25 European",
        2500,
        "CC BY 4.0",
    ),
}


@dataclass(frozen=True)
class PinnedFile:
    """A diarization model: one file at one revision."""

    name: str  # in a models folder
    repo: str
    revision: str
    sha256: str
    megabytes: int
    licence: str
    name_on_hub: str = ""
    second_source: PinnedFile | None = None  # the same weights, if this file is refused or gone


def _segmentation(
    suffix: str, sha256: str, megabytes: int, second: PinnedFile | None = None
) -> PinnedFile:
    revision = "9403a6902bb58e3d5ae8c7e77c3422de279db2e0"
    name, on_hub = f"pyannote-segmentation-3.0{suffix}", f"model{suffix}"
    return PinnedFile(name, SEGMENTATION_REPO, revision, sha256, megabytes, "MIT", on_hub, second)


def _embedding(name: str, sha256: str, megabytes: int, licence: str) -> PinnedFile:
    revision = "a8055d6daef723a6a4ecf4de233708575bf4994f"
    return PinnedFile(name, EMBEDDING_REPO, revision, sha256, megabytes, licence)


_COMMUNITY_SEGMENTATION = PinnedFile(
    "pyannote-segmentation-3.0.onnx",
    "onnx-community/pyannote-segmentation-3.0",
    "733a93b6473d019a773298e08cefa686894b1854",
    "057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25",
    6,
    "MIT",
    "onnx/model.onnx",
)
SEGMENTATIONS = {
    "fp32": _segmentation(
        ".onnx",
        "220ad67ca923bef2fa91f2390c786097bf305bceb5e261d4af67b38e938e1079",
        6,
        _COMMUNITY_SEGMENTATION,
    ),
    "int8": _segmentation(
        ".int8.onnx", "d582f4b4c6b48205de7e0643c57df0df5615a3c176189be3fc461e9d18827b5d", 2
    ),
}
EMBEDDINGS = {
    "campplus": _embedding(
        "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
        "53cab20ba8f2eb2f6e2d89ecc18e88ef3222169b61b4419cbc13666744a4574b",
        28,
        "Apache-2.0",
    ),
    "wespeaker": _embedding(
        "wespeaker_en_voxceleb_resnet34_LM.onnx",
        "e9848563da86f263117134dfd7ad63c92355b37de492b55e325400c9d9c39012",
        27,
        "CC BY 4.0",
    ),
    "titanet": _embedding(
        "nemo_en_titanet_small.onnx",
        "ad4a1802485d8b34c722d2a9d04249662f2ece5d28a7a039063ca22f515a789e",
        40,
        "see NVIDIA's card",
    ),
}


def onnx_asr_languages(name: str) -> frozenset[str] | None:
    known = (codes for part, codes in _ONNX_ASR_LANGUAGES.items() if part in name.lower())
    return frozenset(next(known, "").split()) or None
