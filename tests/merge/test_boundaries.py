import pytest
from helpers import say
from hypothesis import given
from hypothesis import strategies as st

from transcriber.merge.boundaries import move_changes
from transcriber.merge.speakers import plain_turns, speaker_turns
from transcriber.transcript import Diarization, Interval


@pytest.mark.parametrize(
    ("text", "before", "after"),
    [
        ("we can think about. So what next", "0001111", "0000111"),
        ("that is all. So what comes next", "0000111", "0001111"),
        ("I asked Mr. Lee. And what then", "0001111", "0000111"),
        ("I think that we should go now", "0001000", "0000000"),
        ("I think that Yes. we should go", "0001000", "0001000"),
        ("one two three four five six seven. Go on", "001111111", "001111111"),
    ],
)
def test_changes_move_to_a_near_sentence_end(text, before, after):
    assert move_changes(say(text, pace=0.3), [*map(int, before)]) == [*map(int, after)]


def test_a_change_moves_to_a_pause():
    words = say("one two three", pace=0.3) + say("four five", 1.6, 0.3)
    assert move_changes(words, [0, 0, 1, 1, 1]) == [0, 0, 0, 1, 1]


@given(st.lists(st.tuples(st.sampled_from(["a", "b,", "C."]), st.sampled_from([0, 1, 2, None]))))
def test_a_word_only_takes_a_speaker_from_within_a_second(pairs):
    clusters = [cluster for _, cluster in pairs]
    moved = move_changes(say(" ".join(text for text, _ in pairs)), clusters)
    for index, (old, new) in enumerate(zip(clusters, moved, strict=True)):
        assert old is None or new in {*clusters[max(0, index - 2) : index + 3]} - {None}


@pytest.mark.parametrize(("movable", "first"), [(True, "think about."), (False, "think")])
def test_changes_move_only_if_the_diarizer_allows_it(movable, first):
    spans = [Interval(-9, 0.5, 0), Interval(0.5, 9, 1)]
    found = Diarization(spans, spans, movable_changes=movable)
    assert speaker_turns([say("think about. So what")], [found], 9, None)[0][0].text == first


def test_a_long_turn_breaks_at_its_last_sentence_end():
    words = say("A " * 99 + "end. Then Mr. " + "B " * 30)
    assert [len(turn.words) for turn in plain_turns([words])] == [100, 32]


@pytest.mark.parametrize(
    ("text", "timeline", "sound", "expected"),
    [
        ("that is all. Well, let me ask", "0000111", "0001111", "0001111"),
        ("is that so? Yes. Then we go on", "00000000", "00010000", "00010000"),
        ("I think that we should go now", "0000000", "0001000", "0000000"),
    ],
)
def test_a_word_goes_to_the_voice_that_it_sounds_like(text, timeline, sound, expected):
    likenesses = [{0: 0.1, 1: 0.1} | {int(voice): 0.75} for voice in sound]
    moved = move_changes(say(text, pace=0.3), [*map(int, timeline)], likenesses)
    assert moved == [*map(int, expected)]


def test_an_unknown_word_joins_a_voice_only_if_one_is_near():
    words = say("we go on. And then we stop.") + say("Hello?", 30)
    assert move_changes(words, [0, 0, None, None, 1, 1, 1, None]) == [0, 0, 0, 1, 1, 1, 1, None]
