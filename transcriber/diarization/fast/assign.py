"""Step 4: give every piece to a voice, and draw the timelines."""

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import softmax

from transcriber.audio import RATE, Samples
from transcriber.diarization.fast.hints import Hints
from transcriber.diarization.fast.prints import Labels, Prints, unit
from transcriber.diarization.fast.segment import FIRST_SAMPLE, FRAME_SECONDS, Piece, runs
from transcriber.transcript import Interval

_SAME_TRACK, _AT_ONCE = 0.1, -0.15  # votes, in units of cosine
_LONGEST_GAP = 0.6  # seconds of pause within one interval
_WORD_SLACK = 0.3  # seconds by which word times stray from the speech


def assign(prints: Prints, hints: Hints, voices: Prints) -> Labels:
    """Each piece goes by its own sound and, the less there is of that, by its neighbours."""
    own = prints.vectors @ unit(voices.vectors).T
    own *= np.sqrt(np.maximum(prints.reliability, 0.1))[:, None]
    neighbours, scores = _SAME_TRACK * hints.same_track + _AT_ONCE * hints.at_once, own
    for _ in range(3):
        scores = (scores + own + neighbours @ softmax(20 * scores, axis=1)) / 2
    return np.asarray(scores.argmax(axis=1))


def intervals(pieces: list[Piece], labels: Labels, duration: float) -> list[Interval]:
    """Each voice's speech, overlaps included."""
    spans: list[list[int]] = []
    latest: dict[int, list[int]] = {}
    for piece, label in zip(pieces, labels.tolist(), strict=True):
        if label in latest and (piece.start - latest[label][1]) * FRAME_SECONDS < _LONGEST_GAP:
            latest[label][1] = max(latest[label][1], piece.end)
        else:
            latest[label] = [piece.start, piece.end, label]
            spans.append(latest[label])
    return _in_seconds(spans, duration)


def dominant(
    pieces: list[Piece], labels: Labels, activity: Samples, duration: float
) -> list[Interval]:
    """One voice at a time: in an overlap, the one that is also speaking around it."""
    presence = uniform_filter1d(activity, round(1.5 / FRAME_SECONDS), axis=0)
    slack = round(_WORD_SLACK / FRAME_SECONDS)
    owners, claims = np.full(len(activity), -1), np.full(len(activity), -np.inf)
    for piece, label in zip(pieces, labels, strict=True):
        frames = np.arange(max(0, piece.start - slack), min(len(activity), piece.end + slack))
        outside = np.maximum(piece.start - frames, frames - piece.end + 1).clip(0)
        claim = presence[frames, piece.track] - 2 * outside
        won = claim > claims[frames]
        owners[frames[won]], claims[frames[won]] = label, claim[won]
    spans = [[*run, label] for label in set(labels.tolist()) for run in runs(owners == label)]
    return _in_seconds(sorted(spans), duration)


def _in_seconds(spans: list[list[int]], duration: float) -> list[Interval]:
    def time(frame: int) -> float:
        return min(duration, frame * FRAME_SECONDS + FIRST_SAMPLE / RATE)

    return [Interval(time(a), time(b), label) for a, b, label in spans if time(a) < duration]
