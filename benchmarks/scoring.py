"""The corpus's measures: DER, speaker count, WER and cpWER."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import jiwer
from meeteval.wer import cp_word_error_rate
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate
from whisper_normalizer.english import EnglishTextNormalizer

Span = tuple[float, float, str]
Line = tuple[str, str]  # speaker, text

_ENGLISH = EnglishTextNormalizer()


def reference_spans(recording: Path) -> list[Span]:
    rows = map(str.split, recording.with_suffix(".rttm").read_text().splitlines())
    return [(float(row[3]), float(row[3]) + float(row[4]), row[7]) for row in rows]


def reference_lines(recording: Path) -> list[Line]:
    rows = [row.split(maxsplit=5) for row in recording.with_suffix(".stm").read_text().splitlines()]
    return [(row[2], row[5]) for row in sorted(rows, key=lambda row: float(row[3]))]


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
    """Files that are not in English are named like `sim_ru_phone`."""
    code = re.match(r"sim_([a-z]{2})_", recording.name)
    return code[1] if code else "en"


def normalized(text: str, language: str) -> str:
    """Lower case without punctuation. In Japanese, each character counts as a word."""
    if language == "en":
        text = _ENGLISH(text)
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
