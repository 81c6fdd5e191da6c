"""Array types and small helpers that the diarizer's steps share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


def unit(vectors: Floats) -> Floats:
    """Scale each vector to length 1. A zero vector stays zero."""
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12))


def renumber(labels: Indices) -> Indices:
    """Number the distinct labels from 0, keeping their order."""
    return np.unique(labels, return_inverse=True)[1]


def membership(labels: Indices, weights: Floats) -> csc_array:
    """Clusters by pieces, with each piece's weight in its cluster's row."""
    return csc_array((weights, labels, np.arange(len(labels) + 1)))
