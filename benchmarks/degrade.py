"""Make a recording hard to recognise."""

import numpy as np
from scipy.signal import fftconvolve

from transcriber.audio import RATE, Samples


def degrade(samples: Samples, snr: float, seed: int) -> Samples:
    """Add a reverberant room, noise at `snr` dB, and the recording's own voices 6 dB under that."""
    rng, level = np.random.default_rng(seed), samples.std()
    decay = np.exp(-6.9 * np.arange(RATE // 2) / (RATE // 2))  # 60 dB in half a second
    response = rng.standard_normal(len(decay)) * decay * 0.04
    response[0] = 1
    overlap = np.roll(samples, rng.integers(len(samples) // 4, len(samples) * 3 // 4))
    room = fftconvolve(samples + overlap * 10 ** (-(snr + 6) / 20), response)[: len(samples)]
    noise = rng.standard_normal(len(samples)) * level * 10 ** (-snr / 20)
    mix = room * level / room.std() + noise
    return np.asarray(0.9 * mix / np.abs(mix).max(), np.float32)
