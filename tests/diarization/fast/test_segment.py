import numpy as np
import pytest
from synthetic_voices import FakeSegmenter, hum

from transcriber.diarization.fast.segment import FRAME_SECONDS, cut_pieces, speaker_activity


def test_a_speaker_keeps_one_number_from_window_to_window():
    samples = hum(("anna", 6), ("boris", 12), ("anna", 3))
    activity = speaker_activity(FakeSegmenter(), samples, stride=8, threads=1)
    boris = activity[round(6.5 / FRAME_SECONDS) : round(18 / FRAME_SECONDS)]
    assert boris == pytest.approx(np.tile([0, 1, 0], (len(boris), 1)), abs=1e-3)


def test_speech_is_cut_at_a_pause_that_the_segmenter_missed():
    samples = hum(("anna", 1.5), ("boris", 2))
    activity = np.tile([1.0, 0, 0], (round(3.7 / FRAME_SECONDS), 1))
    first, second = cut_pieces(activity, samples)
    assert first.end == second.start == pytest.approx(1.6 / FRAME_SECONDS, abs=8)


@pytest.mark.parametrize(("doubt", "cuts"), [(0.05, []), (0.3, [1.6])])
def test_unbroken_speech_is_cut_where_the_segmenter_doubts(doubt, cuts):
    activity = np.tile([1.0, 0, 0], (round(3.5 / FRAME_SECONDS), 1))
    activity[round(1.5 / FRAME_SECONDS) : round(1.7 / FRAME_SECONDS), 1] = doubt
    pieces = cut_pieces(activity, hum(("anna", 4)))
    assert [one.start * FRAME_SECONDS for one in pieces[1:]] == pytest.approx(cuts, abs=0.1)
