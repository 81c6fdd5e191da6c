"""Fake speech: a word is a beep, and its pitch says who spoke it or what should go wrong."""

import json
import os
from pathlib import Path

import numpy as np

RATE = 16_000
PITCHES = {
    "anna": 300,
    "boris": 500,
    "clara": 700,
    "ghost": 900,  # the diarizer does not hear it
    "jinx": 1100,  # the diarizer raises
    "poison": 1300,  # the engine raises
    "killer": 1500,  # the engine ends its process
    "mumble": 1700,  # the engine gives no word for it
}


def speech(*parts, rate=RATE):
    """Each part is seconds of silence, or a voice and its number of half-second words."""
    pieces = [np.zeros(rate // 2)]
    for part in parts:
        if isinstance(part, tuple):
            beep = 0.3 * np.sin(2 * np.pi * PITCHES[part[0]] * np.arange(int(0.4 * rate)) / rate)
            pieces += [beep, np.zeros(rate // 10)] * part[1]
        else:
            pieces.append(np.zeros(int(part * rate)))
    return np.concatenate(pieces).astype(np.float32)


def beeps(samples):
    """The voice, start and end of every word."""
    samples = np.asarray(samples, np.float32)
    peaks = np.abs(samples[: len(samples) // 160 * 160]).reshape(-1, 160).max(axis=1, initial=0)
    edges = np.flatnonzero(np.diff(peaks > 0.2 * peaks.max(initial=1e-6), prepend=0, append=0))
    found = []
    for start, end in edges.reshape(-1, 2).tolist():
        pitch = np.abs(np.fft.rfft(samples[start * 160 : end * 160], RATE)).argmax()
        voice = min(PITCHES, key=lambda name: abs(PITCHES[name] - pitch))
        found.append((voice, start / 100, end / 100))
    return found


def get_vad_model():
    return lambda samples: (np.abs(samples).reshape(-1, 512).max(axis=1) > 0.1).astype(float)


def log(event, **details):
    if path := os.environ.get("FAKE_LOG"):
        with Path(path).open("a") as file:
            file.write(
                json.dumps({"event": event, "pid": os.getpid(), **details}, default=str) + "\n"
            )
