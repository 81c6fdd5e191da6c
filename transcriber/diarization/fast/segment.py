"""Step 1: cut the speech into pieces, by the activity of three local speakers.

A local speaker is one output of the segmenter. It follows a person for some seconds only.
"""

from dataclasses import dataclass
from itertools import pairwise, permutations

import numpy as np
from scipy.ndimage import uniform_filter1d

from transcriber import progress
from transcriber.audio import RATE, Samples, normalize
from transcriber.audio.samples import runs
from transcriber.diarization.arrays import Floats, Indices, Mask
from transcriber.diarization.network import Network
from transcriber.models.devices import in_parallel

FRAME = 270  # samples between the segmenter's outputs
FRAME_SECONDS = FRAME / RATE
FIRST_SAMPLE = (991 - FRAME) // 2  # an output is centred in a field of 991 samples
LEAST_FRAMES = round(0.2 / FRAME_SECONDS)  # a shorter piece gets no embedding
# Windows in a batch on a CPU. The int8 LSTM scales a batch as a whole, so a size that followed the
# number of cores would change the result.
SEGMENTER_BATCH = 2
_WINDOW, _WINDOW_FRAMES = 10 * RATE, 589
# The seven classes: nobody, one of three speakers, or a pair of them.
_POWERSET = np.array([[0, 0, 0], *np.eye(3), [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32)
_PERMUTATIONS = np.array(list(permutations(range(3))))
_TAPER = np.hamming(_WINDOW_FRAMES).astype(np.float32)[:, None]

# Tuned on the corpus's conversations.
_SHORTEST_PIECE = round(0.9 / FRAME_SECONDS)  # frames that a cut leaves; less embeds badly
_LONGEST_PIECE = round(4 / FRAME_SECONDS)  # frames; more is likely to hide a change of voice
_PAUSE = round(0.15 / FRAME_SECONDS)  # frames; longer than the closure of a stop consonant
_PAUSE_DECIBELS = 10  # below the median level of the speech around it
# When one voice takes over from another without a pause, the segmenter often keeps one local
# speaker for both, but doubts for a moment. So the others' probability counts as a drop in level.
_DOUBT_DECIBELS = 60  # at a probability of 1; on the tuning half, 40 to 160 do as well


@dataclass(frozen=True)
class Piece:
    """Unbroken speech of one local speaker. Positions are frames."""

    local_speaker: int
    start: int
    end: int
    alone: Mask  # the frames in which nobody else speaks

    @property
    def usable_frames(self) -> Indices:
        """The frames without overlap, or all if those are too few."""
        frames = np.arange(self.start, self.end)
        return frames[self.alone] if self.alone.sum() >= LEAST_FRAMES else frames


def speaker_activity(network: Network, samples: Samples, stride: float, threads: int) -> Floats:
    """The probability that each local speaker is speaking, frame by frame."""
    frames = -(-len(samples) // FRAME)
    last = max(0, -(-(len(samples) - _WINDOW) // FRAME))
    hop = min(max(1, round(stride / FRAME_SECONDS)), _WINDOW_FRAMES)
    starts = [*range(0, last, hop), last]
    size = network.batch_size

    def run(first: int) -> Floats:
        batch = starts[first : first + size]
        windows = np.zeros((len(batch), 1, _WINDOW), np.float32)
        for window, start in zip(windows, batch, strict=True):
            part = samples[start * FRAME :][:_WINDOW]
            window[0, : len(part)] = normalize(part)
        return np.asarray(np.exp(network(windows)) @ _POWERSET)

    total = np.zeros((last + _WINDOW_FRAMES, 3), np.float32)
    weight = np.zeros((len(total), 1), np.float32)
    batches = in_parallel(run, range(0, len(starts), size), threads)
    for start, probabilities in zip(starts, (w for batch in batches for w in batch), strict=True):
        here = slice(start, start + _WINDOW_FRAMES)
        total[here] += _permute_to_match(probabilities, total[here]) * _TAPER
        weight[here] += _TAPER
        progress.report("finding voices", 0.4 * start / len(total))
    return np.asarray(total / weight)[:frames]


def _permute_to_match(window: Floats, earlier: Floats) -> Floats:
    """Each window numbers its speakers anew: reorder them to agree with the earlier windows."""
    agreement = (earlier.T @ window)[np.arange(3), _PERMUTATIONS].sum(axis=1)
    return window[:, _PERMUTATIONS[agreement.argmax()]]


def cut_pieces(activity: Floats, samples: Samples) -> list[Piece]:
    """Every local speaker's speech, cut at pauses and likely changes, in order of start."""
    count = np.rint(activity.sum(axis=1, keepdims=True))
    active = (-activity).argsort(axis=1).argsort(axis=1) < count
    pieces = []
    for speaker in range(3):
        doubt = uniform_filter1d(activity.sum(axis=1) - activity[:, speaker], _PAUSE)
        for start, end in runs(active[:, speaker]):
            levels = _levels(samples, start, end)
            levels -= _DOUBT_DECIBELS * doubt[start : start + len(levels)]
            cuts = [start, *(start + cut for cut in _cuts(levels)), end]
            pieces += [Piece(speaker, a, b, count[a:b, 0] == 1) for a, b in pairwise(cuts)]
    return sorted(pieces, key=lambda piece: piece.start)


def _levels(samples: Samples, start: int, end: int) -> Floats:
    """Decibels, frame by frame, smoothed over the length of a short pause."""
    part = samples[FIRST_SAMPLE + start * FRAME : FIRST_SAMPLE + end * FRAME]
    frames = part[: len(part) // FRAME * FRAME].astype(np.float32).reshape(-1, FRAME)
    power = uniform_filter1d(np.einsum("ft,ft->f", frames, frames), _PAUSE, output=float)
    return np.asarray(10 * np.log10(np.maximum(power, 1e-12)))


def _cuts(levels: Floats) -> list[int]:
    """The segmenter misses quick changes of voice, which come at breaths: cut there."""
    cuts, parts = [], [(0, len(levels))]
    while parts:
        start, end = parts.pop()
        if end - start <= 2 * _SHORTEST_PIECE:
            continue
        inner = levels[start + _SHORTEST_PIECE : end - _SHORTEST_PIECE]
        if (
            end - start > _LONGEST_PIECE
            or inner.min() < np.median(levels[start:end]) - _PAUSE_DECIBELS
        ):
            cuts.append(cut := start + _SHORTEST_PIECE + int(inner.argmin()))
            parts += [(start, cut), (cut, end)]
    return sorted(cuts)
