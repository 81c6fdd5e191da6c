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
from benchmarks.speaker_scores import right_counts, talk_half
from transcriber.diarization.arrays import Floats, Indices, membership
from transcriber.diarization.fast.adjacency import Adjacency
from transcriber.diarization.fast.cluster import Clustering, surest_pairs
from transcriber.diarization.fast.diarizer import EmbeddedSpeech
from transcriber.diarization.fast.embeddings import Embeddings
from transcriber.diarization.fast.frames import with_voices
from transcriber.diarization.fast.segment import FIRST_SAMPLE, FRAME
from transcriber.transcript import RATE

_SHARED = {"long": -18.0, "short": 2, "narrowband": 0, "same_speaker": 0, "other_speaker": 0}
_STARTS: dict[str, dict[str, float]] = {  # the first weights for each kind of evidence
    "CAM++": {"embedding": 30} | _SHARED,
    "Parakeet": {"features": 28} | _SHARED,
    "both": {"embedding": 25, "features": 8, "close_features": 0} | _SHARED,
}
_REAL_WEIGHT = 6  # of a pair from a real recording, as there are few
SCORES = ["Confusion %", "Too few", "Too many"]
_ROUNDS = 3
_RIDGE = 0.005
_COST_SECONDS = 30  # a pair weighs the root of its smaller cluster's seconds, up to this many


class Example:
    """One conversation's pieces, with the seconds that each person has in each."""

    def __init__(self, recording: Path, speech: EmbeddedSpeech) -> None:
        own, voices = speech.embeddings, speech.voices
        self.embeddings = with_voices(own, voices, speech.pieces) if voices else own
        self.adjacency, self.is_real = Adjacency.between(speech.pieces), recording.suffix != ".wav"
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
    return list(map(Example, recordings, results.embedded(recordings, stereo), strict=True))


@dataclass(frozen=True)
class _Recorder(Clustering):
    """Keeps the pairs that it merges, and each final cluster's best rejected partner."""

    truth: dict[bytes, Floats] = field(default_factory=dict)  # by a piece's embedding
    weight: float = 1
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
        costs = self.weight * np.sqrt(np.minimum(seconds, _COST_SECONDS))
        self.pairs.append((features[first, second], people[first] == people[second], costs))
        return log_odds


def _regress(features: Floats, same: Floats, costs: Floats) -> list[float]:
    signed, costs = features * np.where(same, 1.0, -1.0)[:, None], costs / costs.mean()

    def loss(weights: Floats) -> tuple[float, Floats]:
        margins = signed @ weights
        gradient = 2 * _RIDGE * weights - (costs * expit(-margins)) @ signed
        return float(_RIDGE * weights @ weights - costs @ log_expit(margins)), gradient

    weights = minimize(loss, np.zeros(features.shape[1]), jac=True).x
    return list(weights.round(1).tolist())


def fitted(examples: Sequence[Example], start: dict[str, float]) -> Clustering:
    """The pairs of every round but the first are kept, which steadies the weights."""
    recorder = _Recorder(start)
    for number in range(_ROUNDS):
        for one in examples:
            truth = dict(zip(map(bytes, one.embeddings.vectors), one.truth, strict=True))
            own = replace(recorder, truth=truth, weight=_REAL_WEIGHT if one.is_real else 1)
            own.labels(one.embeddings, one.adjacency, None)
        weights = _regress(*map(np.concatenate, zip(*recorder.pairs, strict=True)))
        pairs = recorder.pairs if number else []
        recorder = _Recorder(dict(zip(start, weights, strict=True)), pairs=pairs)
    return Clustering(recorder.weights)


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
    """On the generated tuning half, the real conversations, and the tuning half of the talk."""
    talk = [p for p in talk_half(bench.corpus, "tuning") if not p.with_suffix(".speakers").exists()]
    real = [path for path in bench.recordings if not path.name.startswith("sim")]
    paths = [*conversations(bench.corpus, "tuning"), *real, *talk]
    kinds = results.by_evidence(results.embedded(paths), results.voices(paths))
    for kind, start in _STARTS.items():
        own = list(map(Example, paths, kinds[kind], strict=True))
        weights, rows = fitted(own, start).weights, []
        table(f"The pair model for {kind}", [*weights], [[f"{w:.1f}" for w in weights.values()]])
        for shift in (-1.5, 0, 1.5):
            moved = Clustering(weights | {"long": weights["long"] + shift})
            parts = ([one for one in own if one.is_real == is_real] for is_real in (False, True))
            rows.append([shift, *(cell for part in parts for cell in score(moved, part))])
        table("With its threshold moved: generated, then real", ["Log-odds", *SCORES * 2], rows)


def separation(bench: Bench) -> None:
    by_cost = [
        [kind, cost, *score(Clustering(separation_cost=cost), stereo)]
        for kind, paths in stereo_conversations(bench.corpus, "tuning").items()
        for stereo in [examples(paths, stereo=True)]
        for cost in (0, 0.05, 0.075, 0.1, 0.15, 0.2)
    ]
    table("The cost of separation in stereo", ["Kind", "Cost", *SCORES], by_cost)
