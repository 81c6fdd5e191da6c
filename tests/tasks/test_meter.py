import pytest

from transcriber.progress import Download
from transcriber_tasks import meter


@pytest.fixture
def figures(monkeypatch):
    """What one meter shows after reports, each of a time and a fraction."""

    def run(stage, *reports):
        one = meter.Meter()
        for now, fraction in reports:
            monkeypatch.setattr(meter.time, "monotonic", lambda now=now: now)
            shown = one.figures(stage, fraction)
        return shown

    return run


def test_the_time_left_is_shown_once_there_is_a_rate(figures):
    assert figures("recognising", (0, 0), (1, 0.01)) == "1%"
    assert figures("recognising", (0, 0), (10, 0.1)) == "10%, 1:30 left"
    assert figures("merging", (0, 0), (10, 1)) == "100%"


def test_the_rate_is_that_of_the_recent_progress(figures):
    assert figures("recognising", (0, 0), (60, 0), (70, 0.5)) == "50%, 0:10 left"
    assert figures("recognising", (0, 0), (1, 0.4), (41, 0.5)) == "50%, 3:20 left"


def test_a_download_that_goes_on_shows_its_size_and_the_speed_of_this_run(figures):
    stage = Download("downloading a model", 2_000_000_000)
    assert figures(stage, (0, 0.5), (10, 0.55)) == "55% of 2,000 MB, 10.0 MB/s, 1:30 left"
