import pytest
from helpers import say

from transcriber.merge.speakers import speaker_turns
from transcriber.transcript import Diarization, Interval


@pytest.mark.parametrize(
    ("names", "speaker", "kinds"), [({}, None, ["one_voice"]), ({0: "Anna"}, "Anna", [])]
)
def test_a_single_voice_is_labelled_only_if_it_has_a_name(names, speaker, kinds):
    spans = [Interval(0, 3, 0)]
    (turn,), warnings = speaker_turns([say("just me")], [Diarization(spans, spans, names)], 3, None)
    assert (turn.speaker, [warning.kind for warning in warnings]) == (speaker, kinds)


@pytest.mark.parametrize(
    ("brief", "asked", "count"),
    [("Um um um", None, 2), ("Ha ha!", None, 2), ("I quite agree.", None, 3), ("Um", 3, 3)],
)
def test_a_brief_cluster_is_a_speaker_only_if_it_says_a_sentence(brief, asked, count):
    words = say("This is the first.", 7) + say(brief, 10) + say("That is the second.", 13)
    spans = [Interval(0, 10, 0), Interval(10, 13, 1), Interval(13, 30, 2)]
    turns, _ = speaker_turns([words], [Diarization(spans, spans, {}, True)], 30, asked)
    assert [word for turn in turns for word in turn.words] == words
    assert {turn.speaker for turn in turns} == {f"Speaker {n + 1}" for n in range(count)}


def test_a_channels_only_voice_is_kept_however_little_it_says():
    long, short = [Interval(0, 30, 0), Interval(30, 32, 1)], [Interval(5, 6, 0)]
    found = [Diarization(spans, spans, {}, True) for spans in (long, short)]
    turns, _ = speaker_turns([say("Is it so?") + say("Um", 30), say("Yes.", 5)], found, 32, None)
    assert [turn.speaker for turn in turns] == ["Speaker 1", "Speaker 2", "Speaker ?"]
