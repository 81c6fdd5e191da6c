"""Which of Parakeet's languages a text is written in."""

import unicodedata
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any

from transcriber.models.catalogue import PARAKEET_LANGUAGES

# Log likelihood by which another language must explain a text better. On sentences in the right
# language it stays under 5.
_FOREIGN_MARGIN = 8.0
_SCRIPTS = {"bg": "CYRILLIC", "ru": "CYRILLIC", "uk": "CYRILLIC", "el": "GREEK"}


@cache
def load_in_background() -> Future[Any]:
    """The identifier takes half a second to unpack, and other models load on one core."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return ThreadPoolExecutor(1).submit(LanguageIdentifier.from_model_file, MODEL_FILE)


def script_of(language: str) -> str:
    return _SCRIPTS.get(language, "LATIN")


def scripts_in(text: str) -> set[str]:
    return {unicodedata.name(letter, "").split(" ")[0] for letter in text if letter.isalpha()}


def plausible_languages(text: str) -> dict[str, float]:
    """The languages that fit a text's script and spelling, the likeliest first.

    Each has its lead in log likelihood over the best of all other languages, which may be negative.
    """
    if not (scripts := scripts_in(text)):
        return {}
    ranked = load_in_background().result().rank(text)
    (first, best), (_, second) = ranked[:2]
    leads = [
        (code, score - (second if code == first else best))
        for code, score in ranked
        if code in PARAKEET_LANGUAGES and script_of(code) in scripts
    ]
    return {code: lead for code, lead in leads if lead >= min(0, leads[0][1]) - _FOREIGN_MARGIN}


def is_foreign(text: str, language: str) -> bool:
    """Whether a text is clearly in another language."""
    return language not in (plausible_languages(text) or [language])
