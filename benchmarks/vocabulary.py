"""How many misspelt words a vocabulary mends, and what it does to the others."""

import random
import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import jiwer

from benchmarks.bench import THREADS, Bench, table, timed
from benchmarks.scoring import language_of, normalized, reference_lines
from transcriber import Transcriber
from transcriber.transcript import join

_FILES = ("sim_7_clean", "sim_ru_phone", "sim_de_clean")  # the boost was chosen on others
_SHORTEST_TERM = 6  # letters

Alignment = list[tuple[str, str]]  # a reference word, and equal, substitute, delete or insert


def align(recording: Path, text: str) -> Alignment:
    language = language_of(recording)
    truth = normalized(" ".join(line for _, line in reference_lines(recording)), language).split()
    (chunks,) = jiwer.process_words(" ".join(truth), normalized(text, language)).alignments
    return [
        (word, chunk.type)
        for chunk in chunks
        for word in truth[chunk.ref_start_idx : chunk.ref_end_idx]
        or [""] * (chunk.hyp_end_idx - chunk.hyp_start_idx)
    ]


def misspelt_terms(alignment: Alignment, count: int) -> list[str]:
    """A seeded choice among the long words that came out wrong more often than right."""
    outcomes = Counter(alignment)
    wrong = {
        word
        for word, _ in alignment
        if len(word) >= _SHORTEST_TERM and outcomes[word, "substitute"] > outcomes[word, "equal"]
    }
    return random.Random(0).sample(sorted(wrong), min(count, len(wrong)))


def score(alignment: Alignment, terms: Collection[str]) -> tuple[int, float]:
    """The wrong occurrences of the terms, and the WER of the other words in per cent."""
    others = [(word, kind) for word, kind in alignment if word not in terms]
    errors = sum(kind != "equal" for _, kind in others)
    wrong = sum(word in terms and kind != "equal" for word, kind in alignment)
    return wrong, 100 * errors / sum(bool(word) for word, _ in others)


def absent_terms(corpus: Path, alignment: Alignment, count: int) -> list[str]:
    """Long words of the corpus, in all its scripts, that these recordings do not have."""
    words = {
        word
        for path in (*corpus.glob("*/*.stm"), *corpus.glob("*/*/text.tsv"))
        for word in re.findall(r"[^\W\d_]+", path.read_text("utf-8").lower())
        if len(word) >= _SHORTEST_TERM - 1
    }
    return random.Random(0).sample(sorted(words - {word for word, _ in alignment}), count)


def vocabulary(bench: Bench) -> None:
    files = [bench.recording(stem) for stem in _FILES]

    def run(terms: Sequence[str]) -> tuple[Alignment, float]:
        loaded, texts = Transcriber(threads=THREADS, vocabulary=list(terms)), list[str]()
        seconds = timed(lambda: texts.extend(join(loaded.transcribe(p).words) for p in files))
        return [pair for one in zip(files, texts, strict=True) for pair in align(*one)], seconds

    plain = run(())
    terms = misspelt_terms(plain[0], 40)
    runs = {0: plain, len(terms): run(terms)}
    runs[500] = run(terms + absent_terms(bench.corpus, plain[0], 500 - len(terms)))
    rows = [[count, *score(found, terms), seconds] for count, (found, seconds) in runs.items()]
    table("Vocabulary", ["Terms", "Misspelt occurrences", "WER % elsewhere", "Seconds"], rows)
