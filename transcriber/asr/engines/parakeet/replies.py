"""Write a reply of a word or two in the recording's language.

Such a reply gives the model no context, and it is so sure of "Yeah" or "Mm-hmm" that the usual
penalties fail. Larger ones everywhere would spoil the names and jargon inside sentences.
"""

from collections.abc import Iterator, Sequence

from transcriber.arrays import Array
from transcriber.asr.engines.parakeet.decoding import Decoder
from transcriber.asr.engines.parakeet.search import Token
from transcriber.asr.languages.spelling import script_of
from transcriber.sentences import FINAL_MARKS

# Tuned values.
_LONGEST_REPLY = 2  # words
_FOREIGN = 1.0  # mean log odds of its letters' tokens against the language
_STRICTNESS = 20  # times those odds, as penalties
_MARKS = f"{FINAL_MARKS},"
_LEAD = 2  # frames before its first token


def with_native_replies(
    decoder: Decoder,
    decoded: Sequence[list[Token]],
    frames: Sequence[Array],
    languages: Sequence[str | None],
) -> list[list[Token]]:
    """Decode the frames of each foreign reply again, strictly."""
    odds = [*map(decoder.bias.foreignness, languages)]
    is_latin = [script_of(language or "en") == "LATIN" for language in languages]
    replies = [
        (clip, span)
        for clip, tokens in enumerate(decoded)
        for span in _foreign_replies(tokens, decoder.bias.letters, odds[clip], is_latin[clip])
    ]
    spans = [_own_frames(decoded[clip], span) for clip, span in replies]
    again = decoder.decode(
        [frames[clip][span] for (clip, _), span in zip(replies, spans, strict=True)],
        [_STRICTNESS * odds[clip] for clip, _ in replies],
        use_vocabulary=False,
    )
    mended = [list(tokens) for tokens in decoded]
    for (clip, span), own, tokens in reversed([*zip(replies, spans, again, strict=True)]):
        if tokens and tokens[0].text.startswith("▁"):
            moved = [token._replace(start=token.start + own.start) for token in tokens]
            old = mended[clip][span]
            words = moved[:-1] if moved[-1].text in _MARKS else moved
            if old[0].text.islower() and span.start:  # decoded alone, it begins with a capital
                words = [token._replace(text=token.text.lower()) for token in words]
            mended[clip][span] = words + [token for token in old[-1:] if token.text in _MARKS]
    return mended


def _foreign_replies(
    tokens: Sequence[Token], letters: Array, odds: Array, is_latin: bool
) -> Iterator[slice]:
    """The brief foreign parts of a sentence that is mostly those, as a listener's replies are.

    Elsewhere only a small word between commas counts, and beside another script that is jargon.
    """
    for sentence in _parts(tokens, slice(0, len(tokens)), FINAL_MARKS):
        parts = list(_parts(tokens, sentence, ","))
        brief = [part for part in parts if _words(tokens[part]) <= _LONGEST_REPLY]
        foreign = [part for part in brief if _is_foreign(tokens[part], letters, odds)]
        if brief == parts and 2 * len(foreign) >= len(parts):
            yield from foreign
        elif is_latin:
            single = (part for part in foreign if _words(tokens[part]) == 1)
            yield from (part for part in single if tokens[part.start].text.islower())


def _parts(tokens: Sequence[Token], span: slice, marks: str) -> Iterator[slice]:
    first = span.start
    for end in range(span.start + 1, span.stop + 1):
        if end == span.stop or (tokens[end - 1].text in marks and tokens[end].text[0] == "▁"):
            yield slice(first, end)
            first = end


def _words(tokens: Sequence[Token]) -> int:
    return sum(token.text[0] == "▁" for token in tokens)


def _is_foreign(tokens: Sequence[Token], letters: Array, odds: Array) -> bool:
    if any(token.in_term for token in tokens):
        return False
    own = [token.id for token in tokens if letters[token.id]]
    return bool(own and odds[own].mean() >= _FOREIGN)


def _own_frames(tokens: Sequence[Token], span: slice) -> slice:
    before, last = tokens[: span.start], tokens[span][-1]
    start = max(tokens[span.start].start - _LEAD, before[-1].start + 1 if before else 0)
    return slice(min(start, tokens[span.start].start), last.start + 1)
