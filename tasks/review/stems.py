"""Words as the search compares them: without case, accents, or Russian and English endings."""

import re
import unicodedata

import Stemmer

from transcriber.transcript import UNSPACED

# Python's \w lacks the vowel signs of Indic scripts.
_LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0971-\u0dff])"
WORD = re.compile(rf"[{UNSPACED}]|{_LETTER}+(?:['’ʼ]{_LETTER}+)*")
_ACCENT = re.compile("(?<!и)\u0306|[\u0300-\u0305\u0307-\u036f]")  # й is a letter of its own
_CYRILLIC = re.compile("[а-я]")
# What a question has besides its subject.
_COMMON = (
    "a about an and are at be did do does for from has have how i in is it of on or our said say "
    "talk talked that the they this to was we were what when where which who why will with you "
    "а бы был была были было в во вы где говорил говорила говорили для и из к как когда кто ли мы "
    "на насчет о об обо он она они по поводу почему про с со у что это я"
)
COMMON_WORDS = frozenset(_COMMON.split())
_SHORTEST_STEM = 3  # letters
_ENGLISH, _RUSSIAN = Stemmer.Stemmer("english", 0), Stemmer.Stemmer("russian", 0)


def fold(word: str) -> str:
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", word.casefold()))
    return re.sub("[’ʼ]", "'", unicodedata.normalize("NFC", bare))


def stem(word: str) -> str:
    """Call it from one thread at a time."""
    word = fold(word)
    if not _CYRILLIC.search(word):
        return str(_ENGLISH.stemWord(word)).replace("'", "")
    # Once is not enough: Ивану would give иван, and Иван ива.
    while _SHORTEST_STEM <= len(shorter := _RUSSIAN.stemWord(word)) < len(word):
        word = shorter
    return word
