"""Restore the ς that ends a Greek word.

The model learnt Greek both with <unk> for it and without. When it leaves the letter out, it still
gives <unk> more probability there than after other words.
"""

from collections.abc import Sequence
from itertools import zip_longest

from transcriber.arrays import Array
from transcriber.asr.engines.parakeet.decoding import Decoder
from transcriber.asr.engines.parakeet.search import Token
from transcriber.asr.engines.parakeet.spelling import UNKNOWN

_VOWELS = tuple("αεηιουωάέήίόύώϊ")
_HEARD = -13.0  # log probability; tuned. From -12 to -16 the errors are about the same


def with_final_sigmas(decoder: Decoder, tokens: Sequence[Token], frames: Array) -> list[Token]:
    model, mended = decoder.model, []
    unknown = model.texts.index(UNKNOWN)
    _, state = _step(decoder, model.blank, model.initial_state, frames[:1])
    for token, following in zip_longest(tokens, tokens[1:]):
        mended.append(token)
        goes_on = following and (following.text[0].isalpha() or following.id == unknown)
        may_lack = token.text.endswith(_VOWELS) and not goes_on and not token.in_term
        last = token.start if not may_lack else following.start if following else token.start + 4
        scores, state = _step(decoder, token.id, state, frames[token.start : last + 1])
        if may_lack and scores[:, unknown].max() > _HEARD:
            mended.append(token._replace(id=unknown, text=UNKNOWN, log_probability=0.0))
    return mended


def _step(decoder: Decoder, token: int, state: Array, frames: Array) -> tuple[Array, Array]:
    """The scores of what follows `token` at each frame, and the state after it."""
    scores, _, states = decoder.step(frames, [token] * len(frames), [state] * len(frames))
    return scores, states[0]
