"""When a recording was made, as its name or its container says."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path

from transcriber.audio.container import open_container
from transcriber.errors import RecordingError
from transcriber.files.scan import files_of

_EARLIEST_YEAR = 1990  # a device without a clock writes 1904, 1970 or 1980
_TAGS = ("com.apple.quicktime.creationdate", "creation_time")  # the first survives an export
_YEAR_FIRST = re.compile(
    r"(?P<utc>GMT)?(?<!\d)(?P<year>\d{4})(?P<mark>[-_.]?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d)"
    r"(?:[-_ T]?(?P<hour>[01]\d|2[0-3])(?P<colon>[-_.:]?)(?P<minute>[0-5]\d)(?P=colon)[0-5]\d)?"
    r"(?!\d)(?! [AP]M)"
)
_YEAR_LAST = re.compile(r"(?<![\d.])(\d\d?)([-_.])(\d\d?)\2(\d{4})(?!\d)")


def recorded_at(recording: Path) -> date | None:
    """A datetime, in local time, if the hour is known too.

    The name comes first, as converting or downloading a file can give its container a new time.
    """
    named, stated = _in_name(recording.name), _in_container(recording)
    return stated if not named or (stated and stated.date() == named) else named


def _in_name(name: str) -> date | None:
    for found in _YEAR_FIRST.finditer(name):
        text = "-".join(found.group("year", "month", "day"))
        if found["hour"]:
            text += f"T{found['hour']}:{found['minute']}{'Z' if found['utc'] else ''}"
        if made := _parse(text):
            return made if found["hour"] else made.date()
    for first, _, second, year in _YEAR_LAST.findall(name):
        readings = {
            _parse(f"{year}-{a:0>2}-{b:0>2}") for a, b in [(first, second), (second, first)]
        }
        is_ambiguous = int(first) != int(second) and max(int(first), int(second)) <= 12
        if not is_ambiguous and (made := next(filter(None, readings), None)):
            return made.date()
    return None


def _in_container(recording: Path) -> datetime | None:
    for path in files_of(recording)[:1]:
        with suppress(RecordingError), open_container(path) as container:
            tags = {key.lower(): value for key, value in container.media.metadata.items()}
            # A recorder's WAV has the day and the time apart.
            texts = [*map(tags.get, _TAGS), f"{tags.get('date')}T{tags.get('creation_time')}"]
            return next(filter(None, map(_parse, filter(None, texts))), None)
    return None


def _parse(text: str) -> datetime | None:
    with suppress(ValueError):
        made = datetime.fromisoformat(text)
        if _EARLIEST_YEAR <= made.year <= datetime.now().year + 1:
            made = made.astimezone().replace(tzinfo=None, second=0, microsecond=0)
            return made if made < datetime.now() + timedelta(days=1) else None
    return None
