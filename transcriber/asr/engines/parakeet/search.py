"""The beam search of one clip, for a token-and-duration transducer, with terms boosted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import exp, log1p
from typing import NamedTuple

from transcriber.arrays import Array
from transcriber.asr.engines.parakeet.terms import TermTree

# Tuned values.
BEAM = 4  # hypotheses
WIDTH = 2.5  # log probability under the best at which one is dropped, so clear speech needs few


class Token(NamedTuple):
    """A decoded token, with its times in encoder frames."""

    id: int
    text: str
    start: int
    duration: int
    log_probability: float
    in_term: bool = False


class Hypothesis(NamedTuple):
    score: float
    frame: int
    state: Array  # the LSTM's, before the last token
    tokens: tuple[Token, ...] = ()
    text: int = 0  # a hash of the tokens' ids
    tokens_at_frame: int = 0
    term: TermTree | None = None  # how far it is into a term


class Step(NamedTuple):
    """The network's output for one hypothesis."""

    log_probabilities: Array
    candidates: list[tuple[int, float]]  # the best tokens first, scored for the language
    durations: list[tuple[int, float]]  # the likely ones, with their log probabilities
    state: Array  # to go on from, if a token is emitted


@dataclass(frozen=True)
class Transducer:
    """What the search needs to know of the model."""

    texts: Sequence[str]  # of the tokens
    blank: int
    most_at_frame: int
    initial_state: Array


class Search:
    """The hypotheses at the earliest frame go first, so that those with one text meet and merge."""

    def __init__(self, model: Transducer, frames: int, terms: TermTree) -> None:
        self.model, self.frames, self.terms = model, frames, terms
        self.beam = [Hypothesis(0.0, 0, model.initial_state)]

    def waiting(self) -> list[Hypothesis]:
        """The hypotheses that need a step of the network. There are none at the end."""
        frame = min(one.frame for one in self.beam)
        return [one for one in self.beam if one.frame == frame < self.frames]

    def advance(self, waiting: list[Hypothesis], steps: Sequence[Step]) -> None:
        pool = [one for one in self.beam if one.frame != waiting[0].frame]
        for one, step in zip(waiting, steps, strict=True):
            for before, token, score, term in self._options(one, step):
                pool += self._extended(before, step, token, score, term)
        self.beam = _pruned(pool)

    def best(self) -> list[Token]:
        whole = [_with_term_ended(one) for one in self.beam if not one.term or one.term.texts]
        return list(max(whole, key=lambda one: one.score).tokens)

    def _options(
        self, one: Hypothesis, step: Step
    ) -> Iterator[tuple[Hypothesis, int, float, TermTree | None]]:
        """Each way on: the hypothesis to extend, a token, its score, and the place in a term."""
        texts, blank, term = self.model.texts, self.model.blank, one.term
        # A term is a whole word: it earns its boost only where the word ends.
        ended = _with_term_ended(one) if not term or term.texts else None
        for token, score in step.candidates:
            if token == blank:
                yield one, token, score, term
            elif ended and not (term and texts[token][0].isalnum()):
                yield ended, token, score, None
        trees = [(one, term)] if term else []
        if ended and self.terms.children and any(texts[t][0] == "▁" for t, _ in step.candidates):
            trees.append((ended, self.terms))
        for before, tree in trees:
            for token in tree.affordable(step.log_probabilities):  # whatever the language
                yield before, token, float(step.log_probabilities[token]), tree.children[token]

    def _extended(
        self, one: Hypothesis, step: Step, token: int, score: float, term: TermTree | None
    ) -> Iterator[Hypothesis]:
        for duration, duration_score in step.durations:
            total = one.score + score + duration_score
            if token == self.model.blank:
                frame = min(one.frame + max(1, duration), self.frames)
                yield Hypothesis(total, frame, one.state, one.tokens, one.text, 0, term)
                continue
            # A term's token takes the likeliest one's score: the user asked for it.
            likelihood = step.log_probabilities.max() if term else step.log_probabilities[token]
            new = Token(token, self.model.texts[token], one.frame, duration, float(likelihood))
            moves = duration or int(one.tokens_at_frame + 1 == self.model.most_at_frame)
            yield Hypothesis(
                total,
                min(one.frame + moves, self.frames),
                step.state,
                (*one.tokens, new),
                hash((one.text, token)),
                0 if moves else one.tokens_at_frame + 1,
                term,
            )


def _with_term_ended(one: Hypothesis) -> Hypothesis:
    if not one.term:
        return one
    texts = one.term.texts
    own = zip(one.tokens[-len(texts) :], texts, strict=True)
    spelt = (token._replace(text=text, in_term=True) for token, text in own)
    tokens = (*one.tokens[: -len(texts)], *spelt)
    return one._replace(score=one.score + one.term.boost, tokens=tokens, term=None)


def _pruned(pool: list[Hypothesis]) -> list[Hypothesis]:
    """Those inside a term have a beam of their own, as they may never earn their boost."""
    merged: dict[tuple[int, int, TermTree | None], Hypothesis] = {}
    for one in sorted(pool, key=_most_score, reverse=True):
        if same := merged.get(key := (one.text, one.frame, one.term)):
            one = same._replace(score=same.score + log1p(exp(one.score - same.score)))
        merged[key] = one
    ranked = sorted(merged.values(), key=_most_score, reverse=True)
    plain, in_terms = [one for one in ranked if not one.term], [one for one in ranked if one.term]
    return [
        one for one in plain[:BEAM] + in_terms[:BEAM] if _most_score(one) >= plain[0].score - WIDTH
    ]


def _most_score(one: Hypothesis) -> float:
    return one.score + (one.term.most_boost if one.term else 0)
