"""`--stdout`: print transcripts, and write no file. Messages go to standard error."""

import errno
import os
import sys
from contextlib import ExitStack, redirect_stdout
from dataclasses import replace
from functools import partial

from transcriber import progress
from transcriber.errors import TranscriberError, describe
from transcriber.files.naming import plan
from transcriber.files.temporary import on_disk
from transcriber.pipeline import Pipeline
from transcriber.render import to_bytes
from transcriber.render.text import sentence
from transcriber.transcript import RATE
from transcriber_tasks.invocation import DEGRADED, FAILED
from transcriber_tasks.report import Console, display_path
from transcriber_tasks.request import Request


def print_transcripts(request: Request, kind: str, reads_stdin: bool) -> int:
    """Recognise each recording, finished or not, and return the exit status."""
    output, status = sys.stdout.buffer, 0
    with redirect_stdout(sys.stderr), ExitStack() as stack:
        console = Console(quiet=request.settings.quiet)
        stack.enter_context(progress.reported_to(partial(console.progress, "")))
        files = [(target.source, target.source) for target in plan(request.paths, request.settings)]
        if reads_stdin:
            files.insert(0, stack.enter_context(on_disk(sys.stdin.buffer, RATE)))
        try:
            pipeline = Pipeline(request.settings)
        except TranscriberError as error:
            console.error(f"Error: {error}")
            return FAILED
        for note in pipeline.notes:
            console.say(note)
        for path, name in files:
            try:
                (result,) = pipeline.run([path])
                transcript = replace(result.get(), source=name)
            except Exception as error:  # one recording's failure must not end the batch
                console.error(f"failed: {display_path(name)}: {describe(error)}")
                status = FAILED
                continue
            for warning in transcript.warnings:
                write = console.error if warning.degraded else console.say
                write(f"Warning: {display_path(name)}: {sentence(warning, transcript.duration)}")
            status = max(status, DEGRADED * transcript.degraded)
            try:
                output.write(to_bytes(transcript, kind))
                output.flush()
            except OSError as error:
                if error.errno not in (errno.EPIPE, errno.EINVAL):  # the latter on Windows
                    raise
                # The reader has what it wanted, and Python must not flush again.
                os.dup2(os.open(os.devnull, os.O_WRONLY), output.fileno())
                break
    return status
