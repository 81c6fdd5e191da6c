"""Fit the clustering's pair model on the tuning half, and show how wide its optimum is.

The training pairs are those that the clustering itself decides on, so fitting and clustering
alternate. A pair is one voice if both clusters hold mostly the same person.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment, minimize
from scipy.special import expit, log_expit

from benchmarks import results
from benchmarks.bench import Bench, table
from benchmarks.conversations import conversations, stereo_conversations
from benchmarks.scoring import reference_spans
from benchmarks.speaker_scores import right_counts
from transcriber.diarization.arrays import Floats, Indices, membership
from transcriber.diarization.fast import pair_model
from transcriber.diarization.fast.adjacency import Adjacency
from transcriber.diarization.fast.cluster import Clustering, surest_pairs
from transcriber.diarization.fast.diarizer import EmbeddedSpeech
from transcriber.diarization.fast.embeddings import Embeddings
from transcriber.diarization.fast.segment import FIRST_SAMPLE, FRAME
from transcriber.transcript import RATE

_START = dict.fromkeys(pair_model.WEIGHTS, 0.0) | {"similarity": 30, "long": -18, "short": 2}
SCORES = ["Confusion %", "Too few", "Too many"]
_ROUNDS = 3
_RIDGE = 0.005
_COST_SECONDS = 30  # a pair weighs the root of its smaller cluster's seconds, up to this many


class Example:
    """One conversation's pieces, with the seconds that each person has in each."""

    def __init__(self, recording: Path, speech: EmbeddedSpeech) -> None:
        self.embeddings, self.adjacency = speech.embeddings, Adjacency.between(speech.pieces)
        self.counts = right_counts(recording)
        spans = reference_spans(recording)
        names = sorted({name for _, _, name in spans})
        times = (np.arange(len(speech.activity)) * FRAME + FIRST_SAMPLE) / RATE
        speaking = np.zeros((len(times), len(names)))
        for start, end, name in spans:
            speaking[(start <= times) & (times < end), names.index(name)] = FRAME / RATE
        self.truth = np.array([speaking[p.start : p.end][p.alone].sum(0) for p in speech.pieces])


def examples(recordings: Sequence[Path], stereo: bool = False) -> list[Example]:
    """See `results.embedded`."""
    return list(map(Example, recordings, results.embedded(recordings, stereo)))


@dataclass(frozen=True)
class _Recorder(Clustering):
    """Keeps the pairs that it merges, and each final cluster's best rejected partner."""

    truth: dict[bytes, Floats] = field(default_factory=dict)  # by a piece's embedding
    pairs: list[tuple[Floats, Floats, Floats]] = field(default_factory=list)

    def log_odds(self, pieces: Embeddings, adjacency: Adjacency, labels: Indices) -> Floats:
        log_odds, clusters = super().log_odds(pieces, adjacency, labels), pieces.grouped(labels)
        first, second = surest_pairs(log_odds)
        if not len(first) and len(clusters) > 1:
            partners = log_odds.argmax(axis=1)
            first = np.flatnonzero(clusters.seconds <= clusters.seconds[partners])
            second = partners[first]
        truth = np.array([self.truth[bytes(vector)] for vector in pieces.vectors])
        people = (membership(labels, np.ones(len(labels))) @ truth).argmax(axis=1)
        features = self.features(clusters, adjacency, labels)
        seconds = np.minimum(clusters.seconds[first], clusters.seconds[second])
        self.pairs.append((features[first, second], people[first] == people[second], seconds))
        return log_odds


def _regress(features: Floats, same: Floats, seconds: Floats) -> dict[str, float]:
    costs = np.sqrt(np.minimum(seconds, _COST_SECONDS))
    signed, costs = features * np.where(same, 1.0, -1.0)[:, None], costs / costs.mean()

    def loss(weights: Floats) -> tuple[float, Floats]:
        margins = signed @ weights
        gradient = 2 * _RIDGE * weights - (costs * expit(-margins)) @ signed
        return float(_RIDGE * weights @ weights - costs @ log_expit(margins)), gradient

    weights = minimize(loss, np.zeros(features.shape[1]), jac=True).x
    return dict(zip(pair_model.WEIGHTS, weights.round(1).tolist(), strict=True))


def fitted(examples: Sequence[Example], evidence_seconds: float) -> Clustering:
    recorder = _Recorder(_START, evidence_seconds=evidence_seconds)
    for _ in range(_ROUNDS):
        for one in examples:
            truth = dict(zip(map(bytes, one.embeddings.vectors), one.truth, strict=True))
            replace(recorder, truth=truth).labels(one.embeddings, one.adjacency, None)
        weights = _regress(*map(np.concatenate, zip(*recorder.pairs, strict=True)))
        recorder = replace(recorder, weights=weights, pairs=[])
    return Clustering(recorder.weights, evidence_seconds=evidence_seconds)


def score(clustering: Clustering, examples: Sequence[Example]) -> tuple[float, int, int]:
    """The per cent of speech in the wrong cluster, and the counts that are too low and too high."""
    right = total = low = high = 0
    for one in examples:
        labels = clustering.labels(one.embeddings, one.adjacency, None)
        shared = membership(labels, np.ones(len(labels))) @ one.truth
        right += shared[linear_sum_assignment(shared, maximize=True)].sum()
        total += one.truth.max(axis=1).sum()
        low, high = low + (len(shared) < one.counts.start), high + (len(shared) > one.counts[-1])
    return float(100 * (1 - right / total)), low, high


def fit(bench: Bench) -> None:
    mono = examples(conversations(bench.corpus, "tuning"))
    rows = []
    for seconds in (2, 4, 8):
        clustering = fitted(mono, seconds)
        rows.append([seconds, *clustering.weights.values(), *score(clustering, mono)])
    table("Fitted pair models", ["Evidence seconds", *pair_model.WEIGHTS, *SCORES], rows)
    rows = []
    for shift in (-0.06, -0.03, 0, 0.03, 0.06):
        weights = pair_model.WEIGHTS.copy()
        weights["long"] -= shift * weights["similarity"]
        rows.append([-weights["long"] / weights["similarity"], *score(Clustering(weights), mono)])
    table("The product's model, with its threshold moved", ["Similarity", *SCORES], rows)
    by_cost = [
        [kind, cost, *score(Clustering(separation_cost=cost), stereo)]
        for kind, paths in stereo_conversations(bench.corpus, "tuning").items()
        for stereo in [examples(paths, stereo=True)]
        for cost in (0, 0.05, 0.075, 0.1, 0.15, 0.2)
    ]
    table("The cost of separation in stereo", ["Kind", "Cost", *SCORES], by_cost)
