"""How well a splice or a sentence reads, judged by punctuation and by what the room has said."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from burble.markov.arrays import Array
from burble.markov.chain import Chain
from burble.markov.corpus import Corpus
from burble.markov.vocabulary import BOUNDARY
from burble.markov.weights import WEIGHTS
from burble.text.tokens import Mark

_SAMPLES = 24  # of the places at which a pair of tokens stands
_REACH = 10  # tokens on each side of a splice


class Splices(NamedTuple):
    cost: Array
    context: Array  # how many tokens agree
    is_new: Array  # whether it makes anything that is not in one of its two messages


class _Side(NamedTuple):
    """Two places, compared in one direction."""

    shared: Array  # tokens
    unshared: Array  # further tokens that their clauses have, together
    asks: Array  # for each of the two, whether its clause has a question mark at that end
    is_same: Array  # up to the edge of their messages


def readability(chain: Chain, positions: Array, owners: Array, rng: Generator) -> Array:
    """For each path. `owners` says to which each position belongs."""
    lengths = np.bincount(owners)
    familiar = np.log(np.clip(chain.pair_counts(positions), 1, WEIGHTS.common_pair))
    cuts = np.flatnonzero((np.diff(positions) != 1) & (np.diff(owners) == 0))
    splices = compared(chain.corpus, positions[cuts], positions[cuts + 1] - 1)
    stops = lengths.cumsum()
    scores: Array = (
        WEIGHTS.fluency * np.bincount(owners, familiar) / lengths
        + WEIGHTS.beginning * _at_edge(chain, positions[stops - lengths] + 1, -2, rng)
        + WEIGHTS.ending * _at_edge(chain, positions[stops - 1], 1, rng)
        - np.bincount(owners[cuts], splices.cost * splices.is_new, len(lengths))
    )
    return scores


def _at_edge(chain: Chain, positions: Array, offset: int, rng: Generator) -> Array:
    """The logarithm of how often the pair that ends at each position has a boundary beside it."""
    others, owners = chain.recurrences(positions, True, _SAMPLES, rng)
    edges = chain.corpus.keys.values.take(others + offset, mode="clip") == BOUNDARY
    hits, tries = (
        np.bincount(owners, edges, len(positions)),
        np.bincount(owners, None, len(positions)),
    )
    share: Array = np.log((hits + 0.5) / (tries + 1))
    return share


def compared(corpus: Corpus, left: Array, right: Array) -> Splices:
    """Each joins what leads up to a left position with what follows its word at the right.

    Where both messages begin or end a clause with the words that they share, nothing is left open.
    """
    windows = np.stack([left, right])[:, :, None] + np.arange(-_REACH, _REACH + 1)
    windows = windows.clip(0, len(corpus.keys.values) - 1)
    keys, marks = corpus.keys.values[windows], corpus.marks_at(windows)
    before = _side(keys[:, :, _REACH::-1], marks[:, :, _REACH::-1])
    after = _side(keys[:, :, _REACH + 1 :], marks[:, :, _REACH:-1])  # a mark ends its token
    risk = np.log1p(np.minimum(before.unshared, after.unshared))
    risk += WEIGHTS.far_side * np.log1p(np.maximum(before.unshared, after.unshared))
    risk *= WEIGHTS.agreement ** (before.shared + after.shared - 2)
    risk += WEIGHTS.changed_mood * ((after.asks[0] != after.asks[1]) & (before.unshared > 0))
    cost = WEIGHTS.splice + WEIGHTS.open_clause * risk
    return Splices(cost, before.shared, ~(before.is_same | after.is_same))


def _side(keys: Array, marks: Array) -> _Side:
    """Both have a row of tokens for each of the two places and each splice, nearest first."""
    same = np.logical_and.accumulate(keys[0] == keys[1], axis=1)
    is_edge = (keys == BOUNDARY) | (marks != Mark.NONE)
    is_edge[:, :, -1] = True
    shared, clause = same.sum(axis=1), is_edge.argmax(axis=2)
    mark = np.take_along_axis(marks, clause[:, :, None], axis=2)[:, :, 0]
    return _Side(
        shared,
        (np.maximum(clause - shared, 0) + WEIGHTS.comma * (mark == Mark.PAUSE)).sum(axis=0),
        mark == Mark.QUESTION,
        (same & (keys[0] == BOUNDARY)).any(axis=1),
    )
