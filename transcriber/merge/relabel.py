"""Bring newly found speakers into a transcript, under the labels that a person gave. Pure."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby

from transcriber.transcript import UNKNOWN_SPEAKER, Turn

_CLEAR_SHARE = 2 / 3  # of a label's words, for a voice to be that label's


def is_numbered(label: str | None) -> bool:
    """Whether this is the label of an unnamed speaker."""
    return bool(label and re.fullmatch(r"Speaker (\d+|\?)", label))


def relabel(
    turns: Sequence[Turn], diarized: Sequence[Turn], renumber: bool
) -> tuple[list[list[Turn]], dict[str, str]]:
    """The turns that each turn becomes, and the new label of each speaker who was renamed.

    `diarized` has the same words, with the speakers now found. A name is never changed. Numbered
    turns may have been corrected, so they only take a name, unless `renumber` is set.
    """
    voice = {word: turn.speaker or UNKNOWN_SPEAKER for turn in diarized for word in turn.words}
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for turn in turns:
        if turn.speaker and not (renumber and is_numbered(turn.speaker)):
            votes[turn.speaker].update(voice[word] for word in turn.words)
    main_voices = {
        label: found
        for label, counts in sorted(votes.items(), key=lambda pair: pair[1].total())
        for found, count in counts.most_common(1)
        if count >= _CLEAR_SHARE * counts.total() and UNKNOWN_SPEAKER not in (label, found)
    }
    names = {
        old: new for old, new in main_voices.items() if is_numbered(old) and not is_numbered(new)
    }
    typed = {found: label for label, found in main_voices.items() if not is_numbered(label)}
    names = {old: typed.get(new, new) for old, new in names.items()}

    def split(turn: Turn) -> list[Turn]:
        if renumber and (not turn.speaker or is_numbered(turn.speaker)):
            runs = groupby(turn.words, voice.__getitem__)
            return [Turn(typed.get(found, found), list(words)) for found, words in runs]
        return [Turn(names.get(turn.speaker or "", turn.speaker), turn.words)]

    return [split(turn) for turn in turns], typed if renumber else names
