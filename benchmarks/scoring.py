"""The corpus's measures: DER, speaker count, WER, cpWER and false stops."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import jiwer
from meeteval.wer import cp_word_error_rate
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate
from whisper_normalizer.english import EnglishTextNormalizer

from transcriber.sentences import ends_sentence
from transcriber.transcript import Word

Span = tuple[float, float, str]
Line = tuple[str, str]  # speaker, text

_ENGLISH = EnglishTextNormalizer()


def reference_spans(recording: Path) -> list[Span]:
    """From the RTTM, or else from the STM's lines."""
    if not recording.with_suffix(".rttm").exists():
        lines = map(str.split, recording.with_suffix(".stm").read_text("utf-8").splitlines())
        return [(float(row[3]), float(row[4]), row[2]) for row in lines]
    rows = map(str.split, recording.with_suffix(".rttm").read_text().splitlines())
    return [(float(row[3]), float(row[3]) + float(row[4]), row[7]) for row in rows]


def reference_lines(recording: Path) -> list[Line]:
    rows = [row.split(maxsplit=5) for row in recording.with_suffix(".stm").read_text().splitlines()]
    return [(row[2], row[5]) for row in sorted(rows, key=lambda row: float(row[3])) if row[5:]]


def _annotation(spans: Iterable[Span]) -> Annotation:
    annotation = Annotation()
    for index, (start, end, speaker) in enumerate(spans):
        annotation[Segment(start, end), index] = speaker
    return annotation


def diarization_score(results: Iterable[tuple[Path, Sequence[Span]]]) -> tuple[float, str]:
    """DER in per cent, summed over the files, and in how many the count is right."""
    metric, right = DiarizationErrorRate(collar=0.5, skip_overlap=False), []
    for recording, found in results:
        truth = reference_spans(recording)
        extent = Timeline([Segment(0, max(end for _, end, _ in [*truth, *found]))])
        metric(_annotation(truth), _annotation(found), uem=extent)
        seconds: Counter[str] = Counter()
        for start, end, speaker in truth:
            seconds[speaker] += end - start  # type: ignore[assignment]
        least = sum(total >= 3 for total in seconds.values())
        right.append(least <= len({speaker for _, _, speaker in found}) <= len(seconds))
    return 100 * abs(metric), f"{sum(right)}/{len(right)}"


def language_of(recording: Path) -> str:
    """Files that are not in English are named like `sim_ru_phone`, `de_room` or `sv-SE`."""
    code = re.match(r"(?:sim_)?([a-z]{2})[-_.]", recording.name)
    return code[1] if code else "en"


def normalized(text: str, language: str) -> str:
    """Lower case without punctuation. In Japanese, each character counts as a word."""
    if language == "en":
        text = _ENGLISH(text.replace("’", "'"))
    if language == "tr":  # Python would write these as i with a combining dot, and as i
        text = text.replace("İ", "i").replace("I", "ı")
    words = re.sub(r"[^\w\s]", "", text.lower().replace("ё", "е").replace("-", " ")).split()
    return " ".join("".join(words) if language == "ja" else words)


def wer(results: Sequence[tuple[Path, Sequence[Line]]]) -> float:
    def whole(recording: Path, lines: Sequence[Line]) -> str:
        return normalized(" ".join(text for _, text in lines), language_of(recording))

    truths = [whole(recording, reference_lines(recording)) for recording, _ in results]
    return 100 * float(jiwer.wer(truths, [whole(*result) for result in results]))


def cpwer(results: Sequence[tuple[Path, Sequence[Line]]]) -> float:
    def by_speaker(recording: Path, lines: Sequence[Line]) -> dict[str, str]:
        speakers = {speaker for speaker, _ in lines}
        return {
            one: normalized(
                " ".join(text for who, text in lines if who == one), language_of(recording)
            )
            for one in speakers
        }

    rates = [
        cp_word_error_rate(by_speaker(r, reference_lines(r)), by_speaker(r, x)) for r, x in results
    ]
    return float(100 * sum(rate.errors for rate in rates) / sum(rate.length for rate in rates))


class Place(NamedTuple):
    """Between two neighbouring words that are both right."""

    start: float  # of the second
    in_sentence: bool  # of the reference, in which a line's end is a sentence's too
    has_stop: bool
    has_new_capital: bool  # that the reference lacks


def places(recording: Path, words: Sequence[Word]) -> list[Place]:
    lines = [[Word(t, 0, 0) for t in text.split()] for _, text in reference_lines(recording)]
    lines = [[word for word in line if word.letters] for line in lines]
    truth = [(w, w is line[-1] or ends_sentence(w)) for line in lines for w in line]
    is_cased = any(word.text[0].isupper() for word, _ in truth)
    expected, got = (
        " ".join(word.letters.replace("ё", "е") or "_" for word in own)
        for own in ([word for word, _ in truth], words)
    )
    found = []
    for chunk in jiwer.process_words(expected, got).alignments[0]:
        for step in (
            range(1, chunk.ref_end_idx - chunk.ref_start_idx) if chunk.type == "equal" else ()
        ):
            right, written = chunk.ref_start_idx + step, chunk.hyp_start_idx + step
            before, after = words[written - 1 : written + 1]
            capital = after.text.strip()[0].isupper() and not truth[right][0].text[0].isupper()
            stop = ends_sentence(before)
            found.append(Place(after.start, not truth[right - 1][1], stop, is_cased and capital))
    return found
