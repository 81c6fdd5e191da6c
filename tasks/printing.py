"""`--stdout`: print transcripts, and write no file. Messages go to standard error."""

import sys
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

from transcriber import progress
from transcriber.clean import clean_copy
from transcriber.errors import ModelError, OptionError, describe
from transcriber.files.planning import plan
from transcriber.files.temporary import on_disk
from transcriber.render import to_bytes
from transcriber.render.text import sentence
from transcriber.saved import TranscriptFiles
from transcriber.saved.record import Times
from transcriber.settings import TIMED_FORMATS
from transcriber.transcript import RATE, Transcript
from transcriber_tasks import pipes
from transcriber_tasks.invocation import DEGRADED, FAILED
from transcriber_tasks.outcome import ESTIMATED
from transcriber_tasks.report import Console, display_path
from transcriber_tasks.request import Request

if TYPE_CHECKING:
    from transcriber.pipeline import Pipeline


def print_transcripts(request: Request, kind: str, reads_stdin: bool) -> int:
    """Recognise each recording, finished or not, read each transcript, and return the status."""
    given = {path.resolve() for path in request.paths if path.suffix.lower() == ".md"}
    output, status = sys.stdout, 0
    with redirect_stdout(sys.stderr), ExitStack() as stack:
        console = Console(quiet=request.settings.quiet)
        stack.enter_context(progress.reported_to(partial(console.progress, "")))
        targets = plan(request.paths, replace(request.settings, output_dir=None))
        saved = {t.source: t for t in targets if t.markdown.resolve() in given and t.existing}
        files = [(target.source, target.source) for target in targets if not target.is_leftover]
        if reads_stdin:
            files.insert(0, stack.enter_context(on_disk(sys.stdin.buffer, RATE)))

        @cache
        def pipeline() -> Pipeline:
            from transcriber.pipeline import Pipeline

            loaded = Pipeline(request.settings)
            for note in loaded.notes:
                console.say(note)
            return loaded

        for path, name in files:
            try:
                if path in saved:
                    transcript = _read(saved[path].files(), kind, pipeline)
                else:
                    (result,) = pipeline().run([path])
                    transcript = replace(result.get(), source=name)
            except (ModelError, OptionError) as error:
                console.error(f"Error: {error}")
                return FAILED
            except Exception as error:  # one recording's failure must not end the batch
                console.error(f"failed: {display_path(name)}: {describe(error)}")
                status = FAILED
                continue
            if kind in TIMED_FORMATS and not transcript.has_word_times:
                console.say(ESTIMATED)
            for warning in transcript.warnings:
                write = console.error if warning.degraded else console.say
                write(f"Warning: {display_path(name)}: {sentence(warning, transcript.duration)}")
            status = max(status, DEGRADED if transcript.degraded else 0)
            transcript = clean_copy(transcript) if request.settings.clean else transcript
            if not pipes.write(output, to_bytes(transcript, kind)):
                break
    return status


def _read(files: TranscriptFiles, kind: str, pipeline: Callable[[], Pipeline]) -> Transcript:
    if kind in TIMED_FORMATS and files.recording and not files.times:
        times = Times.of(pipeline().word_times(files.recording))
        return files.read(times).transcript
    return files.transcript
