"""Kaldi's 80-band mel filterbank, up to Nyquist and without dither, for many frames at once."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

from transcriber.audio import RATE, Samples
from transcriber.diarization.arrays import Floats

WINDOW, HOP, BANDS = 400, 160, 80  # 25 ms every 10 ms
_FFT = 512
POVEY = (np.hanning(WINDOW) ** 0.85).astype(np.float32)
HAMMING = np.hamming(WINDOW).astype(np.float32)


def _mel_filters() -> Floats:
    def mel(hertz: Floats) -> Floats:
        return 1127 * np.log1p(hertz / 700)

    low, high = mel(np.array([20, RATE / 2]))
    edges, step = np.linspace(low, high, BANDS + 2, retstep=True)
    distance = mel(np.fft.rfftfreq(_FFT, 1 / RATE))[:, None] - edges[1:-1]
    return np.asarray(np.maximum(0, 1 - np.abs(distance) / step), np.float32)


_FILTERS = _mel_filters()


def filterbank(samples: Samples, window: Floats) -> Floats:
    """Energies, frames by bands. All are above 0."""
    frames = sliding_window_view(samples, WINDOW)[::HOP]
    emphasised = np.zeros((len(frames), _FFT), np.float32)
    emphasised[:, 0] = 0.03 * frames[:, 0]  # Kaldi takes the first sample for its own predecessor
    emphasised[:, 1:WINDOW] = frames[:, 1:] - 0.97 * frames[:, :-1]
    emphasised[:, :WINDOW] -= 0.03 * frames.mean(axis=1, keepdims=True)
    emphasised[:, :WINDOW] *= window
    spectrum = rfft(emphasised)
    energies = (spectrum.real**2 + spectrum.imag**2) @ _FILTERS
    return np.asarray(np.maximum(energies, np.finfo(np.float32).eps))
