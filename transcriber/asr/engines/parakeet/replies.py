"""Write a reply of a word or two in the recording's language.

Such a reply gives the model no context, and it is so sure of "Yeah" or "Mm-hmm" that the usual
penalties fail. Larger ones everywhere would spoil the names and jargon inside sentences.
"""

from collections.abc import Iterator, Sequence

from transcriber.asr.engines.parakeet.decoding import Decoder
from transcriber.asr.engines.parakeet.search import Token
from transcriber.models.graph import Array
from transcriber.sentences import FINAL_MARKS

# Tuned values.
_LONGEST_REPLY = 2  # words
_FOREIGN = 1.0  # mean log odds of its letters' tokens against the language
_STRICTNESS = 20  # times those odds, as penalties
_LEAD = 2  # frames before its first token


def with_native_replies(
    decoder: Decoder,
    decoded: Sequence[list[Token]],
    frames: Sequence[Array],
    languages: Sequence[str | None],
) -> list[list[Token]]:
    """Decode the frames of each foreign reply again, strictly."""
    odds = {code: decoder.bias.foreignness(code) for code in set(languages)}
    replies = [
        (clip, span)
        for clip, tokens in enumerate(decoded)
        for span in _sentences(tokens)
        if _is_foreign_reply(tokens[span], decoder.bias.letters, odds[languages[clip]])
    ]
    spans = [_own_frames(decoded[clip], span) for clip, span in replies]
    again = decoder.decode(
        [frames[clip][span] for (clip, _), span in zip(replies, spans, strict=True)],
        [_STRICTNESS * odds[languages[clip]] for clip, _ in replies],
        use_vocabulary=False,
    )
    mended = [list(tokens) for tokens in decoded]
    for (clip, span), own, tokens in reversed([*zip(replies, spans, again, strict=True)]):
        if tokens and tokens[0].text.startswith("▁"):
            moved = [token._replace(start=token.start + own.start) for token in tokens]
            has_mark = moved[-1].text in FINAL_MARKS
            old_mark = [
                t for t in mended[clip][span][-1:] if t.text in FINAL_MARKS and not has_mark
            ]
            mended[clip][span] = moved + old_mark
    return mended


def _sentences(tokens: Sequence[Token]) -> Iterator[slice]:
    first = 0
    for end, token in enumerate(tokens, 1):
        if end == len(tokens) or (token.text in FINAL_MARKS and tokens[end].text.startswith("▁")):
            yield slice(first, end)
            first = end


def _is_foreign_reply(tokens: Sequence[Token], letters: Array, odds: Array) -> bool:
    if sum(t.text.startswith("▁") for t in tokens) > _LONGEST_REPLY or any(
        t.in_term for t in tokens
    ):
        return False
    own = [token.id for token in tokens if letters[token.id]]
    return bool(own) and odds[own].mean() >= _FOREIGN


def _own_frames(tokens: Sequence[Token], span: slice) -> slice:
    before, last = tokens[: span.start], tokens[span][-1]
    start = max(tokens[span.start].start - _LEAD, before[-1].start + 1 if before else 0)
    return slice(min(start, tokens[span.start].start), last.start + 1)
