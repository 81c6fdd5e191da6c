from types import SimpleNamespace

import kaldi_native_fbank as knf
import numpy as np
import pytest

from transcriber.diarization.fast import embed
from transcriber.diarization.fast.filterbank import filterbank


@pytest.mark.parametrize(
    ("framework", "window"), [("3d-speaker", "povey"), ("wespeaker", "hamming")]
)
def test_each_framework_gets_kaldis_filterbank_with_its_own_window(monkeypatch, framework, window):
    network = SimpleNamespace(metadata={"framework": framework, "output_dim": "1"})
    monkeypatch.setattr(embed, "Network", lambda *arguments: network)
    embedder = embed.Embedder("model.onnx", "cpu", 1)

    samples = np.random.default_rng(0).normal(0.05, 0.1, 8000).astype(np.float32)
    options = knf.FbankOptions()
    options.frame_opts.dither, options.mel_opts.num_bins, options.mel_opts.high_freq = 0, 80, 0
    options.frame_opts.window_type = window
    kaldi = knf.OnlineFbank(options)
    kaldi.accept_waveform(16_000, samples.tolist())
    expected = np.array([kaldi.get_frame(index) for index in range(kaldi.num_frames_ready)])
    assert np.log(filterbank(samples, embedder.window)) == pytest.approx(expected, abs=2e-3)
