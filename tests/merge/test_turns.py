import numpy as np
import pytest
from helpers import say
from hypothesis import given
from hypothesis import strategies as st

from transcriber.diarization import Diarization
from transcriber.merge.speakers import plain_turns, speaker_turns
from transcriber.merge.turns import attribute
from transcriber.transcript import Interval, Word


def merged(words, spans, duration=100, names=()):
    intervals = [Interval(*span) for span in spans]
    return speaker_turns([words], [Diarization(intervals, intervals, dict(names))], duration, None)


def shown(turns):
    return [(turn.speaker, turn.text) for turn in turns]


@pytest.mark.parametrize(
    ("spans", "cluster"),
    [
        ([(0, 1.6, 7), (1.6, 3, 8)], 7),
        ([(1, 1.3, 7), (1.3, 1.7, 8), (1.7, 2, 7)], 7),  # overlaps are summed
        ([(0, 1, 7), (2, 3, 7)], None),  # a gap is not bridged
        ([(0, 3, 7), (0, 3, 8)], None),
        ([(1.1, 1.4, 7), (1.6, 1.9, 8)], None),  # a tie that floats do not see as one
    ],
)
def test_the_strictly_largest_overlap_wins(spans, cluster):
    assert attribute([Word(" a", 1, 2)], [Interval(*span) for span in spans]) == [cluster]


def test_numbers_follow_the_words_and_punctuation_stays():
    words = say("Ready? Yes, sure. Hm.", start=10)
    turns, warnings = merged(words, [(0, 9, 1), (9, 10.5, 5), (10.5, 11.5, 2)], names={2: "Anna"})
    assert shown(turns) == [("Speaker 1", "Ready?"), ("Anna", "Yes, sure."), ("Speaker ?", "Hm.")]
    assert "1 word has no known speaker" in warnings[-1].text


@pytest.mark.parametrize(
    ("seconds", "duration", "small"), [(4.9, 100, 1), (5, 100, 0), (19, 1000, 1)]
)
def test_a_small_cluster_only_adds_a_warning(seconds, duration, small):
    turns, warnings = merged(say("a b", 49.5), [(0, 50, 0), (50, 50 + seconds, 1)], duration)
    assert (len(turns), len(warnings)) == (2, small)


@pytest.mark.parametrize(("pause", "count"), [(1.99, 1), (2, 2)])
def test_a_pause_of_two_seconds_starts_a_turn(pause, count):
    assert len(plain_turns([[Word(" a", 0, 0.3), Word(" b", 0.3 + pause, 3)]])) == count


def test_a_turn_ends_before_it_would_pass_a_minute():
    assert [len(turn.words) for turn in plain_turns([say("a " * 121)])] == [120, 1]


@given(
    st.lists(st.tuples(st.floats(0, 3), st.floats(0.01, 2)), min_size=1, max_size=80),
    st.lists(st.tuples(st.floats(0, 99), st.floats(0.1, 20), st.integers(0, 3)), max_size=12),
)
def test_merging_keeps_every_word_whatever_the_order_of_intervals(lengths, spans):
    times = np.cumsum(lengths).reshape(-1, 2).tolist()
    words = [Word(f" w{index}", *pair) for index, pair in enumerate(times)]
    spans = [(start, start + length, cluster) for start, length, cluster in spans]
    turns = merged(words, spans)[0]
    assert [word for turn in turns for word in turn.words] == words
    assert all(turn.end - turn.start <= 60.001 for turn in turns)
    assert turns == merged(words, spans[::-1])[0]


def test_channels_that_talk_at_once_keep_their_phrases():
    turns = plain_turns([say("one two three four"), say("no wait", 0.7)])
    assert [turn.text for turn in turns] == ["one two three four", "no wait"]
