import kaldi_native_fbank as knf
import numpy as np
import pytest

from transcriber.diarization.fast.filterbank import filterbank


def test_the_filterbank_matches_kaldis():
    samples = np.random.default_rng(0).normal(0.05, 0.1, 8000).astype(np.float32)
    options = knf.FbankOptions()
    options.frame_opts.dither, options.mel_opts.num_bins, options.mel_opts.high_freq = 0, 80, 0
    kaldi = knf.OnlineFbank(options)
    kaldi.accept_waveform(16_000, samples.tolist())
    expected = np.array([kaldi.get_frame(index) for index in range(kaldi.num_frames_ready)])
    assert filterbank(samples) == pytest.approx(expected, abs=2e-3)
