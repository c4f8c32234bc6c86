"""Ranks sentences by how well they answer and read."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from burble.markov.arrays import Array, flatten
from burble.markov.grammar import readability
from burble.markov.model import Model
from burble.markov.subject import Subject, bags, cosines
from burble.markov.weights import WEIGHTS, length_cost
from burble.text.tokens import Mark, is_question, join_characters, terms_of


def ranked(
    model: Model,
    grown: list[list[int]],
    subject: Subject,
    prompt: str,
    earlier: Sequence[str],
    rng: Generator,
) -> list[list[int]]:
    """The distinct paths, best first."""
    paths = list({tuple(path): path for path in grown}.values())
    if not paths:
        return []
    positions, owners = flatten(paths)
    scores = readability(model.chain, positions, owners, rng)
    if is_question(prompt):
        scores -= WEIGHTS.asking_back * (
            np.bincount(owners, model.chain.corpus.marks_at(positions) == Mark.QUESTION) > 0
        )
    if model.layout.unit == "word":
        terms = model.words.terms_at(positions)
    else:
        texts = (join_characters(model.chain.corpus.spell(path)) for path in paths)
        terms, owners = flatten([terms_of(text) or [0] for text in texts])
    scores += _relevance(model, terms, owners, subject) - _echoing(terms, owners, prompt, earlier)
    return [paths[n] for n in np.argsort(-scores, kind="stable").tolist()]


def _relevance(model: Model, terms: Array, owners: Array, subject: Subject) -> Array:
    words, bag = np.bincount(owners), bags(terms, owners)
    scores: Array = (
        cosines(model, subject.words, *bag)
        + WEIGHTS.coverage * np.bincount(bag[1], subject.stakes.of(bag[0]))
        + WEIGHTS.opening * subject.openings.of(terms[words.cumsum() - words])
        - length_cost(words)
        - WEIGHTS.repetition * (1 - np.bincount(bag[1]) / words)
    )
    return scores


def _echoing(terms: Array, owners: Array, prompt: str, earlier: Sequence[str]) -> Array:
    def share_in(text: str) -> Array:
        is_in = np.isin(terms, np.array(terms_of(text), np.uint32))
        return np.bincount(owners, is_in) / np.bincount(owners)

    echo = np.maximum(share_in(prompt) - WEIGHTS.free_echo, 0)
    recap = np.maximum(share_in(" ".join(earlier[-2:])) - WEIGHTS.free_recap, 0)
    costs: Array = WEIGHTS.echo * echo + WEIGHTS.recap * recap
    return costs
