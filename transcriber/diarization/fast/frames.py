"""What the recogniser's voice features say of pieces and of words."""

from dataclasses import replace

import numpy as np

from transcriber.audio import RATE
from transcriber.diarization.arrays import Floats, unit
from transcriber.diarization.fast.embeddings import Embeddings
from transcriber.diarization.fast.segment import FIRST_SAMPLE, FRAME, Piece
from transcriber.voice_features import FRAME_SECONDS, VoiceFeatures

_SHARE = 0.3  # of the cosine between two pieces, where they have embeddings too


def piece_vectors(voices: VoiceFeatures, pieces: list[Piece]) -> Floats:
    """The mean of each piece's frames. It is zero where the recogniser heard no speech."""
    vectors = np.zeros((len(pieces), voices.frames.shape[1]), np.float32)
    for vector, piece in zip(vectors, pieces, strict=True):
        seconds = (FIRST_SAMPLE + FRAME * (piece.usable_frames + 0.5)) / RATE
        rows = voices.frames.take((seconds / FRAME_SECONDS).astype(int), axis=0, mode="clip")
        vector[:] = rows.mean(axis=0, dtype=np.float32)
    return vectors


def with_voices(embeddings: Embeddings, voices: VoiceFeatures, pieces: list[Piece]) -> Embeddings:
    """Put the pieces' voice features beside their embeddings, if they have any."""
    own = unit(piece_vectors(voices, pieces)) * (embeddings.seconds > 0)[:, None]
    size = embeddings.vectors.shape[1]
    sources = {**dict.fromkeys(embeddings.sources, slice(size)), "features": slice(size, None)}
    share = _SHARE if size else 1
    vectors = np.hstack([embeddings.vectors * (1 - share) ** 0.5, own * share**0.5])
    seconds = embeddings.seconds * vectors.any(axis=1)
    return replace(embeddings, vectors=vectors, seconds=seconds, sources=sources)


class Likeness:
    """How like each cluster's voice a span of the recording sounds, as a cosine."""

    def __init__(self, voices: VoiceFeatures, clusters: Embeddings) -> None:
        self.voices, self.centroids = voices, unit(clusters.vectors)

    def __call__(self, start: float, end: float) -> dict[int, float]:
        first = int(start / FRAME_SECONDS + 0.5)
        rows = self.voices.frames[first : max(first + 1, int(end / FRAME_SECONDS + 0.5))]
        if not rows.any():
            return {}
        cosines = self.centroids @ unit(rows.sum(axis=0, dtype=np.float32))
        return dict(enumerate(cosines.tolist()))
