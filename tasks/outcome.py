"""How one recording ended, in the words that the user is shown."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from transcriber.files.planning import Target
from transcriber.minutes.document import Draft
from transcriber.render.text import sentence
from transcriber.saved.revision import Revised
from transcriber.settings import TIMED_FORMATS
from transcriber.transcript import Notice, Transcript

if TYPE_CHECKING:
    from transcriber.pipeline import Result

State = Literal["done", "skipped", "degraded", "failed", "postponed"]

ESTIMATED = "Timed from the turns' stamps, as there are no word times to go by"


@dataclass(frozen=True)
class Outcome:
    """A recording's final state, with the text that the user is shown."""

    state: State
    message: str
    details: list[str] = field(default_factory=list)
    retry: bool = False  # the cause lies outside the recording, and may pass


def transcribed(
    target: Target, transcript: Transcript, copies: Mapping[Path, Path], more: list[str]
) -> Outcome:
    details = _details(copies, transcript.warnings, transcript) + more
    message = f"wrote {target.markdown.name}{_remark(transcript)}"
    return Outcome("degraded" if transcript.degraded else "done", message, details)


def revised(target: Target, result: Revised) -> Outcome:
    transcript, files = result.transcript, target.files()
    details = _details(result.copies, result.warnings, transcript)
    if not result.written:
        return Outcome("skipped", "there was nothing to change", details)
    parts = []
    if "md" in result.written:
        parts.append(f"updated {target.markdown.name}{_remark(transcript)}")
    if exports := [files.path(kind).name for kind in result.written if kind != "md"]:
        parts.append(f"wrote {', '.join(exports)}")
    if result.replaced:
        details.insert(0, f"Replaced text in {result.replaced} place{'s' * (result.replaced > 1)}")
    if not (transcript.has_word_times or TIMED_FORMATS.isdisjoint(result.written)):
        details.append(ESTIMATED)
    state: State = "degraded" if any(one.degraded for one in result.warnings) else "done"
    return Outcome(state, "; ".join(parts), details)


def drafted(name: str, draft: Draft, copies: Mapping[Path, Path]) -> Outcome:
    counts = Counter(item.kind for item in draft.items)
    found = ", ".join(f"{kind}: {counts[kind]}" for kind in ("decisions", "actions", "questions"))
    details = _kept(copies)
    if draft.parts > 1:
        details.append(f"Read in {draft.parts} parts")
    if draft.dropped:
        details.append(
            f"Items left out, as their quotation is not in the transcript: {draft.dropped}"
        )
    return Outcome("done", f"wrote {name} ({found})", details)


def statistics(result: Result) -> list[str]:
    lines = [", ".join(f"{step} {seconds:.2f} s" for step, seconds in result.seconds.items())]
    if found := result.diarizations:
        clusters = sum(len({interval.cluster for interval in one.intervals}) for one in found)
        lines.append(f"{clusters} clusters, {sum(len(one.intervals) for one in found)} intervals")
    return lines


def _details(copies: Mapping[Path, Path], warnings: list[Notice], of: Transcript) -> list[str]:
    return _kept(copies) + [f"Warning: {sentence(warning, of.duration)}" for warning in warnings]


def _kept(copies: Mapping[Path, Path]) -> list[str]:
    return [f"Kept the earlier {old.name} as {copy.name}" for old, copy in copies.items()]


def _remark(transcript: Transcript) -> str:
    if not transcript.turns:
        return " (no speech detected)"
    count = len(transcript.speakers)
    return f" ({count} speaker{'s' * (count > 1)})" if count else ""
