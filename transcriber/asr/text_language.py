"""Which of Parakeet's languages a text is written in."""

import unicodedata
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, lru_cache
from typing import Any

from transcriber.models.catalogue import PARAKEET_LANGUAGES

# Log likelihood by which another language must explain a text better. On sentences in the right
# language it stays under 5.
_FOREIGN_MARGIN = 8.0
_SCRIPTS = {"bg": "CYRILLIC", "ru": "CYRILLIC", "uk": "CYRILLIC", "el": "GREEK"}  # others: LATIN


@cache
def load_in_background() -> Future[Any]:
    """The identifier takes half a second to unpack, and other models load on one core."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return ThreadPoolExecutor(1).submit(LanguageIdentifier.from_model_file, MODEL_FILE)


@lru_cache(maxsize=64)
def plausible_languages(text: str) -> list[str]:
    """The languages that fit a text's script and spelling, the likeliest first."""
    scripts = {unicodedata.name(letter, "").split(" ")[0] for letter in text if letter.isalpha()}
    ranked = [
        (code, score)
        for code, score in load_in_background().result().rank(text)
        if code in PARAKEET_LANGUAGES and (not scripts or _SCRIPTS.get(code, "LATIN") in scripts)
    ]
    return [code for code, score in ranked if score >= ranked[0][1] - _FOREIGN_MARGIN]


def is_foreign(text: str, spoken: Collection[str]) -> bool:
    """Whether a text is clearly in none of the `spoken` languages."""
    return bool(text) and not any(code in spoken for code in plausible_languages(text))
