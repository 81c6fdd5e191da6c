"""The user's vocabulary, as a prefix tree of Parakeet's tokens."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import log

import numpy as np
from tokenizers import Tokenizer

from transcriber.arrays import Array
from transcriber.asr.engines.parakeet.spelling import spellings

# A term replaces the likeliest text if it costs less log probability than its boost. The boost
# grows with its length, and falls with the log of the number of terms, as each is then less likely.
BOOST_PER_CHARACTER, LIST_PENALTY = 1.0, 0.5


@dataclass(eq=False)
class TermTree:
    children: dict[int, TermTree] = field(default_factory=dict)
    texts: Sequence[str] = ()  # of the tokens of the term that ends here, if one does
    boost: float = 0  # of that term
    most_boost: float = 0  # of any term that passes through here

    def add(self, tokens: Sequence[int], texts: Sequence[str], boost: float) -> None:
        node = self
        for token in tokens:
            node = node.children.setdefault(token, TermTree())
            node.most_boost = max(node.most_boost, boost)
        node.texts, node.boost = texts, boost

    def affordable(self, log_probabilities: Array) -> list[int]:
        """The next tokens whose cost, against the likeliest one, a term's boost could repay."""
        tokens, boosts = self._next
        return list(tokens[log_probabilities[tokens] + boosts > log_probabilities.max()].tolist())

    @cached_property
    def _next(self) -> tuple[Array, Array]:
        boosts = [child.most_boost for child in self.children.values()]
        return np.array([*self.children], int), np.array(boosts)


def term_tree(terms: Sequence[str], tokenizer: Tokenizer) -> tuple[TermTree, list[str]]:
    """The tree, and the terms that the model cannot spell."""
    tree, ignored = TermTree(), []
    for term in terms:
        boost = max(0.0, BOOST_PER_CHARACTER * len(term) - LIST_PENALTY * log(len(terms)))
        if not (found := list(spellings(term, tokenizer))):
            ignored.append(term)
        for tokens, texts in found:
            tree.add(tokens, texts, boost)
    return tree, ignored
