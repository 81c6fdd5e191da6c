"""Made-up pieces and embeddings, and networks that take each pitch of `tones` for a voice."""

from dataclasses import replace

import numpy as np
from tones import PITCHES, RATE

from transcriber.diarization.arrays import unit
from transcriber.diarization.fast.embeddings import Embeddings
from transcriber.diarization.fast.segment import FIRST_SAMPLE, FRAME, FRAME_SECONDS, Piece
from transcriber.voice_features import VoiceFeatures

VOICES = unit(np.random.default_rng(1).normal(size=(12, 192)))


def embeddings(who, voices=VOICES, seconds=2.0, noise=0.63):
    """One noisy embedding for each index in `who`."""
    errors = unit(np.random.default_rng(len(who)).normal(size=(len(who), 192)))
    vectors = unit(voices[who] + noise * errors)
    return Embeddings(vectors, np.full(len(who), seconds), np.zeros(len(who)))


def two_voices(cosine):
    first, second = np.eye(2, 192)
    return np.array([first, cosine * first + np.sqrt(1 - cosine**2) * second])


def piece(start, seconds, local_speaker=0, alone=True):
    first, frames = round(start / FRAME_SECONDS), round(seconds / FRAME_SECONDS)
    return Piece(local_speaker, first, first + frames, np.full(frames, alone))


class FakeSegmenter:
    """Like the real one, it numbers the speakers of each window by their first appearance."""

    batch_size = 2

    def __init__(self, *arguments):
        pass

    def __call__(self, windows):
        scores = np.full((len(windows), 589, 7), -20.0)
        for window, classes in zip(windows, scores, strict=True):
            frames = window[0, FIRST_SAMPLE:][: 589 * FRAME].reshape(589, FRAME)
            spectra = np.abs(np.fft.rfft(frames, RATE // 100 * 4))[:, 0::4]
            strengths = spectra[:, [pitch // 100 for pitch in PITCHES.values()][:3]]
            speakers = {}
            for frame, strength in enumerate(strengths):
                loud = strength.max() > 30
                index = speakers.setdefault(strength.argmax(), len(speakers) + 1) if loud else 0
                classes[frame, index] = 0
        return scores


class FakeEmbedder:
    def __init__(self, path, *arguments):
        self.path = path

    def embed(self, samples, pieces):
        spans = [samples[FIRST_SAMPLE:][one.start * FRAME : one.end * FRAME] for one in pieces]
        hertz = np.array([np.abs(np.fft.rfft(span, RATE)).argmax() for span in spans])
        found = embeddings(np.rint(hertz / 200 - 1.5).astype(int))
        found.seconds[:] = [len(span) / RATE for span in spans]
        return found if self.path else replace(found, vectors=found.vectors[:, :0], sources={})


def voice_features(samples):
    frames = samples[: len(samples) // 1280 * 1280].reshape(-1, 1280)
    hertz = np.abs(np.fft.rfft(frames, RATE // 10)).argmax(axis=1) * 10
    vectors = embeddings(np.rint(hertz / 200 - 1.5).astype(int), noise=1.5).vectors
    return VoiceFeatures(np.float16(vectors * frames.any(axis=1, keepdims=True)))


def hum(*parts):
    """Each part is a voice and its seconds of unbroken speech, followed by a short pause."""
    spans = []
    for voice, seconds in parts:
        spans += [np.sin(2 * np.pi * PITCHES[voice] * np.arange(int(seconds * RATE)) / RATE)]
        spans += [np.zeros(RATE // 4)]
    return 0.3 * np.concatenate(spans).astype(np.float32)
