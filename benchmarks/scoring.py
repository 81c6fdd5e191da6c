"""The corpus's measures: DER, speaker count, WER and cpWER."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import jiwer
from meeteval.wer import cp_word_error_rate
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

Span = tuple[float, float, str]
Line = tuple[str, str]  # speaker, text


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


def _plain(text: str) -> str:
    return " ".join(re.sub(r"[^\w\s]", "", text.lower().replace("-", " ")).split())


def wer(results: Sequence[tuple[Path, Sequence[Line]]]) -> float:
    def whole(lines: Sequence[Line]) -> str:
        return _plain(" ".join(text for _, text in lines))

    truths = [whole(reference_lines(recording)) for recording, _ in results]
    return 100 * float(jiwer.wer(truths, [whole(lines) for _, lines in results]))


def cpwer(results: Sequence[tuple[Path, Sequence[Line]]]) -> float:
    def by_speaker(lines: Sequence[Line]) -> dict[str, str]:
        speakers = {speaker for speaker, _ in lines}
        return {
            one: _plain(" ".join(text for who, text in lines if who == one)) for one in speakers
        }

    rates = [cp_word_error_rate(by_speaker(reference_lines(r)), by_speaker(x)) for r, x in results]
    return float(100 * sum(rate.errors for rate in rates) / sum(rate.length for rate in rates))
