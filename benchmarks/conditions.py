"""What can happen to a voice on its way to a recording. Each keeps the length of the audio."""

import subprocess
from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter
from scipy.signal import butter, fftconvolve, firwin2, istft, sosfilt, stft

from transcriber.audio import RATE, Samples

Condition = Callable[[Samples, Generator], Samples]
_RAW = ("-f", "f32le", "-ac", "1", "-ar", str(RATE))


def _ffmpeg(data: bytes, *arguments: str) -> bytes:
    command = ["ffmpeg", "-v", "error", *arguments, "-"]
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def _through_ffmpeg(samples: Samples, *output: str) -> Samples:
    """Filter or encode with the options `output`, then decode again."""
    scale = 0.7 / np.abs(samples).max()
    encoded = _ffmpeg((samples * scale).astype(np.float32).tobytes(), *_RAW, "-i", "-", *output)
    decoded = np.frombuffer(_ffmpeg(encoded, "-i", "-", *_RAW), np.float32)[: len(samples)]
    return np.asarray(np.pad(decoded, (0, len(samples) - len(decoded))) / scale)


def _equalize(samples: Samples, decibels: list[float]) -> Samples:
    """`decibels` are the gains at 0, 250, 500, 1000, 2000, 4000 and 8000 Hz."""
    hertz = [0, 250, 500, 1000, 2000, 4000, RATE // 2]
    taps = firwin2(129, hertz, 10 ** (np.array(decibels) / 20), fs=RATE)
    return np.asarray(fftconvolve(samples, taps, "same"))


def add_noise(samples: Samples, snr: float, rng: Generator) -> Samples:
    colour = butter(1, rng.uniform(200, 3000), fs=RATE, output="sos")
    noise = sosfilt(colour, rng.standard_normal(len(samples)))
    return np.asarray(samples + noise * samples.std() / noise.std() * 10 ** (-snr / 20))


def clean(samples: Samples, rng: Generator) -> Samples:
    return add_noise(samples, rng.uniform(30, 45), rng)


def microphone(samples: Samples, rng: Generator) -> Samples:
    """An uneven response, a limited band, some distortion and its own noise."""
    band = butter(4, [rng.uniform(80, 350), rng.uniform(4000, 7500)], "band", fs=RATE, output="sos")
    coloured = sosfilt(band, _equalize(samples, rng.uniform(-10, 10, 7).tolist()))
    return add_noise(np.tanh(coloured / (4 * coloured.std())), rng.uniform(12, 25), rng)


def room(samples: Samples, rng: Generator) -> Samples:
    """A distant microphone: 0.3 to 0.7 s of reverberation, up to 3 dB over the direct sound."""
    response = _reverberation(rng.uniform(0.3, 0.7), rng) * 10 ** (rng.uniform(-6, 3) / 20)
    response[0] = 1
    return add_noise(fftconvolve(samples, response)[: len(samples)], rng.uniform(14, 25), rng)


def _reverberation(seconds: float, rng: Generator) -> Samples:
    length = int(seconds * RATE)
    response = rng.standard_normal(length) * np.exp(-6.9 * np.arange(length) / length)
    return np.asarray(response / np.linalg.norm(response))


class StereoRoom:
    """A room with two microphones, up to 30 cm apart, that may point to different sides."""

    def __init__(self, rng: Generator) -> None:
        self.rng, self.seconds = rng, rng.uniform(0.3, 0.7)
        self.delay, self.decibels = rng.uniform(0, 14), rng.uniform(0, 8)  # for a voice at one side

    def seat(self) -> Samples:
        """The left and right impulse responses from a random place."""
        side = np.sin(self.rng.uniform(-np.pi / 2, np.pi / 2)) * np.array([[0.5], [-0.5]])
        responses = np.array([_reverberation(self.seconds, self.rng) for _ in side])
        responses *= 10 ** (self.rng.uniform(-6, 3) / 20)
        direct = np.sinc(np.arange(-32, 32) + side * self.delay)
        responses[:, :64] = direct * 10 ** (side * self.decibels / 20)
        return responses


def telephone(samples: Samples, rng: Generator) -> Samples:
    band = butter(6, [300, 3400], "band", fs=RATE, output="sos")
    line = sosfilt(band, add_noise(samples, rng.uniform(20, 35), rng))
    codecs = [("libopus", "-b:a", "12k", "-f", "ogg"), ("pcm_mulaw", "-f", "au")]
    return _through_ffmpeg(line, "-ar", "8000", "-c:a", *codecs[rng.integers(2)])


def codec(samples: Samples, rng: Generator) -> Samples:
    """A call whose connection has become poor."""
    rate = f"{rng.integers(7, 13)}k"
    return _through_ffmpeg(samples, "-c:a", "libopus", "-b:a", rate, "-f", "ogg")


def mp3(samples: Samples, rng: Generator) -> Samples:
    """A dictaphone's or an archive's smallest setting."""
    rate = f"{rng.choice([16, 16, 24])}k"
    return _through_ffmpeg(samples, "-c:a", "libmp3lame", "-b:a", rate, "-f", "mp3")


def _shift_pitch(samples: Samples, semitones: float) -> Samples:
    """Shift the harmonics and restore the formants: moved too, they make another person.

    Rubber Band's own `formant=preserved` leaves most of the shift in place at 16 kHz.
    """
    shift = f"rubberband=pitch={2 ** (semitones / 12)}"
    shifted = _through_ffmpeg(samples, "-af", shift, "-f", "au")
    spectra = stft([samples, shifted], nperseg=512, noverlap=384)[2]
    before, after = np.sqrt(gaussian_filter(np.abs(spectra) ** 2, (0, 4, 1)) + 1e-12)
    restored = istft(spectra[1] * before / after, nperseg=512, noverlap=384)[1]
    return np.asarray(restored[: len(samples)])


def pitch(samples: Samples, rng: Generator) -> Samples:
    return _shift_pitch(samples, rng.choice([-1, 1]) * rng.uniform(1.5, 3))


def effort(samples: Samples, rng: Generator) -> Samples:
    """A raised voice: higher, with a flatter spectrum, and loud enough to distort."""
    tilt = rng.uniform(1, 2.5) * np.array([-3, -2, 0, 2, 3, 3, 1])
    raised = _equalize(_shift_pitch(samples, rng.uniform(1.5, 3)), tilt.tolist())
    return np.asarray(np.tanh(raised / (3 * raised.std())))
