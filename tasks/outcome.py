"""How one recording ended."""

from dataclasses import dataclass, field
from typing import Literal

State = Literal["done", "skipped", "degraded", "failed", "postponed"]


@dataclass(frozen=True)
class Outcome:
    state: State
    message: str
    details: list[str] = field(default_factory=list)

    @property
    def is_good(self) -> bool:
        return self.state not in ("degraded", "failed")
