"""Cut a recording's speech into clips, at long pauses and where the voice changes.

Parakeet errs and skips when a clip holds different voices. A stretch's mean spectrum tells them
apart well enough, so no speaker model is needed.
"""

import numpy as np

from transcriber.arrays import Array
from transcriber.asr.clips import Clip, Stretch
from transcriber.audio import RATE, Samples

_FRAME = 512  # samples
_MELS = np.linspace(0, np.log1p(RATE / 2 / 700), 17)[:-1]
_BAND_STARTS = np.rint(700 * np.expm1(_MELS) * _FRAME / RATE).astype(int)  # of 16 mel bands

# Tuned values. A cost's unit is a second of speech whose log spectrum is 1 from its clip's mean.
_LONGEST_JOIN = 15.0  # seconds; a word timed to the wrong side of a longer pause would be far off
_CLIP_COST = 2.0
_WINDOW_COST = 20.0  # of a clip, for an engine whose window costs the same however full it is
_UNBROKEN_COST, _SENTENCE_PAUSE = 4.0, 0.6  # of a cut at no pause; it is 0 from this many seconds
_SHORT_CLIP = 4.0  # seconds; each second under it costs 1


def cut(whole: Clip, seconds: float, by_voice: bool) -> list[Clip]:
    """The cheapest division into clips of up to `seconds`, by dynamic programming."""
    stretches, offsets = whole.stretches, np.array(whole.offsets)
    if not stretches:
        return []
    starts, ends = np.array([stretch.speech for stretch in stretches]).T
    pauses = np.append(np.inf, starts[1:] - ends[:-1])
    opening = _UNBROKEN_COST * np.maximum(0, 1 - pauses / _SENTENCE_PAUSE)
    opening += _CLIP_COST if by_voice else _WINDOW_COST
    shapes = np.array([_shape(whole.recording, one) if by_voice else [0] for one in stretches])
    weights = (ends - starts)[:, None]
    # Running sums, from which any clip's variance follows.
    time, total, squares = (
        np.cumsum(np.pad(weights * shapes**power, ((1, 0), (0, 0))), axis=0) for power in range(3)
    )
    costs, firsts, earliest = np.zeros(len(offsets)), [0], 0
    for end in range(1, len(offsets)):
        while earliest < end - 1 and (
            offsets[end] - offsets[earliest] > seconds or pauses[end - 1] > _LONGEST_JOIN
        ):
            earliest += 1
        first = slice(earliest, end)
        centre = (total[end] - total[first]) ** 2 / (time[end] - time[first])
        spread = (squares[end] - squares[first] - centre).mean(axis=1)
        shortness = np.maximum(0, _SHORT_CLIP - (offsets[end] - offsets[first]))
        options = costs[first] + opening[first] + spread + shortness
        costs[end] = options.min()
        firsts.append(earliest + int(options.argmin()))
    clips, end = [], len(stretches)
    while end:
        clips.append(Clip(whole.recording, stretches[firsts[end] : end]))
        end = firsts[end]
    return clips[::-1]


def _shape(recording: Samples, stretch: Stretch) -> Array:
    """The mean log power in each band, less the level."""
    start, end = (round(time * RATE) for time in stretch.speech)
    samples = recording[start:end].astype(np.float32)
    frames = np.pad(samples, (0, -len(samples) % _FRAME)).reshape(-1, _FRAME)
    spectrum = np.fft.rfft(frames * np.hanning(_FRAME).astype(np.float32))
    power = np.add.reduceat(spectrum.real**2 + spectrum.imag**2, _BAND_STARTS, axis=1)
    shape = np.log(power + 1e-10).mean(axis=0)
    return np.asarray(shape - shape.mean())
