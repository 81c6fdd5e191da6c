"""Write Chinese in one script. Whisper changes between simplified and traditional by the clip."""

from dataclasses import replace
from functools import cache
from typing import Any

from transcriber.asr.results import ClipResult

_CONVERSIONS = {"zh-TW": "s2tw", "zh-HK": "s2hk"}  # OpenCC's names; any other gets simplified


def in_one_script(result: ClipResult, asked: str | None) -> ClipResult:
    """`asked` is the `language` option."""
    if result.language != "zh":
        return result
    # A phrase is converted whole, as a character's form depends on its word. Its length stays.
    text = "".join(word.text for word in result.words)
    characters = iter(_converter(_CONVERSIONS.get(asked or "", "t2s")).convert(text))
    words = [replace(w, text="".join(next(characters, c) for c in w.text)) for w in result.words]
    return replace(result, words=words)


@cache
def _converter(name: str) -> Any:
    from opencc import OpenCC

    return OpenCC(name)
