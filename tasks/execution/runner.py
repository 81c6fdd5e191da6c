"""What any worker does with recordings: run the pipeline, have the files saved, and report."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from transcriber.errors import BusyError, ChangedError, RecordingError, describe
from transcriber.files.fingerprint import Fingerprint
from transcriber.files.planning import Target
from transcriber.files.scan import stamp
from transcriber.settings import Settings
from transcriber.transcript import Transcript
from transcriber_tasks.outcome import Outcome, revised, statistics, transcribed

if TYPE_CHECKING:
    from transcriber.pipeline import Pipeline, Result


class _StillChanging(RecordingError):
    """A recording is still being made or copied."""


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
        stamps = {source: stamp(source) for source in _to_recognize(targets)}

        def check(source: Path) -> None:
            if stamp(source) != stamps[source]:
                raise _StillChanging("it changed while it was being processed, and will be retried")

        with ExitStack() as stack:
            locks = {t: stack.enter_context(ExitStack()) for t in targets if t.source in stamps}
            refusals = {t: _attempt(partial(self._lock, t, locks[t])) for t in locks}
            sources = [target.source for target in locks if not refusals[target]]
            results = self._pipeline.run(sources, check, _to_recognize(upcoming))
            for target in targets:
                if target not in locks:
                    yield revise(target, self.settings, self._pipeline)
                    continue
                with locks[target]:
                    save = partial(self._save, target, results, check)
                    outcome = refusals[target] or _attempt(save)
                yield outcome

    def word_times(self, source: Path) -> Transcript:
        return self._pipeline.word_times(source)

    def _lock(self, target: Target, stack: ExitStack) -> None:
        files = target.files()
        stack.enter_context(files.locked())
        files.check([*self.settings.formats, *files.exports])

    def _save(
        self, target: Target, results: Iterator[Result], check: Callable[[Path], None]
    ) -> Outcome:
        result = next(results)
        try:
            new, fingerprint = result.get(), Fingerprint.of(target.source)
        finally:
            check(target.source)  # a change also explains a failure
        started, files = time.perf_counter(), target.files()
        files.needs_record, files.clean = target.keeps_times, self.settings.clean
        copies = files.replace(new, fingerprint, self.settings.formats, target.is_finished)
        result.seconds["render"] = time.perf_counter() - started
        return transcribed(target, new, copies, statistics(result) if self.settings.verbose else [])


def _to_recognize(targets: Sequence[Target]) -> list[Path]:
    return [target.source for target in targets if target.work == "transcribe"]


def revise(target: Target, settings: Settings, pipeline: Pipeline | None = None) -> Outcome:
    return _attempt(lambda: revised(target, target.revision(settings).run(pipeline)))


def _attempt[Value](work: Callable[[], Value]) -> Value | Outcome:
    try:
        return work()
    except ChangedError as error:
        return Outcome("skipped", str(error), retry=isinstance(error, BusyError))
    except _StillChanging as error:
        return Outcome("postponed", str(error))
    except Exception as error:  # one recording's failure must not end the batch
        return Outcome("failed", describe(error))
