"""NeMo's log-mel features: 25 ms windows every 10 ms, each band normalized over the clip."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from transcriber.audio import RATE, Samples

HOP = RATE // 100
SUBSAMPLING = 8  # frames of features for each of the encoder's
_WINDOW, _FFT = 400, 512  # samples
_HANN = np.hanning(_WINDOW).astype(np.float32)
_PREEMPHASIS = 0.97
_POWER_FLOOR, _DEVIATION_FLOOR = 2**-24, 1e-5


class LogMel:
    """Samples -> frames by bands."""

    def __init__(self, bands: int) -> None:
        from faster_whisper.feature_extractor import FeatureExtractor  # slow to import

        # NeMo and Whisper both use librosa's Slaney filters.
        self.filters = FeatureExtractor.get_mel_filters(RATE, _FFT, bands).T.astype(np.float32)

    def __call__(self, samples: Samples) -> NDArray[np.float32]:
        emphasised = np.append(samples[:1], samples[1:] - _PREEMPHASIS * samples[:-1])
        windows = sliding_window_view(np.pad(emphasised, _WINDOW // 2), _WINDOW)[::HOP][:-1]
        spectrum = np.fft.rfft(windows * _HANN, _FFT)
        mel = np.log((spectrum.real**2 + spectrum.imag**2) @ self.filters + _POWER_FLOOR)
        normalized = (mel - mel.mean(axis=0)) / (mel.std(axis=0, ddof=1) + _DEVIATION_FLOOR)
        return np.asarray(normalized, np.float32)
