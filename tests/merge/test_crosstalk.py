import numpy as np
from helpers import say

from transcriber.merge.crosstalk import without_crosstalk
from transcriber.transcript import join


def test_speech_on_two_channels_stays_on_the_louder():
    channels = [say("we ship on Friday thank you"), say("we chip on Friday") + say("thank you", 9)]
    near, far = np.ones(200_000), np.full(200_000, 0.1)
    kept = without_crosstalk(channels, [near, far])
    assert [join(words) for words in kept] == ["we ship on Friday thank you", "thank you"]
    both = [say("thank you"), say("thank you")]
    assert without_crosstalk(both, [near, far]) == both
