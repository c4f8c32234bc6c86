"""Ranks sentences by how well they answer and read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from burble.markov.arrays import Array, flatten
from burble.markov.grammar import readability
from burble.markov.model import Model
from burble.markov.subject import Subject, bags, cosines
from burble.markov.wanted import Wanted
from burble.markov.weights import WEIGHTS
from burble.text.tokens import Mark, is_question, terms_of


@dataclass(frozen=True)
class Ranking:
    model: Model
    prompt: str
    earlier: Sequence[str]
    wanted: Wanted
    rng: Generator

    def of(self, grown: list[list[int]], subject: Subject) -> list[list[int]]:
        """The distinct paths, best first."""
        model, paths = self.model, list({tuple(path): path for path in grown}.values())
        if not paths:
            return []
        positions, owners = flatten(paths)
        scores = readability(model.chain, positions, owners, self.rng)
        if is_question(self.prompt):
            asks = model.chain.corpus.marks_at(positions) == Mark.QUESTION
            scores -= WEIGHTS.asking_back * (np.bincount(owners, asks) > 0)
        if model.is_in_words:
            terms = model.words.terms_at(positions)
        else:
            terms, owners = flatten([terms_of(model.spell(path)) or [0] for path in paths])
        scores += self._relevance(terms, owners, subject) - self._echoing(terms, owners)
        return [paths[n] for n in np.argsort(-scores, kind="stable").tolist()]

    def _relevance(self, terms: Array, owners: Array, subject: Subject) -> Array:
        words, bag = np.bincount(owners), bags(terms, owners)
        scores: Array = (
            cosines(self.model, subject.words, *bag)
            + WEIGHTS.coverage * np.bincount(bag[1], subject.stakes.of(bag[0]))
            + WEIGHTS.opening * subject.openings.of(terms[words.cumsum() - words])
            - self.wanted.length_cost(words)
            - WEIGHTS.repetition * (1 - np.bincount(bag[1]) / words)
        )
        return scores

    def _echoing(self, terms: Array, owners: Array) -> Array:
        def share_in(text: str) -> Array:
            is_in = np.isin(terms, np.array(terms_of(text), np.uint32))
            return np.bincount(owners, is_in) / np.bincount(owners)

        echo = np.maximum(share_in(self.prompt) - WEIGHTS.free_echo, 0)
        recap = np.maximum(share_in(" ".join(self.earlier[-2:])) - WEIGHTS.free_recap, 0)
        costs: Array = WEIGHTS.echo * echo + WEIGHTS.recap * recap
        return costs
