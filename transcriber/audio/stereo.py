"""What mixing a stereo pair would lose: how its two sides differ in level and in time."""

from dataclasses import dataclass

import numpy as np
from numpy.fft import irfft, rfft
from numpy.typing import NDArray

from transcriber.audio.samples import Samples

_FFT = 512
CUE_FRAME = 4 * _FFT  # samples: 128 ms
MAX_DELAY = 24  # samples: 1.5 ms, as between microphones half a metre apart
_BLOCK_FRAMES = 32
_LOWEST_BIN = 4  # 125 Hz; below it is hum


@dataclass(frozen=True)
class StereoCues:
    """A row for each `CUE_FRAME` samples. Rows can be summed over a stretch of speech."""

    powers: NDArray[np.float32]  # left and right
    correlations: NDArray[np.float16]  # GCC-PHAT, with the left late by -MAX_DELAY to MAX_DELAY


def stereo_cues(left: Samples, right: Samples) -> StereoCues | None:
    """None if the sides are the same."""
    count, window = len(left) // CUE_FRAME, np.hanning(_FFT).astype(np.float32)
    lags = np.arange(-MAX_DELAY, MAX_DELAY + 1)
    cues = StereoCues(np.zeros((count, 2), np.float32), np.zeros((count, len(lags)), np.float16))
    for first in range(0, count, _BLOCK_FRAMES):
        rows = slice(first, min(count, first + _BLOCK_FRAMES))
        span = slice(rows.start * CUE_FRAME, rows.stop * CUE_FRAME)
        block = np.array([left[span], right[span]], np.float32)
        if np.array_equal(*block):
            continue
        spectra = rfft(block.reshape(2, -1, CUE_FRAME // _FFT, _FFT) * window)
        spectra[..., :_LOWEST_BIN] = 0
        cues.powers[rows] = (spectra.real**2 + spectra.imag**2).sum(axis=(2, 3)).T
        cross = (spectra[0] * spectra[1].conj()).sum(axis=1)
        cues.correlations[rows] = irfft(cross / (np.abs(cross) + 1e-20))[:, lags]
    return cues if cues.powers.any() else None
