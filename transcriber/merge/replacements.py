"""Fix whole words and phrases that an engine keeps getting wrong. Times stay. Pure."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, pairwise

from transcriber.merge.relabel import is_numbered
from transcriber.merge.turns import LONGEST_PAUSE
from transcriber.sentences import FINAL_MARKS, capitalize, ends_sentence
from transcriber.transcript import UNKNOWN_SPEAKER, UNSPACED, Turn, Word, join, speakers_of

_LETTER = rf"[^\W{UNSPACED}]"
_ANY_ENDING = re.compile(r"(?<=\w)\*(?=\s|$)")
_COMMAS = ",;:、，"


def replace_phrases(
    words: Sequence[Word], table: Mapping[str, str], language: str | None = None
) -> list[Word]:
    """Case is ignored, the longest phrase wins, and replacements are not replaced again."""
    return _replace(words, table, language)[0]


def replace_in_turns(
    turns: Sequence[Turn], table: Mapping[str, str], language: str | None
) -> tuple[list[Turn], dict[str, str], int]:
    """The turns with words and labels replaced, each changed label's new form, and the places.

    A number, like Speaker 2, is replaced only by an entry for just that.
    """
    whole = {old.strip().casefold(): new.strip() for old, new in table.items()}

    def relabel(name: str) -> str:
        if is_numbered(name):
            return whole.get(name.casefold(), name)
        return join(replace_phrases([Word(part, 0, 0) for part in _split(name)], table, language))

    names = {
        old: new or UNKNOWN_SPEAKER for old in speakers_of(turns) if (new := relabel(old)) != old
    }
    result, places = [], 0
    for turn in turns:
        words, count = _replace(turn.words, table, language)
        result.append(Turn(names.get(turn.speaker or "", turn.speaker), words))
        places += count + (turn.speaker in names)
    return result, names, places


def may_occur(table: Mapping[str, str], text: str) -> bool:
    """A quick test that has no false negatives, also on Markdown: is a key's longest word there?"""
    text = text.lower().replace("ё", "е")
    for old in table:
        old = old.lower().replace("ё", "е")
        word = max(re.findall(rf"[^\W_{UNSPACED}]+|\w", old), key=len)
        letter = rf"[^\W_{UNSPACED}]"
        ending = "" if f"{word}*" in old else f"(?!{letter})"
        if re.search(f"{word}(?<!{letter}{word}){ending}", text):  # a literal start is quickest
            return True
    return False


def _replace(
    words: Sequence[Word], table: Mapping[str, str], language: str | None
) -> tuple[list[Word], int]:
    """The new words, and the number of places that changed."""
    if not table:
        return list(words), 0
    pattern, replacements = _compile(tuple(table.items()))
    text = "".join(word.text for word in words)
    offsets = [0, *accumulate(len(word.text) for word in words)]
    words = list(words)
    result: list[Word] = []
    done = places = 0
    for match in pattern.finditer(text):
        first, last = (bisect_right(offsets, at) - 1 for at in (match.start(), match.end() - 1))
        old = words[first : last + 1]
        if first < done or any(b.start - a.end >= LONGEST_PAUSE for a, b in pairwise(old)):
            continue
        if (template := replacements[match.lastgroup or ""]) is None:
            continue
        result += words[done:first]
        done = last + 1
        before, after = text[offsets[first] : match.start()], text[match.end() : offsets[done]]
        had_capital = old[0].text[len(before) :][:1].isupper()
        needs_capital = had_capital and _starts_sentence(result, old[0])
        if new := _with_endings(template.strip(), match):
            new = capitalize(new, language) if needs_capital else new
            result += old if new == match[0] else _retime(before + new + after, old)
        else:
            _close_gap(result, words, done, before, after)
            if needs_capital and done < len(words):
                words[done] = replace(words[done], text=capitalize(words[done].text, language))
        places += new != match[0]
    return [*result, *words[done:]], places


@lru_cache(maxsize=1)
def _compile(table: tuple[tuple[str, str], ...]) -> tuple[re.Pattern[str], dict[str, str | None]]:
    """One pattern, and the replacement for each of its named groups. None leaves the text."""
    phrases: list[tuple[str, str | None]] = list(table)
    # With "Boris" = "Boris B.", the text "Boris B." is right already.
    phrases += [
        (new, None)
        for old, new in table
        if len(new.split()) > len(old.split()) and re.search(_whole(_phrase(old)), new, re.I)
    ]
    phrases.sort(
        key=lambda pair: len(pair[0].replace("*", "")) * 2 - ("*" in pair[0]), reverse=True
    )
    choices = "|".join(f"(?P<p{i}>{_phrase(old)})" for i, (old, _) in enumerate(phrases))
    return re.compile(_whole(choices), re.I), {f"p{i}": new for i, (_, new) in enumerate(phrases)}


def _phrase(old: str) -> str:
    """A pattern with a group for each `*`."""
    stems = [
        r"\s+".join(map(re.escape, re.split(r"\s+", s))) for s in _ANY_ENDING.split(old.strip())
    ]
    return re.sub("[её]", "[её]", f"({_LETTER}*)".join(stems), flags=re.I)


def _whole(pattern: str) -> str:
    return rf"(?<!{_LETTER})(?<!{_LETTER}['’-])(?:{pattern})(?!['’-]?{_LETTER})"


def _with_endings(new: str, match: re.Match[str]) -> str:
    """Each `*` that ends a word of the replacement takes what the key's next `*` matched."""
    if "*" not in new:
        return new
    endings = iter([group for group in match.groups() if group is not None][1:])
    return _ANY_ENDING.sub(lambda _: next(endings, "*"), new)


def _starts_sentence(earlier: Sequence[Word], word: Word) -> bool:
    if not earlier or word.start - earlier[-1].end >= LONGEST_PAUSE:
        return True
    return ends_sentence(earlier[-1])


def _close_gap(
    result: list[Word], words: list[Word], following: int, before: str, after: str
) -> None:
    """Give a deleted phrase's punctuation to its neighbours. Its comma goes with it."""
    opening, closing = before.strip(), after.strip().strip(_COMMAS)
    if opening and closing:  # it stood alone in quotes or brackets
        opening, closing = "", "".join(mark for mark in closing if mark in FINAL_MARKS)
    if closing and result and not ends_sentence(result[-1]):
        result[-1] = replace(
            result[-1], text=result[-1].text.rstrip(_COMMAS).removesuffix(closing) + closing
        )
    if following < len(words):
        word = words[following]
        text = re.sub(r"^\s*", lambda space: space[0] + opening, word.text)
        words[following] = replace(word, text=text)


def _split(text: str) -> list[str]:
    return re.findall(r"\s*\S+", text)


def _retime(text: str, old: Sequence[Word]) -> list[Word]:
    parts = _split(text)
    if len(parts) == len(old):
        return [Word(part, word.start, word.end) for part, word in zip(parts, old, strict=True)]
    start, end = old[0].start, old[-1].end
    times = [start + (end - start) * index / len(parts) for index in range(len(parts))]
    return list(map(Word, parts, times, [*times[1:], end], strict=True))
