"""The letters that Parakeet's tokenizer lacks: ё and ς. The model writes <unk> for them."""

import re
from collections.abc import Iterator, Sequence

from tokenizers import Tokenizer

from transcriber.asr.engines.base import is_special

UNKNOWN = "<unk>"
_GAP = "\0"  # stands for <unk>, in one character
# Where <unk> is a letter. Elsewhere it is a mark that the tokenizer lacks, such as a quote.
_LETTERS = {
    "ς": re.compile(f"(?<=[Ά-ώ]){_GAP}(?!\\w)"),
    "Ё": re.compile(f"(?:(?<=^ )|(?<=[.?!] )){_GAP}(?=[а-я])"),
    "ё": re.compile(f"{_GAP}(?=[а-я])|(?<=[сщеЕоьч]){_GAP}"),
}


def spelt(tokens: Sequence[str]) -> list[str]:
    """The text of each token. One that is no text gives an empty string."""
    parts = [_GAP if t == UNKNOWN else "" if is_special(t) else t.replace("▁", " ") for t in tokens]
    text = "".join(parts)
    for letter, place in _LETTERS.items():
        text = place.sub(letter, text)
    characters = iter(text)
    return ["".join(next(characters) for _ in part).replace(_GAP, "") for part in parts]


def spellings(term: str, tokenizer: Tokenizer) -> Iterator[tuple[list[int], list[str]]]:
    """Each series of tokens that the model may write for a term, with the texts to give them."""
    for right in dict.fromkeys((term, term[0].upper() + term[1:])):  # as at a sentence's start
        for written in dict.fromkeys((right, right.replace("ё", "е").replace("Ё", "Е"))):
            if any(tokenizer.token_to_id(c) is None for c in re.sub(r"[\sёЁς]", "", written)):
                continue
            encoded = tokenizer.encode(written, add_special_tokens=False)
            yield encoded.ids, _with_letters_of(right, encoded.tokens)


def _with_letters_of(term: str, tokens: Sequence[str]) -> list[str]:
    letters = iter(re.findall("[еЕёЁς]", term))
    return [re.sub(f"{UNKNOWN}|[еЕ]", lambda _: next(letters, ""), token) for token in tokens]
