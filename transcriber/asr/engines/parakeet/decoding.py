"""Run Parakeet's decoder network. One call serves a step of every clip's search."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from tokenizers import Tokenizer

from transcriber.arrays import Array
from transcriber.asr.engines.parakeet.language_bias import LanguageBias
from transcriber.asr.engines.parakeet.search import BEAM, WIDTH, Search, Step, Token, Transducer
from transcriber.asr.engines.parakeet.terms import TermTree, term_tree

# Tuned values.
BLANK_PENALTY = 1.25  # the model skips what is hard to hear, and a beam favours fewer tokens
_STOP_PENALTY = 0.75  # where it is a close call, a full stop misleads more than a comma does
_DURATION_WIDTH = 2.0  # log probability under the likeliest at which a second duration is tried


class Decoder:
    """Encoder frames -> tokens."""

    def __init__(
        self, session: Any, config: dict[str, Any], tokenizer: Tokenizer, terms: Sequence[str]
    ) -> None:
        self.session, self.durations = session, config["durations"]
        blank = config["blank_token_id"]
        texts = [*(tokenizer.id_to_token(index) or "<>" for index in range(blank)), "<blank>"]
        state = np.zeros(session.get_inputs()[2].shape[1], np.float32)
        self.model = Transducer(texts, blank, config["max_symbols_per_step"], state)
        self.bias = LanguageBias(texts)
        marks = {texts[blank]: BLANK_PENALTY, ".": _STOP_PENALTY}
        self._penalties = np.array([marks.get(text, 0) for text in texts], np.float32)
        self.terms, self.ignored_terms = term_tree(terms, tokenizer)

    def decode(
        self, clips: Sequence[Array], penalties: Sequence[Array], use_vocabulary: bool
    ) -> list[list[Token]]:
        """Each clip comes with its language's penalty for each token."""
        terms, blank = self.terms if use_vocabulary else TermTree(), self.model.blank
        penalties = [own + self._penalties for own in penalties]
        searches = [Search(self.model, len(frames), terms) for frames in clips]
        while waiting := {i: own for i, search in enumerate(searches) if (own := search.waiting())}:
            rows = [(clip, one) for clip, own in waiting.items() for one in own]
            last = [one.tokens[-1].id if one.tokens else blank for _, one in rows]
            frames = [clips[clip][one.frame] for clip, one in rows]
            scores, durations, states = self.step(frames, last, [one.state for _, one in rows])
            candidates = (
                self.bias.best(row, penalties[clip], BEAM, WIDTH)
                for row, (clip, _) in zip(scores, rows, strict=True)
            )
            likely = self._likely_durations(durations)
            steps = map(Step, scores, candidates, likely, states, strict=True)
            for clip, own in waiting.items():
                searches[clip].advance(own, list(islice(steps, len(own))))
        return [search.best() for search in searches]

    def step(self, frames: ArrayLike, tokens: ArrayLike, states: ArrayLike) -> list[Array]:
        """For each row: the tokens' log probabilities, the durations' logits and the next state."""
        inputs = {
            "frames": np.asarray(frames),
            "tokens": np.asarray(tokens, np.int64),
            "states": np.asarray(states),
        }
        return list(self.session.run(None, inputs))

    def _likely_durations(self, logits: Array) -> list[list[tuple[int, float]]]:
        order = np.argsort(-logits, axis=1)
        top = np.take_along_axis(logits, order[:, :2], axis=1)
        odds = top[:, 1] - top[:, 0]
        rows = zip(order.tolist(), odds.tolist(), (-np.log1p(np.exp(odds))).tolist(), strict=True)
        return [
            [(self.durations[ranked[0]], best), (self.durations[ranked[1]], best + behind)]
            if behind >= -_DURATION_WIDTH
            else [(self.durations[ranked[0]], 0.0)]
            for ranked, behind, best in rows
        ]
