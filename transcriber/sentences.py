"""Where sentences end, judged by the punctuation that the engine wrote, and how they begin."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from transcriber.transcript import Word

FINAL_MARKS = ".?!…。？！؟।"
_FINAL_MARK = re.compile(rf"[{FINAL_MARKS}][\"'”’»)\]」』]*$")
# Titles, which a capital follows. Other abbreviations show by the small letter after them.
_TITLE = re.compile(
    r"\W*(Mrs?|Ms|Mx|Dra?|Prof|St|Sra?|Srta|Mme|Mlle|Hr|Fr|Nr|Sig|vs|bzw|ул|им|проф|тов)\.",
)
_ABBREVIATION = re.compile(r"(?i)\W*(\d\d?|etc|usw|ca|др|руб|коп|тыс|млн|млрд)\.")
_INITIALS = re.compile(r"\W*(?!I\.|[Яя]\.)([^\W\d_]\.)+")
_DOTTED_I = ("tr", "az")  # languages in which the capital of i is İ


def starts_small(word: Word) -> bool:
    """Whether the word's first letter is in lower case."""
    return next(filter(str.isalnum, word.text), "").islower()


def ends_sentence(word: Word, following: Word | None = None) -> bool:
    """Whether `word` is the last of its sentence. "Mr.", "e.g." and an initial are not."""
    text = word.text.strip()
    if not _FINAL_MARK.search(text) or _TITLE.fullmatch(text) or _INITIALS.fullmatch(text):
        return False
    return not (text.endswith((".", "…")) and following and starts_small(following))


def split_sentences(words: Sequence[Word]) -> Iterator[list[Word]]:
    first = 0
    for last, (word, following) in enumerate(zip_longest(words, words[1:]), 1):
        if not following or ends_sentence(word, following):
            yield list(words[first:last])
            first = last


def keeps_its_dot(word: Word) -> bool:
    """Whether the dot is right inside a sentence too: in an ellipsis, an ordinal or "etc."."""
    return word.text.endswith(("..", "…")) or bool(_ABBREVIATION.fullmatch(word.text))


def capitalize(text: str, language: str | None) -> str:
    """The text as at a sentence's start. A word with a capital of its own, like iPhone, stays."""

    def raised(word: re.Match[str]) -> str:
        if not word[0].islower():
            return word[0]
        is_dotted = language in _DOTTED_I and word[0][0] == "i"
        return ("İ" if is_dotted else word[0][0].title()) + word[0][1:]

    return re.sub(r"\w+", raised, text, count=1)
