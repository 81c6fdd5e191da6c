"""The type of a network's inputs and outputs."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
