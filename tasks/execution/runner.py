"""What any worker does with recordings: lock their transcripts, run the pipeline, write files."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from transcriber.errors import RecordingError, describe
from transcriber.files.fingerprint import Fingerprint
from transcriber.files.formats import derived_formats, stale_formats
from transcriber.files.header import read_header, with_checksums
from transcriber.files.locks import TranscriptLock, lock_path
from transcriber.files.naming import Target
from transcriber.files.scan import stamp
from transcriber.files.writing import check_writable, write_files
from transcriber.render import to_bytes, to_text
from transcriber.render.markdown import SavedTranscript
from transcriber.render.text import sentence
from transcriber.revision import Revision
from transcriber.settings import Settings
from transcriber.transcript import Notice, Transcript
from transcriber_tasks.outcome import Outcome, State

if TYPE_CHECKING:
    from transcriber.pipeline import Pipeline, Result

_CHANGED = "it changed while it was being processed, and will be retried"
_EDITED = Outcome("skipped", "its transcript was edited in the meantime, and is kept")


class RecordingRunner:
    """Holds the loaded models, and turns recordings into transcript files."""

    def __init__(self, settings: Settings, recognizer: bool = True) -> None:
        from transcriber.pipeline import Pipeline

        self.settings = settings
        self._pipeline = Pipeline(settings, recognizer)
        self.notes = self._pipeline.notes

    def run(self, targets: Sequence[Target]) -> Iterator[Outcome]:
        """The outcome of each recording, in order. They are recognised together."""
        stamps = {target.source: stamp(target.source) for target in targets}

        fingerprints: dict[Path, Fingerprint] = {}

        def after_read(source: Path) -> None:
            fingerprints[source] = Fingerprint.of(source)
            if stamp(source) != stamps[source]:
                raise RecordingError(_CHANGED)

        with ExitStack() as stack:
            locks = {t: stack.enter_context(TranscriptLock(lock_path(t.markdown))) for t in targets}
            refusals = {
                target: _prepare(target, locks[target], self.settings) for target in targets
            }
            sources = [t.source for t in targets if t.work == "transcribe" and not refusals[t]]
            results = self._pipeline.run(sources, after_read)
            for target in targets:
                outcome = refusals[target]
                if target.work != "transcribe":
                    outcome = outcome or _revise(target, self.settings, self._pipeline)
                elif not outcome:
                    result = next(results)
                    if stamp(target.source) != stamps[target.source]:
                        outcome = Outcome("postponed", _CHANGED)
                    else:
                        outcome = self._finish(target, result, fingerprints)
                locks[target].release()
                yield outcome

    def _finish(
        self, target: Target, result: "Result", fingerprints: Mapping[Path, Fingerprint]
    ) -> Outcome:
        started, folder = time.perf_counter(), target.markdown.parent
        try:
            transcript = result.get()
            markdown = with_checksums(
                to_text(transcript, "md", folder), fingerprints[target.source]
            )
            kinds = {*self.settings.formats, *derived_formats(target)} - {"md"}
            saved = SavedTranscript(
                **vars(transcript), markdown=markdown
            )  # the page saves this text
            contents = {kind: to_bytes(saved, kind, folder) for kind in kinds}
            if _was_written_meanwhile(target):
                return _EDITED
            copies = write_files(target, contents | {"md": markdown.encode()})
        except Exception as error:  # one recording's failure must not end the batch
            return Outcome("failed", describe(error))
        result.seconds["render"] = time.perf_counter() - started
        message = f"wrote {target.markdown.name}{_remark(transcript)}"
        statistics = _statistics(result) if self.settings.verbose else []
        return _written(message, copies, transcript.warnings, transcript.duration, statistics)


def revise_without_models(target: Target, settings: Settings) -> Outcome:
    """For work that is quicker than starting a worker."""
    with TranscriptLock(lock_path(target.markdown)) as lock:
        return _prepare(target, lock, settings) or _revise(target, settings, None)


def _prepare(target: Target, lock: TranscriptLock, settings: Settings) -> Outcome | None:
    """Take the lock and check the destination. None if the recording may go ahead."""
    try:
        if not lock.acquire():
            return Outcome("skipped", "another run is working on it", retry=True)
        if _was_written_meanwhile(target):
            return Outcome("skipped", "another run has just done it")
        is_export = target.work != "transcribe" and not settings.update
        for kind in stale_formats(target, settings.formats) if is_export else settings.formats:
            check_writable(target.output(kind))
    except RecordingError as error:
        return Outcome("failed", str(error))
    return None


def _revise(target: Target, settings: Settings, pipeline: "Pipeline | None") -> Outcome:
    try:
        contents, transcript, warnings = Revision(target, settings).run(pipeline)
        if not contents:
            return Outcome("skipped", "there was nothing to change", _details({}, warnings, 0))
        if _was_written_meanwhile(target):
            return _EDITED
        copies = write_files(target, contents)
    except Exception as error:  # one recording's failure must not end the batch
        return Outcome("failed", describe(error))
    if "md" in contents:
        message = f"updated {target.markdown.name}{_remark(transcript)}"
    else:
        message = "wrote " + ", ".join(target.output(kind).name for kind in contents)
    return _written(message, copies, warnings, transcript.duration, [])


def _written(
    message: str,
    copies: Mapping[Path, Path],
    warnings: list[Notice],
    duration: float,
    more: list[str],
) -> Outcome:
    state: State = "degraded" if any(warning.degraded for warning in warnings) else "done"
    return Outcome(state, message, _details(copies, warnings, duration) + more)


def _details(copies: Mapping[Path, Path], warnings: list[Notice], duration: float) -> list[str]:
    kept = [f"Kept the earlier {old.name} as {copy.name}" for old, copy in copies.items()]
    return kept + [f"Warning: {sentence(warning, duration)}" for warning in warnings]


def _was_written_meanwhile(target: Target) -> bool:
    """Whether the Markdown is not the one that was there when the run was planned."""
    return read_header(target.markdown) not in (None, target.existing)


def _remark(transcript: Transcript) -> str:
    if not transcript.turns:
        return " (no speech detected)"
    count = len(transcript.speakers)
    return f" ({count} speaker{'s' * (count > 1)})" if count else ""


def _statistics(result: "Result") -> list[str]:
    lines = [", ".join(f"{step} {seconds:.2f} s" for step, seconds in result.seconds.items())]
    if found := result.diarizations:
        clusters = sum(len({interval.cluster for interval in one.intervals}) for one in found)
        lines.append(f"{clusters} clusters, {sum(len(one.intervals) for one in found)} intervals")
    return lines
