"""Greedy decoding of a token-and-duration transducer, with a vocabulary's terms boosted.

Each clip's search is a generator that yields the steps it needs, so that one call of the network
serves a step of every clip.
"""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, field, replace
from math import log
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

from transcriber.models.graph import Array

# The model sometimes skips a sentence. Lowering the blank's logit by up to 1 helps; more hurts.
BLANK_PENALTY = 0.5
# A term replaces the likeliest text if it costs less log probability than its boost. The boost
# grows with its length, and falls with the log of the number of terms, as each is then less likely.
BOOST_PER_CHARACTER, LIST_PENALTY = 1.0, 0.5


class Token(NamedTuple):
    """A decoded token, with its times in encoder frames."""

    id: int
    start: int
    duration: int
    log_probability: float


class Step(NamedTuple):
    """The network's output at one position."""

    log_probabilities: Array
    duration: int
    state: Array  # to go on from, if a token is emitted


@dataclass(frozen=True)
class Position:
    """How far a search has got."""

    frame: int
    last_token: int
    state: Array  # the LSTM's, before `last_token`
    tokens_at_frame: int = 0


@dataclass
class TermTree:
    """The vocabulary as a prefix tree of tokens."""

    children: dict[int, "TermTree"] = field(default_factory=dict)
    boost: float = 0  # of the term that ends here, if one does
    most_boost: float = 0  # of any term that passes through here

    def add(self, tokens: Iterable[int], boost: float) -> None:
        node = self
        for token in tokens:
            node = node.children.setdefault(token, TermTree())
            node.most_boost = max(node.most_boost, boost)
        node.boost = boost


class _Match(NamedTuple):
    gain: float  # the boost, less what the term costs
    tokens: list[Token]
    position: Position


Search = Generator[Position, Step, Any]


class Decoder:
    """Encoder frames -> tokens."""

    def __init__(
        self, session: Any, config: dict[str, Any], tokenizer: Tokenizer, terms: Sequence[str]
    ) -> None:
        self.session, self.blank = session, config["blank_token_id"]
        self.durations, self.most_at_frame = config["durations"], config["max_symbols_per_step"]
        self.initial_state = np.zeros(session.get_inputs()[2].shape[1], np.float32)
        self.texts = [tokenizer.id_to_token(index) or "" for index in range(self.blank)]
        self.ends_word = np.array([not text[:1].isalnum() for text in self.texts] + [True])
        self.terms, self.ignored_terms = TermTree(), list[str]()
        for term in terms:
            spellings = {term, term[0].upper() + term[1:]}  # as at the start of a sentence
            encoded = [tokenizer.encode(one, add_special_tokens=False).ids for one in spellings]
            if any(self.texts[token] == "<unk>" for tokens in encoded for token in tokens):
                self.ignored_terms.append(term)
                continue
            boost = BOOST_PER_CHARACTER * len(term) - LIST_PENALTY * log(len(terms))
            for tokens in encoded:
                self.terms.add(tokens, boost)

    def decode(self, clips: Sequence[Array], use_vocabulary: bool) -> list[list[Token]]:
        results: list[list[Token]] = [[] for _ in clips]
        terms = self.terms if use_vocabulary else TermTree()
        searches = [self._search(len(c), terms, r) for c, r in zip(clips, results, strict=True)]
        waiting = {index: next(search) for index, search in enumerate(searches)}
        while waiting:
            inputs = {
                "frames": np.stack([clips[index][at.frame] for index, at in waiting.items()]),
                "tokens": np.array([at.last_token for at in waiting.values()], np.int64),
                "states": np.stack([at.state for at in waiting.values()]),
            }
            scores, durations, states = self.session.run(None, inputs)
            scores[:, self.blank] -= BLANK_PENALTY
            for row, index in enumerate(list(waiting)):
                step = Step(scores[row], self.durations[durations[row].argmax()], states[row])
                try:
                    waiting[index] = searches[index].send(step)
                except StopIteration:
                    del waiting[index]
        return results

    def _search(self, frames: int, terms: TermTree, tokens: list[Token]) -> Search:
        position = Position(0, self.blank, self.initial_state)
        while position.frame < frames:
            step = yield position
            best = int(step.log_probabilities.argmax())
            starts_word = best != self.blank and self.texts[best].startswith("▁")
            if starts_word and (match := (yield from self._match(frames, terms, position, step))):
                tokens += match.tokens
                position = match.position
                continue
            if best != self.blank:
                tokens.append(_token(best, position, step))
            position = self._advance(position, step, best)

    def _match(
        self, frames: int, node: TermTree, position: Position, step: Step, cost: float = 0
    ) -> Search:
        """The best way to finish a term from `node`, or None if all cost more than their boost."""
        if not node.children:
            return None
        costs = cost + step.log_probabilities.max() - step.log_probabilities
        matches = []
        for token, child in node.children.items():
            if costs[token] < child.most_boost:
                after = self._advance(position, step, token)
                rest = yield from self._continue(frames, child, after, float(costs[token]))
                if rest:
                    matches.append(
                        rest._replace(tokens=[_token(token, position, step), *rest.tokens])
                    )
        return max(matches, key=lambda match: match.gain, default=None)

    def _continue(self, frames: int, node: TermTree, position: Position, cost: float) -> Search:
        """Wait for the model's next token, then end the term there or extend it."""
        while position.frame < frames:
            step = yield position
            if step.log_probabilities.argmax() != self.blank:
                break
            position = self._advance(position, step, self.blank)
        else:
            gain = node.boost - cost
            return _Match(gain, [], position) if gain > 0 else None
        scores = step.log_probabilities
        longer = yield from self._match(frames, node, position, step, cost)
        # A term is a whole word: it pays if the model would go on with the word.
        gain = node.boost - cost - float(scores.max() - scores[self.ends_word].max())
        return _Match(gain, [], position) if gain > (longer.gain if longer else 0) else longer

    def _advance(self, position: Position, step: Step, token: int) -> Position:
        if token == self.blank:
            return replace(
                position, frame=position.frame + max(1, step.duration), tokens_at_frame=0
            )
        emitted = position.tokens_at_frame + 1
        frames = step.duration or int(emitted == self.most_at_frame)
        return Position(position.frame + frames, token, step.state, 0 if frames else emitted)


def _token(token: int, position: Position, step: Step) -> Token:
    # A boosted token takes the likeliest one's score: the user asked for it, so it is no doubt.
    return Token(token, position.frame, step.duration, float(step.log_probabilities.max()))
