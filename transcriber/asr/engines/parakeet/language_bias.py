"""Hold Parakeet to a language, by penalties on the tokens that are much commoner in others.

The model cannot be told a language, and drifts into English where speech is hard to hear. What
drifts is the common words, so those cost most, and the parts of names and jargon little or nothing.
"""

import zlib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from transcriber.arrays import Array
from transcriber.asr.engines.base import is_special
from transcriber.asr.languages.spelling import script_of, scripts_in

TABLE = Path(__file__).with_name("token_frequencies.npz")  # from `doit bench token_frequencies`
_STEP = -0.25  # of log frequency, for each unit in the table
_LEAST_STORED = 1e-7

# Tuned values.
_RARE_WORD, _RARE_PART = 1e-4, 1e-5  # frequencies under which the odds are not trusted
_FREE_ODDS, _MOST_ODDS = 1.0, 4.0  # log odds against the language
_WORD_GAIN, _PART_GAIN = 2.0, 1.0


class Frequencies(NamedTuple):
    """Of each token, in one language."""

    as_word: Array
    anywhere: Array


def save_table(texts: Sequence[str], frequencies: Mapping[str, Frequencies]) -> None:
    rows = np.rint(np.log(np.maximum([*frequencies.values()], _LEAST_STORED)) / _STEP)
    np.savez_compressed(TABLE, tokens=_checksum(texts), codes=[*frequencies], rows=np.uint8(rows))


def _load_table(texts: Sequence[str]) -> dict[str, Frequencies]:
    with np.load(TABLE) as table:
        rows = zip(table["codes"].tolist(), np.exp(table["rows"] * _STEP), strict=True)
        found = {code: Frequencies(*own) for code, own in rows}
        return found if table["tokens"] == _checksum(texts) else {}


def _checksum(texts: Sequence[str]) -> int:
    return zlib.crc32(" ".join(texts).encode())


class LanguageBias:
    """It holds no language that the table lacks, nor a fine-tune with a tokenizer of its own."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts, self._table = texts, _load_table(texts)
        scripts = [set() if is_special(text) else scripts_in(text) for text in texts]
        self._scripts = np.array([min(own, default="") for own in scripts])
        self.letters = (self._scripts != "") | np.equal(texts, "'")
        self._only_letters = np.where(self.letters, 0, -np.inf).astype(np.float32)
        # Every lane of every batch asks for them.
        self.foreignness, self.penalties = cache(self._foreignness), cache(self._penalties)

    def _foreignness(self, language: str | None) -> Array:
        """Each token's log odds against the language, as a part of any word."""
        if language not in self._table:
            return np.zeros(len(self._texts), np.float32)
        mean = np.mean([one.anywhere for one in self._table.values()], axis=0)
        others = np.maximum(self._table["en"].anywhere, mean)
        odds = _odds(others, self._table[language].anywhere, _RARE_PART) * self.letters
        return np.where(self._is_other_script(language), _MOST_ODDS, odds).astype(np.float32)

    def _penalties(self, language: str | None) -> Array:
        """For each token. Parts of words in another script are free, for jargon and names."""
        penalties = _PART_GAIN * self.foreignness(language)
        if language not in self._table:
            return penalties
        english, own = self._table["en"].as_word, self._table[language].as_word
        penalties[self._is_other_script(language)] = 0
        penalties += _WORD_GAIN * _odds(english, own, _RARE_WORD)
        return penalties

    def _is_other_script(self, language: str) -> Array:
        return np.asarray((self._scripts != "") & (self._scripts != script_of(language)))

    def best(
        self, scores: Array, penalties: Array, count: int, width: float
    ) -> list[tuple[int, float]]:
        """Up to `count` tokens within `width` of the best, and their scores after the penalties.

        The best letters keep the score of the best before, or words would turn into blanks.
        """
        held = scores - penalties
        if loss := (scores + self._only_letters).max() - (held + self._only_letters).max():
            held += loss * self.letters
        tokens = np.flatnonzero(held >= held.max() - width)
        pairs = zip(tokens.tolist(), held[tokens].tolist(), strict=True)
        return sorted(pairs, key=lambda pair: -pair[1])[:count]


def _odds(others: Array, own: Array, rare: float) -> Array:
    return np.clip(np.log((others + rare) / (own + rare)) - _FREE_ODDS, 0, _MOST_ODDS)
