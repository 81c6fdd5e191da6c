"""Where sentences end, judged by the punctuation that the engine wrote."""

import re

from transcriber.transcript import Word

_FINAL_MARK = re.compile(r"[.?!…。？！؟।][\"'”’»)\]」』]*$")
# Titles, which a capital follows. Other abbreviations show by the small letter after them.
_TITLE = re.compile(
    r"\W*(Mrs?|Ms|Mx|Dra?|Prof|St|Sra?|Srta|Mme|Mlle|Hr|Fr|Nr|Sig|vs|ул|им|проф|тов)\.",
)
_INITIALS = re.compile(r"\W*(?!I\.|Я\.)([^\W\d_]\.)+")


def starts_small(word: Word) -> bool:
    """Whether the word's first letter is in lower case."""
    return next(filter(str.isalnum, word.text), "").islower()


def ends_sentence(word: Word, following: Word | None = None) -> bool:
    """Whether `word` is the last of its sentence. "Mr." and an initial are not."""
    text = word.text.strip()
    if not _FINAL_MARK.search(text) or _TITLE.fullmatch(text) or _INITIALS.fullmatch(text):
        return False
    return not (text.endswith((".", "…")) and following and starts_small(following))
