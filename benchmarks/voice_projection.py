"""Fit the projection from Parakeet's early layers to voice features, on the corpus's readers.

It is a linear discriminant analysis of pieces of speech. Each reader is heard many times, in clips
of one voice and of several, through rooms, noise, microphones and codecs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
from scipy.linalg import eigh
from scipy.signal import resample_poly

from benchmarks import conditions
from benchmarks.bench import THREADS, Bench, table
from transcriber.asr import VoiceExtractor
from transcriber.asr.detection import find_speech
from transcriber.asr.engines.parakeet.encoding import Encoder
from transcriber.asr.engines.parakeet.voices import TABLE, save_projection
from transcriber.audio import RATE, Samples, load_audio, normalize
from transcriber.diarization.arrays import Floats, Indices, membership
from transcriber.models.devices import in_parallel
from transcriber.settings import keyword_settings
from transcriber.voice_features import FRAME_SECONDS

_ROW = round(FRAME_SECONDS * RATE)  # samples
_MARGIN = 3  # rows of audio around a sentence's speech
_CLIP_ROWS = 200
_PIECE_ROWS = (6, 30)
_CLIPS_TOGETHER = 12  # that go through one condition
_CONDITIONS = (
    *(conditions.clean, conditions.clean, conditions.room, conditions.room),
    *(conditions.microphone, conditions.telephone, conditions.codec, conditions.mp3),
)
# Each pass's seed, and its speed in per cent. A reader at another speed sounds like another person.
_SPEEDS = {0: 100, 1: 100, 4: 90, 5: 90, 6: 110, 7: 110}
_DIMENSIONS = 128
# What counts as noise, beside a reader's pieces in one pass. Those average out over a cluster, and
# these do not. On the tuning half, a first weight from 4 to 15 does as well.
_CONDITION_WEIGHT, _LANGUAGE_WEIGHT = 8, 8
_SHRINKAGE = 1.5  # of the mean variance; from 0.5 to 4 does as well


@dataclass(frozen=True)
class Sentence:
    reader: int
    samples: Samples
    speaking: Floats  # from 0 to 1, for each row


@dataclass(frozen=True)
class Pieces:
    """The mean of the layers over each piece."""

    means: Floats
    readers: Indices
    languages: Indices
    rows: Indices


@cache
def _sentences(recording: Path) -> list[Sentence]:
    samples, found, readers = load_audio(recording), [], dict[str, int]()
    speaking = np.zeros(len(samples) // _ROW)
    for start, end in find_speech(samples, 1):
        speaking[round(start / FRAME_SECONDS) : round(end / FRAME_SECONDS)] = 1
    for line in recording.with_suffix(".stm").read_text("utf-8").splitlines():
        name, *times = line.split()[2:5]
        first, last = (round(float(time) / FRAME_SECONDS) for time in times)
        if len(rows := first + np.flatnonzero(speaking[first:last])) >= _PIECE_ROWS[0]:
            first, last = (
                max(first, rows[0] - _MARGIN),
                min(last, len(speaking), rows[-1] + _MARGIN),
            )
            own = normalize(samples[first * _ROW : last * _ROW])
            found.append(
                Sentence(readers.setdefault(name, len(readers)), own, speaking[first:last])
            )
    return found


def _at_speed(sentence: Sentence, percent: int) -> Sentence:
    samples = resample_poly(sentence.samples, 100, percent)
    rows = np.arange(len(samples) // _ROW)
    return Sentence(
        sentence.reader, samples[: len(rows) * _ROW], sentence.speaking[rows * percent // 100]
    )


def _clips(sentences: Sequence[Sentence], rng: np.random.Generator) -> list[list[Sentence]]:
    """A reader's sentences stay together, and most readers begin a new clip."""
    order, clips = rng.permutation(len(sentences)), list[list[Sentence]]()
    for one in sorted(sentences, key=lambda one: order[one.reader]):
        rows = sum(len(other.speaking) for other in (*clips[-1], one)) if clips else np.inf
        if rows > _CLIP_ROWS or (one.reader != clips[-1][-1].reader and rng.random() < 0.5):
            clips.append([])
        clips[-1].append(one)
    return clips


