"""Spell German's hesitations in German. Parakeet writes the English "uh" and "um" for them."""

import re
from dataclasses import replace

from transcriber.asr.results import ClipResult

_GERMAN = {"uh": "äh", "Uh": "Äh", "um": "ähm", "Um": "Ähm"}
# The word "um" neither stands alone between marks, nor has "Ich" or "Wir" after it.
_HESITATION = re.compile(r"\b[Uu]h\b(?!-)|(?:(?<=^ )|(?<=[,.?!] ))[Uu]m(?=[,.]| Ich\b| Wir\b)")


def with_native_hesitations(result: ClipResult) -> ClipResult:
    if result.language != "de":
        return result
    text, position, words = "".join(word.text for word in result.words), 0, []
    starts = {found.start(): found[0] for found in _HESITATION.finditer(text)}
    for word in result.words:
        if english := starts.get(position + 1):  # after the word's space
            words.append(replace(word, text=word.text.replace(english, _GERMAN[english], 1)))
        else:
            words.append(word)
        position += len(word.text)
    return replace(result, words=words)
