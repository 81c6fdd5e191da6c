"""Times and users' text, as every format and the terminal show them."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, datetime

from transcriber.transcript import Notice, NoticeKind

CLOCK = r"(?:\d+:)?\d+:\d\d(?:[.,]\d+)?"  # what `clock` writes, and what people type
_BREAKS = re.compile("[\t-\r\x85\u2028\u2029]+")
# Control codes, overrides of reading direction, and the bytes of a name that was not valid text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """The text on one line, without control codes."""
    return unicodedata.normalize("NFC", _UNPRINTABLE.sub("\ufffd", _BREAKS.sub(" ", text)))


def clock(seconds: float, hours: bool, decimals: int = 0) -> str:
    """Fractions are cut off, not rounded: 547.96 is 09:07."""
    whole, fraction = divmod(int(seconds * 10**decimals + 1e-6), 10**decimals)
    minutes, second = divmod(whole, 60)
    lead = f"{minutes // 60:02}:{minutes % 60:02}" if hours else f"{minutes:02}"
    return f"{lead}:{second:02}" + (f".{fraction:0{decimals}}" if decimals else "")


def seconds(time: str) -> float:
    """The inverse of `clock`."""
    parts = reversed(time.replace(",", ".").split(":"))
    return sum(float(part) * 60.0**place for place, part in enumerate(parts))


def day_and_time(moment: date | None) -> str:
    if isinstance(moment, datetime):
        return f"{moment:%Y-%m-%d %H:%M}"
    return moment.isoformat() if moment else ""


def needs_hours(duration: float) -> bool:
    return duration > 3600


def sentence(notice: Notice, duration: float) -> str:
    """A warning as a full sentence, with its time range."""
    if notice.span is None:
        return notice.text + ("" if notice.text.endswith("?") else ".")
    start, end = (clock(time, needs_hours(duration)) for time in notice.span)
    return f"{notice.text} " + (f"at {start}." if start == end else f"from {start} to {end}.")


def unsentence(
    kind: NoticeKind, text: str, spans: Iterable[tuple[float, float]], duration: float
) -> Notice:
    """The inverse of `sentence`. A span that is among `spans` keeps its fractions."""
    times = [seconds(time) for time in re.findall(CLOCK, text)[-2:]]
    for span in (*spans, *((start, times[-1]) for start in times)):
        if text.endswith(ending := sentence(Notice(kind, "", span), duration)):
            return Notice(kind, text.removesuffix(ending), span)
    return Notice(kind, text.removesuffix("."))
