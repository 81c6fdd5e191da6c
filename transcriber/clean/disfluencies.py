"""Remove fillers, stutters and doubled words from one turn. In doubt, a word stays."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from transcriber.clean.languages import (
    HESITATION,
    HUM,
    LANGUAGES,
    SECOND_HALF,
    Language,
    language_of,
)
from transcriber.sentences import (
    FINAL_MARKS,
    capitalize,
    split_sentences,
    starts_small,
)
from transcriber.transcript import Word, join, whole_words

_LONGEST_REPEAT = 4  # words
_FILLERS = frozenset().union(*(language.fillers for language in LANGUAGES.values()))
_BROKEN_OFF = re.compile(r"(\s*)((?:([^\W\d_]{1,2})-)+)(\3.*)", re.IGNORECASE)  # w-we


def without_disfluencies(words: Sequence[Word], languages: Sequence[str]) -> list[Word]:
    """`languages` are those of the transcript. Each sentence is judged by its own."""
    sentences = split_sentences(whole_words(words))
    return [word for own in sentences for word in _Sentence(own, languages).cleaned()]


def _key(word: Word) -> str:
    """In lower case, without the marks that may follow it. Quotes stay, so they match nothing."""
    return word.text.strip().rstrip(f",{FINAL_MARKS}").lower().replace("’", "'")


def _has_mark(word: Word) -> bool:
    return not word.text[-1:].isalnum()


class _Sentence:
    def __init__(self, words: list[Word], languages: Sequence[str]) -> None:
        self._text, self._languages = join(words), languages
        self._words = list(map(self._unstuttered, words))
        self._keys = list(map(_key, self._words))

    @cached_property
    def _code(self) -> str | None:
        """Only a sentence with something to remove is identified, as that takes time."""
        return language_of(self._text, self._languages)

    @property
    def _language(self) -> Language:
        return LANGUAGES.get(self._code or "", Language())

    def cleaned(self) -> list[Word]:
        for length_at in (self._filler, self._repeat):
            at = 0
            while at < len(self._words):
                if length := length_at(at):
                    self._remove(at, length)
                else:
                    at += 1
        return self._words

    def _filler(self, at: int) -> int:
        """1 if a filler, or the broken-off beginning of the next word, is here."""
        words, key, text = self._words, self._keys[at], self._words[at].text.strip()
        following = self._keys[at + 1] if at + 1 < len(words) else ""
        if key.endswith("-"):
            return bool(key[:-1].isalpha() and following.startswith(key[:-1]))
        if not (key in _FILLERS or HESITATION.fullmatch(key) or HUM.fullmatch(key)):
            return 0
        if key == "um" and self._code == "de":  # the word is never followed by a subject
            is_apart = not at or _has_mark(words[at - 1])
            has_infinitive = re.search(r"zu(?![mr]\b)", join(words[at + 1 :]).partition(" um ")[0])
            return is_apart and following in ("ich", "wir") and not has_infinitive
        is_name = text[0].isupper() and not text.endswith(",") and (at > 0 or len(key) == 1)
        is_unit = key == "um" and at > 0 and words[at - 1].text[-1].isdigit()
        is_answer = (
            SECOND_HALF.fullmatch(following)
            or self._keys == ["uh", "uh"]
            or (len(words) == 1 and text.endswith(("?", "!")))
        )
        if is_name or is_unit or is_answer or (len(key) > 1 and text.isupper()):
            return 0
        if HUM.fullmatch(key):
            return not at and text.endswith(",") and bool(following)
        return key not in _FILLERS or key in self._language.fillers

    def _repeat(self, at: int) -> int:
        """The length of the words here that are said again at once, and then continued."""
        words, keys = self._words, self._keys
        for length in range(1, min(_LONGEST_REPEAT, (len(words) - at - 1) // 2) + 1):
            middle, end = at + length, at + 2 * length
            # "it it's" repeats a word too.
            again = [*keys[middle : end - 1], keys[end - 1].partition("'")[0]]
            if keys[at:middle] in (keys[middle:end], again):
                after = end + (keys[end] == keys[at] and length == 1)  # "I, I, I think"
                is_continued = after > end or not _has_mark(words[end - 1])
                if is_continued and self._is_restart(at, length):
                    return length
        return 0

    def _is_restart(self, at: int, length: int) -> bool:
        language, phrase = self._language, self._keys[at : at + length]
        before = self._keys[at - 1] if at else ""
        opens_clause = not at or _has_mark(self._words[at - 1]) or before in language.conjunctions
        has_pause = any(map(_has_mark, self._words[at : at + length]))
        if has_pause and not opens_clause:  # "so do I, I think"
            return False
        if length > 1:
            joined = [word in language.conjunctions for word in phrase]  # "you and you and you"
            is_list = any(joined[1:]) or (joined[0] and not opens_clause)
            is_grammar = is_list or before in language.subordinators
            return all(map(language.is_function_word, phrase)) and not is_grammar
        is_pronoun = phrase[0].partition("'")[0] == "i"
        if not (opens_clause or starts_small(self._words[at - is_pronoun])):
            return False  # "plan A a week ago", "World War I I think"
        is_opener = opens_clause and not (has_pause and at) and phrase[0] in language.clause_openers
        return is_opener or phrase[0] in language.never_doubled

    def _unstuttered(self, word: Word) -> Word:
        """W-we and t-t-test are stutters; t-test and re-read are not."""
        if not (found := _BROKEN_OFF.fullmatch(word.text)):
            return word
        space, broken, start, rest = found.groups()
        parts = set(broken.lower().split("-")) - {""}
        whole = replace(word, text=space + (broken[0] + rest[1:]))
        key, is_repeated = _key(whole), broken.count("-") > 1
        is_stutter = (is_repeated and len(key) > 2) or key in self._language.never_doubled
        return whole if parts == {start.lower()} and is_stutter and key.isalpha() else word

    def _remove(self, at: int, length: int) -> None:
        """The sentence keeps its capital and its last mark, and loses the commas of a filler."""
        words = self._words
        first, last = words[at], words[at + length - 1]
        del words[at : at + length], self._keys[at : at + length]
        if not at and words:
            text = first.text[: first.text.startswith(" ")] + words[0].text.lstrip()
            text = text if starts_small(first) else capitalize(text, self._code)
            words[0] = replace(words[0], text=text)
        elif at:
            before = words[at - 1].text
            if at == len(words):
                mark = re.sub(rf"[^{FINAL_MARKS}]", "", last.text)
                before = before.rstrip(",") + ("" if before[-1] in FINAL_MARKS else mark)
            elif last.text.endswith(",") and self._keys[at - 1] in self._language.leaning:
                before = before.rstrip(",")
            words[at - 1] = replace(words[at - 1], text=before)
