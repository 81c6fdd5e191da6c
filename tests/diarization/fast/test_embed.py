from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.signal import butter, sosfilt
from tones import RATE

from transcriber.diarization.fast import embed
from transcriber.diarization.fast.filterbank import POVEY, filterbank
from transcriber.errors import ModelError

NOISE = np.random.default_rng(0).normal(0, 0.1, RATE).astype(np.float32)


def below(hertz):
    return filterbank(sosfilt(butter(24, hertz, fs=RATE, output="sos"), NOISE), POVEY)


def test_narrowband_grows_as_the_bandwidth_falls():
    wide, half, telephone = (embed._narrowband(below(hertz)) for hertz in (7900, 5500, 3400))
    assert (wide, telephone) == (0, 1)
    assert 0.2 < half < 0.8


def test_features_ignore_the_level():
    loud, quiet = (embed._features(filterbank(NOISE * gain, POVEY)) for gain in (1, 0.1))
    assert quiet == pytest.approx(loud, abs=1e-3)


def test_features_ignore_how_deep_a_codec_s_holes_are():
    shallow, deep = filterbank(NOISE, POVEY), filterbank(NOISE, POVEY)
    shallow[::3, 60:70], deep[::3, 60:70] = 1e-7 * shallow.mean(), 1e-12 * deep.mean()
    assert embed._features(deep) == pytest.approx(embed._features(shallow), abs=0.01)


@pytest.mark.parametrize(
    ("metadata", "message"), [({}, "not the right kind"), ({"framework": "nemo"}, "=sherpa")]
)
def test_sherpa_is_advised_only_for_a_file_that_it_can_run(monkeypatch, metadata, message):
    monkeypatch.setattr(embed, "Network", lambda *arguments: SimpleNamespace(metadata=metadata))
    with pytest.raises(ModelError, match=message):
        embed.Embedder(Path("other.onnx"), "cpu", 1)
