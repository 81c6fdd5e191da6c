"""What the recogniser hands to the diarizer: features that tell voices apart, and hold no text."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

FRAME_SECONDS = 0.08


@dataclass(frozen=True, eq=False)
class VoiceFeatures:
    """A row for every 80 ms of a channel. It is zero where the recogniser heard no speech."""

    frames: NDArray[np.float16]
