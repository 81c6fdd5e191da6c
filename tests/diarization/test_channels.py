"""Speakers across channels."""

from types import SimpleNamespace

import pytest
from helpers import say

from transcriber.diarization.channels import diarize_channels, named_after, one_voice
from transcriber.transcript import Diarization, Interval


def analyse(voices, count, *_):
    """A channel is the number of voices that the diarizer finds in it by itself."""
    intervals = [Interval(0, 1, cluster) for cluster in range(count or voices)]
    return Diarization(intervals, intervals)


@pytest.mark.parametrize(
    ("found", "asked", "expected"),
    [
        ([1, 3], None, [1, 3]),
        ([2, 3], 2, [1, 1]),
        ([1, 3], 3, [1, 2]),
        ([1, 2], 4, [1, 3]),
        ([3, 3], 3, [1, 2]),
        ([1, 2], range(2, 5), [1, 2]),
        ([1, 5], range(2, 5), [1, 3]),
        ([0, 1], 2, [0, 2]),
    ],
)
def test_the_count_is_that_of_all_channels(found, asked, expected):
    diarizer, audio = (
        SimpleNamespace(analyse=analyse),
        SimpleNamespace(cues=[None] * len(found), channels=found),
    )
    results = diarize_channels(diarizer, audio, [*map(bool, found)], asked, audio.cues)
    assert [len(result.intervals) for result in results] == expected


@pytest.mark.parametrize(
    ("title", "names"),
    [
        ("Anna Lee", {0: "Anna Lee"}),
        ("", {}),
        ("Track 2", {}),
        ("Audio track #1", {}),
        ("Stereo", {}),
    ],
)
def test_a_tracks_title_names_its_only_voice(title, names):
    assert named_after(one_voice(say("hello")), title).names == names
    assert named_after(analyse(2, None), title).names == {}
