"""Start the server on loopback, open the browser, and stop with nothing left unwritten."""

import atexit
import os
import secrets
import socket
import threading
import webbrowser
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import uvicorn

from transcriber_tasks.invocation import FAILED
from transcriber_tasks.report import Console, display_path
from transcriber_tasks.request import Request
from transcriber_tasks.review.app import create_app
from transcriber_tasks.review.guard import HOST, Guard
from transcriber_tasks.review.library import Library

_PORTS = range(20_000, 30_000)  # below those that systems hand out


def serve(
    request: Request, at_end: Callable[[Callable[[], None]], object] = atexit.register
) -> int:
    """Run until Ctrl-C. Returns the exit status.

    Ctrl-C reaches only the main thread, so in any other, `at_end` has the work finished.
    """
    console = Console()
    needed = [request.settings.tracks] if request.settings.tracks else request.paths
    if missing := [path for path in needed if not path.exists()]:
        console.error(f"Error: {display_path(missing[0])}: no such file or folder")
        return FAILED
    token, library = secrets.token_urlsafe(18), Library(request, console)
    at_end(library.close)
    with _listen(needed) as listener:
        address = f"http://{HOST}:{listener.getsockname()[1]}/{token}/"
        config = uvicorn.Config(
            Guard(create_app(library, token), token),
            log_config=None,
            log_level="error",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=1,  # a paused player keeps its request open
        )
        console.say(f"Reviewing {', '.join(map(display_path, needed))} at {address}")
        console.say("Edits are saved as you make them. Ctrl-C stops.")
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
    return 0


def _listen(paths: Sequence[Path]) -> socket.socket:
    """A folder gets the same port each time, so that a tab finds the server again after a stop."""
    name = b"\0".join(os.fsencode(path.resolve()) for path in paths)
    try:
        return socket.create_server((HOST, _PORTS[zlib.crc32(name) % len(_PORTS)]))
    except OSError:
        return socket.create_server((HOST, 0))
