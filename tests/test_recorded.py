"""The day of the meeting."""

import time
from datetime import date, datetime

import av
import numpy as np
import pytest
from helpers import not_on_windows

from transcriber.recorded import recorded_at

pytestmark = not_on_windows("cannot change a process's time zone")


@pytest.fixture(autouse=True)
def three_hours_east(monkeypatch):
    monkeypatch.setenv("TZ", "MSK-3")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


def write(path, created):
    with av.open(str(path), "w") as container:
        container.metadata.update({"creation_time": created} if created else {})
        stream = container.add_stream("aac", rate=16_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 16_000), np.float32), "flt", "mono")
        frame.sample_rate, frame.pts = 16_000, 0
        container.mux(stream.encode(frame) + stream.encode(None))
    return path


@pytest.mark.parametrize(
    ("name", "created", "recorded"),
    [
        ("call", "2024-03-05T22:30:10Z", datetime(2024, 3, 6, 1, 30)),
        ("call", "1970-01-01T00:00:05Z", None),
        ("call", "2999-01-01T00:00:00Z", None),
        ("standup 2024-03-05", "2024-03-05T07:00:00Z", datetime(2024, 3, 5, 10, 0)),
        ("standup 2024-03-05", "2025-01-01T07:00:00Z", date(2024, 3, 5)),
        ("2024-03-05 14-30-22", "", datetime(2024, 3, 5, 14, 30)),
        ("Weekly-20240305_143022-Meeting Recording", "", datetime(2024, 3, 5, 14, 30)),
        ("GMT20240305-223000_Recording", "", datetime(2024, 3, 6, 1, 30)),
        ("PTT-20240305-WA0012", "", date(2024, 3, 5)),
        ("Recording 2024-03-05 at 2.30.22 PM", "", date(2024, 3, 5)),
        ("Recording 2024-03-05 02.30.22 PM", "", date(2024, 3, 5)),
        ("Планёрка 25.03.2024", "", date(2024, 3, 25)),
        ("call 3-25-2024", "", date(2024, 3, 25)),
        ("call 05.03.2024", "", None),
        ("call 2024-13-05", "", None),
        ("+79120240305", "", None),
        ("audio1202403051", "", None),
    ],
)
def test_the_name_or_else_the_container_says_when(tmp_path, name, created, recorded):
    assert recorded_at(write(tmp_path / f"{name}.m4a", created)) == recorded


def test_the_header_and_the_exports_have_it(folder):
    folder.record("2024-03-05.wav")
    folder.transcribe("--formats=txt,json")
    assert "\n\n- **Recorded**: 2024-03-05\n- **Date**" in folder.read("2024-03-05")
    folder.edit("2024-03-05", "**: 2024-03-05\n", "**: 2024-03-06 10:00\n")
    folder.transcribe("--clean")
    assert "\n\nRecorded: 2024-03-06 10:00\nDuration" in folder.read("2024-03-05", "txt")
    assert '"recorded": "2024-03-06T10:00:00"' in folder.read("2024-03-05", "json")
