"""What any worker does with recordings: run the pipeline, have the files saved, and report."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from transcriber.errors import ChangedError, RecordingError, describe
from transcriber.files.fingerprint import Fingerprint
from transcriber.files.naming import Target
from transcriber.files.scan import stamp
from transcriber.merge.notices import as_one_voice
from transcriber.saved.locks import TranscriptLock
from transcriber.settings import Settings
from transcriber.transcript import Transcript
from transcriber_tasks.outcome import Outcome, revised, statistics, transcribed

if TYPE_CHECKING:
    from transcriber.pipeline import Pipeline, Result

_CHANGED = "it changed while it was being processed, and will be retried"


class RecordingRunner:
    """Holds the loaded models, and turns recordings into transcript files."""

    def __init__(
        self, settings: Settings, recognizer: bool = True, upcoming: Sequence[Target] = ()
    ) -> None:
        from transcriber.pipeline import Pipeline

        self.settings = settings
        self._pipeline = Pipeline(settings, recognizer, _to_recognize(upcoming))
        self.notes = self._pipeline.notes

    def run(self, targets: Sequence[Target], upcoming: Sequence[Target] = ()) -> Iterator[Outcome]:
        """The outcome of each recording, in order. They are recognised together.

        `upcoming` are those of the next call, which are read meanwhile.
        """
        stamps = {target.source: stamp(target.source) for target in targets}
        fingerprints: dict[Path, Fingerprint] = {}

        def after_read(source: Path) -> None:
            fingerprints[source] = Fingerprint.of(source)
            if stamp(source) != stamps[source]:
                raise RecordingError(_CHANGED)

        with ExitStack() as stack:
            locks = {t: stack.enter_context(t.files().lock()) for t in targets}
            refusals = {t: _attempt(partial(_prepare, t, locks[t], self.settings)) for t in targets}
            sources = _to_recognize([target for target in targets if not refusals[target]])
            results = self._pipeline.run(sources, after_read, _to_recognize(upcoming))
            for target in targets:
                outcome = refusals[target]
                if target.work != "transcribe":
                    outcome = outcome or _revise(target, self.settings, self._pipeline)
                elif not outcome:
                    result = next(results)
                    if stamp(target.source) != stamps[target.source]:
                        outcome = Outcome("postponed", _CHANGED)
                    else:
                        outcome = _attempt(partial(self._finish, target, result, fingerprints))
                locks[target].release()
                yield outcome

    def word_times(self, source: Path) -> Transcript:
        return self._pipeline.word_times(source)

    def _finish(self, target: Target, result: Result, known: Mapping[Path, Fingerprint]) -> Outcome:
        started = time.perf_counter()
        new = replace(result.get(), has_word_times=self._pipeline.recognizer.has_word_times)
        if any(found.intervals for found in result.diarizations):
            new = replace(new, warnings=as_one_voice(new.warnings))
        files = target.files()
        files.needs_record, files.clean = target.keeps_times, self.settings.clean
        copies = files.replace(new, known[target.source], self.settings.formats, target.is_finished)
        result.seconds["render"] = time.perf_counter() - started
        return transcribed(target, new, copies, statistics(result) if self.settings.verbose else [])


def _to_recognize(targets: Sequence[Target]) -> list[Path]:
    return [target.source for target in targets if target.work == "transcribe"]


def revise_without_models(target: Target, settings: Settings) -> Outcome:
    """For work that is quicker than starting a worker."""
    with target.files().lock() as lock:
        return _attempt(lambda: _prepare(target, lock, settings)) or _revise(target, settings, None)


def _prepare(target: Target, lock: TranscriptLock, settings: Settings) -> Outcome | None:
    """Take the lock and check the destination. None if the recording may go ahead."""
    if not lock.acquire():
        return Outcome("skipped", "another run is working on it", retry=True)
    files, is_new = target.files(), target.work == "transcribe"
    files.check([*settings.formats, *files.exports] if is_new else target.revision(settings).kinds)
    return None


def _revise(target: Target, settings: Settings, pipeline: Pipeline | None) -> Outcome:
    return _attempt(lambda: revised(target, target.revision(settings).run(pipeline)))


def _attempt[Value](work: Callable[[], Value]) -> Value | Outcome:
    try:
        return work()
    except ChangedError as error:
        return Outcome("skipped", str(error))
    except Exception as error:  # one recording's failure must not end the batch
        return Outcome("failed", describe(error))
