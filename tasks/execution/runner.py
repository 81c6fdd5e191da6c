"""What any worker does with recordings: lock their transcripts, run the pipeline, write files."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from transcriber.errors import RecordingError, describe
from transcriber.files.fingerprint import Fingerprint
from transcriber.files.header import read_header, with_checksums
from transcriber.files.locks import TranscriptLock, lock_path
from transcriber.files.naming import Target
from transcriber.files.scan import stamp
from transcriber.files.writing import check_writable, derived_formats, write_files
from transcriber.pipeline import Pipeline, Result
from transcriber.render import to_text
from transcriber.render.text import sentence
from transcriber.settings import Settings
from transcriber.transcript import Transcript
from transcriber_tasks.outcome import Outcome

_CHANGED = "it changed while it was being processed, and will be retried"


class RecordingRunner:
    """Holds the loaded models, and turns recordings into transcript files."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._pipeline = Pipeline(settings)
        self.notes = self._pipeline.recognizer.notes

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
            refusals = {target: self._prepare(target, locks[target]) for target in targets}
            sources = [target.source for target in targets if not refusals[target]]
            results = self._pipeline.run(sources, after_read)
            for target in targets:
                if not (outcome := refusals[target]):
                    result = next(results)
                    if stamp(target.source) != stamps[target.source]:
                        outcome = Outcome("postponed", _CHANGED)
                    else:
                        outcome = self._finish(target, result, fingerprints.get(target.source))
                locks[target].release()
                yield outcome

    def _prepare(self, target: Target, lock: TranscriptLock) -> Outcome | None:
        """Take the lock and check the destination. None if the recording may go ahead."""
        try:
            if not lock.acquire():
                return Outcome("skipped", "another run is working on it", retry=True)
            if _was_written_meanwhile(target):
                return Outcome("skipped", "another run has just done it")
            for kind in self.settings.formats:
                check_writable(target.output(kind))
        except RecordingError as error:
            return Outcome("failed", str(error))
        return None

    def _finish(self, target: Target, result: Result, fingerprint: Fingerprint | None) -> Outcome:
        started = time.perf_counter()
        try:
            transcript = result.get()
            kinds = {*self.settings.formats, *derived_formats(target)}
            texts = {kind: to_text(transcript, kind, target.markdown.parent) for kind in kinds}
            assert fingerprint
            texts["md"] = with_checksums(texts["md"], fingerprint)
            if _was_written_meanwhile(target):
                return Outcome("skipped", "its transcript was edited in the meantime, and is kept")
            copies = write_files(target, {kind: text.encode() for kind, text in texts.items()})
        except Exception as error:  # one recording's failure must not end the batch
            return Outcome("failed", describe(error))
        result.seconds["render"] = time.perf_counter() - started
        details = [f"Kept the earlier {old.name} as {copy.name}" for old, copy in copies.items()]
        details += [f"Warning: {sentence(w, transcript.duration)}" for w in transcript.warnings]
        return Outcome(
            "degraded" if transcript.degraded else "done",
            f"wrote {target.markdown.name}{_remark(transcript)}",
            details + (_statistics(result) if self.settings.verbose else []),
        )


def _was_written_meanwhile(target: Target) -> bool:
    """Whether the Markdown is not the one that was there when the run was planned."""
    return read_header(target.markdown) not in (None, target.existing)


def _remark(transcript: Transcript) -> str:
    if not transcript.turns:
        return " (no speech detected)"
    count = len(transcript.speakers)
    return f" ({count} speaker{'s' * (count > 1)})" if count else ""


def _statistics(result: Result) -> list[str]:
    lines = [", ".join(f"{step} {seconds:.2f} s" for step, seconds in result.seconds.items())]
    if found := result.diarizations:
        clusters = sum(len({interval.cluster for interval in one.intervals}) for one in found)
        lines.append(f"{clusters} clusters, {sum(len(one.intervals) for one in found)} intervals")
    return lines
