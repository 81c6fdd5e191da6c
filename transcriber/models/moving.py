"""Move a finished file or folder into place."""

import sys
import time
from contextlib import suppress
from pathlib import Path

# Seconds between tries. Windows refuses to move what is open, and its virus scanner and search
# index open each new file for a moment.
_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2) if sys.platform == "win32" else ()


def move(source: Path, target: Path) -> None:
    """`Path.replace`, which waits for another program to close either of the two."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)
