"""Recognise a file that we wrote and that nobody has changed, in a format that has no comments.

A checksum of the content is the last digits of its modification time. Saving the file destroys
that mark. So does a copy, or a disk with coarse times, and the file is then kept as someone's own.
"""

import os
import zlib
from pathlib import Path

_TICK = 100  # nanoseconds: the finest time that NTFS keeps
_PERIOD = 10_000_000  # nanoseconds: the most that a mark adds to a time


def mark(path: Path, earliest: int) -> None:
    """Give the file the first modification time, from `earliest` on, that carries its mark."""
    time = earliest + (_mark_of(path) - earliest) % _PERIOD
    os.utime(path, ns=(time, time))


def is_marked(path: Path) -> bool:
    try:
        return path.stat().st_mtime_ns % _PERIOD == _mark_of(path)
    except OSError:
        return False


def _mark_of(path: Path) -> int:
    """Never 0, which every coarse time ends in."""
    return (zlib.crc32(path.read_bytes()) % (_PERIOD // _TICK - 1) + 1) * _TICK
