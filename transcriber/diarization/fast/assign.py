"""Step 4: give every piece to a voice, and build the timelines."""

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import softmax

from transcriber.audio import RATE
from transcriber.audio.samples import runs
from transcriber.diarization.arrays import Floats, Indices, unit
from transcriber.diarization.fast.adjacency import Adjacency
from transcriber.diarization.fast.embeddings import Embeddings
from transcriber.diarization.fast.segment import FIRST_SAMPLE, FRAME_SECONDS, Piece
from transcriber.transcript import Interval

# Tuned on the corpus's conversations.
_SAME_SPEAKER_WEIGHT = 0.1  # cosine added for the voice of an adjacent piece of one local speaker
_OVERLAP_WEIGHT = -0.15  # cosine added for the voice of a piece spoken at the same time
_SEPARATION_WEIGHT = -0.15  # cosine added for a voice from another place; -0.05 to -0.3 do as well
_LONGEST_GAP = 0.6  # seconds of pause within one interval
_WORD_SLACK = 0.3  # seconds by which word times stray from the speech


def assign(embeddings: Embeddings, adjacency: Adjacency, voices: Embeddings) -> Indices:
    """The nearest voice for each piece. The shorter it is, the more its neighbours count."""
    own = embeddings.vectors @ unit(voices.vectors).T
    own *= np.sqrt(np.maximum(embeddings.reliability, 0.1))[:, None]
    own += _SEPARATION_WEIGHT * embeddings.separation(voices)
    neighbours, scores = (
        _SAME_SPEAKER_WEIGHT * adjacency.same_speaker + _OVERLAP_WEIGHT * adjacency.overlap,
        own,
    )
    for _ in range(3):
        scores = (scores + own + neighbours @ softmax(20 * scores, axis=1)) / 2
    return np.asarray(scores.argmax(axis=1))


def intervals(pieces: list[Piece], labels: Indices, duration: float) -> list[Interval]:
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
    pieces: list[Piece], labels: Indices, activity: Floats, duration: float
) -> list[Interval]:
    """One voice at a time: in an overlap, the one that is also speaking around it."""
    presence = uniform_filter1d(activity, round(1.5 / FRAME_SECONDS), axis=0)
    slack = round(_WORD_SLACK / FRAME_SECONDS)
    winners, best = np.full(len(activity), -1), np.full(len(activity), -np.inf)
    for piece, label in zip(pieces, labels, strict=True):
        frames = np.arange(max(0, piece.start - slack), min(len(activity), piece.end + slack))
        outside = np.maximum(piece.start - frames, frames - piece.end + 1).clip(0)
        score = presence[frames, piece.local_speaker] - 2 * outside
        won = score > best[frames]
        winners[frames[won]], best[frames[won]] = label, score[won]
    spans = [[*run, label] for label in set(labels.tolist()) for run in runs(winners == label)]
    return _in_seconds(sorted(spans), duration)


def _in_seconds(spans: list[list[int]], duration: float) -> list[Interval]:
    def time(frame: int) -> float:
        return min(duration, frame * FRAME_SECONDS + FIRST_SAMPLE / RATE)

    return [Interval(time(a), time(b), label) for a, b, label in spans if time(a) < duration]
