import pytest
from helpers import say

from transcriber.merge.speakers import speaker_turns
from transcriber.transcript import Diarization, Interval


@pytest.mark.parametrize(
    ("names", "speaker", "kinds"), [({}, None, ["no_speakers"]), ({0: "Anna"}, "Anna", [])]
)
def test_a_single_voice_is_labelled_only_if_it_has_a_name(names, speaker, kinds):
    spans = [Interval(0, 3, 0)]
    (turn,), warnings = speaker_turns([say("just me")], [Diarization(spans, spans, names)], 3, None)
    assert (turn.speaker, [warning.kind for warning in warnings]) == (speaker, kinds)
