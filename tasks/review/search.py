"""One search over all meetings. The index is in memory only."""

import gc
import re
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from transcriber.errors import RecordingError
from transcriber.files.scan import Stamp, stamp
from transcriber.render.text import sentence
from transcriber.saved import TranscriptFiles
from transcriber.saved.combining import Entry
from transcriber.saved.editing import entries_of
from transcriber.transcript import UNSPACED
from transcriber_tasks.review.stems import COMMON_WORDS, WORD, fold, stem

Numbers = NDArray[np.int32]
Term = list[list[int]]  # words in a row; for each, the numbers of the stems that match it

_TERM = re.compile(rf'["“«„]([^"“”»]*)["“”»]?|([{UNSPACED}]+|[^\s"“«„{UNSPACED}]+)')
_END = 0  # the number that follows each entry, so that no phrase runs into the next
_SHORTEST_PREFIX = 3  # letters
_WEIGHTY = 0.7  # of the weight of the query's rarest word


@dataclass(frozen=True)
class Indexed:
    """One version of a transcript."""

    stamp: Stamp
    entries: list[Entry]
    warnings: list[str]
    stems: Numbers  # of all its words
    ends: NDArray[np.intp]  # of its entries, in `stems`


class Hit(NamedTuple):
    """An entry that matches, and the ranges of characters that do."""

    markdown: Path
    entry: Entry
    marks: dict[tuple[int, int], int]  # in order, each with the number of its term
    has_all: bool  # of the query's words


class Found(NamedTuple):
    hits: list[Hit]
    total: int  # of hits, also those over the limit
    absent: list[str]  # the query's words that no meeting has


class Index:
    """It numbers the stems, and keeps each transcript as an array of those numbers."""

    def __init__(self) -> None:
        self.transcripts: dict[Path, Indexed] = {}
        self._stems = {"": _END}
        self._words: dict[str, int] = {}  # as written -> the number of the stem
        self._pieces = _Pieces(self)
        self._lock = threading.Lock()

    def update(self, paths: Sequence[Path], seconds: float) -> tuple[int, int]:
        """Read those that are new or changed, for about this long. Counts the read and the left."""
        with self._lock:
            known, now = self.transcripts, {path: stamp(path) for path in paths}
            known = {p: known[p] for p in paths if p in known and known[p].stamp == now[p]}
            deadline, kept = time.monotonic() + seconds, len(known)
            for path in paths:
                if path not in known and time.monotonic() < deadline:
                    known[path] = self._read(path, now[path])
            self.transcripts = {path: known[path] for path in paths if path in known}
            if len(known) > kept:
                gc.freeze()  # or the collector walks the whole index during each save
            return len(known) - kept, len(now) - len(known)

    def search(self, query: str, limit: int) -> Found:
        """The best hits. Equal ones are in the order given to `update`.

        A word weighs more the rarer it is, and a hit has one of the query's weightiest.
        """
        with self._lock:
            named = {text: term for text in _subjects(query) if (term := self._term(text))}
            transcripts = list(self.transcripts.items())
        terms = list(named.values())
        firsts = np.cumsum([0, *(len(one.entries) for _, one in transcripts)])
        has = np.zeros((len(terms), firsts[-1]), bool)
        for row, term in zip(has, terms, strict=True):
            for first, (_, one) in zip(firsts, transcripts, strict=False):
                row[first + np.searchsorted(one.ends, _places(one.stems, term))] = True
        counts = has.sum(axis=1)
        weights = np.log1p(firsts[-1] / np.maximum(1, counts)) * (counts > 0)
        found = np.flatnonzero(has[weights >= _WEIGHTY * weights.max(initial=0)].any(axis=0))
        scores = (weights @ has[:, found]).round(6)
        hits = []
        for index in found[np.argsort(-scores, kind="stable")[:limit]]:
            number = np.searchsorted(firsts, index, "right") - 1
            path, one = transcripts[number]
            entry = one.entries[index - firsts[number]]
            hits.append(Hit(path, entry, self._marks(entry.text, terms), bool(has[:, index].all())))
        absent = [text for text, count in zip(named, counts, strict=True) if not count]
        return Found(hits, len(found), absent)

    def number(self, word: str) -> int:
        if word not in self._words:
            self._words[word] = self._stems.setdefault(stem(word), len(self._stems))
        return self._words[word]

    def _read(self, path: Path, version: Stamp) -> Indexed:
        try:
            transcript = TranscriptFiles(path).read(None, is_timed=False).transcript
            entries = entries_of(transcript)
            warnings = [sentence(one, transcript.duration) for one in transcript.warnings]
        except RecordingError as error:
            entries, warnings = [], [f"{error}."]
        pieces = "".join(f"{entry.text} \0 " for entry in entries).split()
        stems = np.fromiter(chain.from_iterable(map(self._pieces.__getitem__, pieces)), np.int32)
        return Indexed(version, entries, warnings, stems, np.flatnonzero(stems == _END))

    def _term(self, text: str) -> Term:
        """A word that occurs nowhere may be the beginning of some, as while it is typed."""
        term = []
        for word in WORD.findall(text):
            numbers = [self._stems[key]] if (key := stem(word)) in self._stems else []
            if not numbers and len(prefix := fold(word)) >= _SHORTEST_PREFIX:
                numbers = [n for key, n in self._stems.items() if key.startswith(prefix)]
            term.append(numbers)
        return term

    def _marks(self, text: str, terms: list[Term]) -> dict[tuple[int, int], int]:
        words = list(WORD.finditer(text))
        stems = np.array([self._words[word[0]] for word in words], np.int32)
        marks = [
            ((words[at].start(), words[at + len(term) - 1].end()), number)
            for number, term in enumerate(terms)
            for at in _places(stems, term)
        ]
        return dict(sorted(marks))


class _Pieces(dict[str, tuple[int, ...]]):
    """Text between spaces -> its words' numbers. Looking up is far quicker than finding words."""

    def __init__(self, index: Index) -> None:
        super().__init__({"\0": (_END,)})
        self._index = index

    def __missing__(self, piece: str) -> tuple[int, ...]:
        numbers = self[piece] = tuple(map(self._index.number, WORD.findall(piece)))
        return numbers


def _subjects(query: str) -> list[str]:
    """Its phrases and words, without the common ones unless it has no others."""
    found = [(quoted.strip(), bare.strip("?!.,")) for quoted, bare in _TERM.findall(query)]
    rare = [quoted or bare for quoted, bare in found if fold(bare) not in COMMON_WORDS]
    return rare if any(map(WORD.search, rare)) else [quoted or bare for quoted, bare in found]


def _places(stems: Numbers, term: Term) -> NDArray[np.intp]:
    """Where the term begins."""
    first, *rest = term
    places = np.flatnonzero(stems == first[0] if len(first) == 1 else np.isin(stems, first))
    for step, numbers in enumerate(rest, 1):
        places = places[places + step < len(stems)]
        places = places[np.isin(stems[places + step], numbers)]
    return places
