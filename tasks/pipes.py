"""Output whose reader may leave early, as `head` does."""

import errno
import os
from typing import TextIO


def write(stream: TextIO, content: str | bytes) -> bool:
    """False if the reader has gone. Later output is then discarded, so the work can go on."""
    try:
        stream.write(content) if isinstance(content, str) else stream.buffer.write(content)
        stream.flush()
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the latter on Windows
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return False
    return True