def _pieces(
    encoder: Encoder, number: int, language: int, recording: Path
) -> Iterator[tuple[Floats, int, int, int]]:
    rng = np.random.default_rng([number, language])
    clips = _clips([_at_speed(one, _SPEEDS[number]) for one in _sentences(recording)], rng)
    for first in range(0, len(clips), _CLIPS_TOGETHER):
        group = clips[first : first + _CLIPS_TOGETHER]
        parts = [np.concatenate([s.samples * rng.uniform(0.4, 1) for s in clip]) for clip in group]
        heard = _CONDITIONS[rng.integers(len(_CONDITIONS))](np.concatenate(parts), rng)
        edges = np.cumsum([len(part) for part in parts])[:-1]
        for clip, samples in zip(group, np.split(heard, edges), strict=True):
            layers, offset = encoder([normalize(samples)])[0].voices, 0
            for one in clip:
                rows, offset = offset + np.flatnonzero(one.speaking), offset + len(one.speaking)
                cuts = np.cumsum(rng.integers(*_PIECE_ROWS, len(rows)))
                for piece in np.split(rows, cuts[cuts <= len(rows) - _PIECE_ROWS[0]]):
                    yield layers[piece].mean(axis=0), one.reader, language, len(piece)


def pieces(encoder: Encoder, recordings: Sequence[Path], number: int) -> Pieces:
    """Every reader once, in pass `number`."""
    work = partial(_pieces, encoder, number)
    found = in_parallel(lambda pair: [*work(*pair)], enumerate(recordings), THREADS)
    return Pieces(*map(np.array, zip(*(row for own in found for row in own), strict=True)))


def _discriminants(passes: dict[int, Pieces]) -> tuple[Floats, Floats]:
    """The mean of the layers, and the directions in which readers differ most against the noise."""
    layers, readers, languages, rows = (
        np.concatenate(own)
        for own in zip(*(vars(p).values() for p in passes.values()), strict=True)
    )
    numbers = np.concatenate([[number] * len(one.rows) for number, one in passes.items()])
    weights = (rows / rows.sum()).astype(np.float32)
    layers -= (mean := weights @ layers)

    def means(*keys: Indices) -> Floats:
        """For each piece, the mean of those with the same keys."""
        labels = np.unique(np.stack(keys, axis=1), axis=0, return_inverse=True)[1]
        shares = membership(labels, weights / np.bincount(labels, weights)[labels])
        return np.asarray(shares @ layers, np.float32)[labels]

    def covariance(offsets: Floats) -> Floats:
        return np.asarray(offsets.T * weights @ offsets, float)

    voice = means(languages, readers, np.array([_SPEEDS[number] for number in numbers]))
    language, heard = means(languages), means(languages, readers, numbers)
    noise = covariance(layers - heard)
    noise += _SHRINKAGE * noise.diagonal().mean() * np.eye(len(noise))
    noise += _CONDITION_WEIGHT * covariance(heard - voice) + _LANGUAGE_WEIGHT * covariance(language)
    return mean, eigh(covariance(voice - language), noise)[1][:, : -_DIMENSIONS - 1 : -1]


def voice_projection(bench: Bench) -> None:
    encoder = VoiceExtractor(keyword_settings({"device": "cpu"})).encoder
    recordings = sorted((bench.corpus / "voices").glob("*.opus"))
    passes = {number: pieces(encoder, recordings, number) for number in _SPEEDS}
    save_projection(*_discriminants(passes))
    count = sum(len(one.rows) for one in passes.values())
    table("The voice projection", ["Pieces", "KB"], [[count, TABLE.stat().st_size // 1000]])
