import pytest
from helpers import say

from transcriber.asr.hesitations import with_native_hesitations
from transcriber.asr.results import ClipResult


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("de", "Uh und ich, um, weiß es. Um Ich gehe.", "Äh und ich, ähm, weiß es. Ähm Ich gehe."),
        ("de", "Um acht drehte er sich um, um zu gehen.", None),
        ("de", "Um Ihnen zu helfen, kehre ich um.", None),
        ("en", "Uh, I, um, know.", None),
    ],
)
def test_only_germans_hesitations_are_respelt(language, text, expected):
    result = ClipResult(None, say(text), language, None, None)
    assert with_native_hesitations(result).text == (expected or text)
