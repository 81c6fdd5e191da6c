"""Which of Parakeet's languages a text is written in."""

import unicodedata
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from transcriber.models import store
from transcriber.models.catalogue import PARAKEET_LANGUAGES

# Log likelihood by which another language must explain a text better. On sentences in the right
# language it stays under 5.
_FOREIGN_MARGIN = 8.0
_SCRIPTS = {"bg": "CYRILLIC", "ru": "CYRILLIC", "uk": "CYRILLIC", "el": "GREEK"}


@cache
def load_identifier() -> Any:
    """Its model takes half a second to unpack, so the cache keeps it unpacked."""
    from py3langid.langid import MODEL_DIR, MODEL_FILE, LanguageIdentifier
    from py3langid.modelio import load_model

    packed = MODEL_DIR / MODEL_FILE

    def unpack(target: Path) -> None:
        for index, part in enumerate(load_model(packed)):
            np.save(target / f"{index}.npy", part)

    folder = store.cached(f"py3langid-{store.checksum(packed):08x}", unpack)
    by_feature, priors, codes, moves, rows, features = (
        np.asarray(np.load(folder / f"{index}.npy", "r")) for index in range(6)
    )
    tables = by_feature, priors, codes.tolist(), moves.data, features.data
    return LanguageIdentifier(*tables, tk_row=rows.data)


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
    ranked = load_identifier().rank(text)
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
