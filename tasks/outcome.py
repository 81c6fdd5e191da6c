"""How one recording ended."""

from dataclasses import dataclass, field
from typing import Literal

State = Literal["done", "skipped", "degraded", "failed", "postponed"]


@dataclass(frozen=True)
class Outcome:
    """A recording's final state, with the text that the user is shown."""

    state: State
    message: str
    details: list[str] = field(default_factory=list)
    retry: bool = False  # the cause lies outside the recording, and may pass
