"""Makes many sentences from the messages on a subject. A path is a list of corpus positions."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from burble.markov.arrays import Array, best, pack, unroll
from burble.markov.grammar import compared
from burble.markov.model import Model
from burble.markov.subject import Subject
from burble.markov.walk import Walker
from burble.markov.wanted import Wanted
from burble.markov.weights import WEIGHTS

STAY = {"word": 0.82, "character": 0.95}  # the chance of reading on in the same message
_WALKS = {"word": 176, "character": 64}
# Each step of crossing keeps only the most promising for the next, which costs more.
_CUTS, _PARTNERS_EACH, _EXAMINED, _KEPT = 600, 8, 2000, 200
_LONGEST_SOURCE = 100  # tokens


def walked(model: Model, walker: Walker, subject: Subject, rng: Generator) -> list[list[int]]:
    """Both ways from the subject's weightiest words, where the room used them."""
    count, stay = _WALKS[model.layout.unit], STAY[model.layout.unit]
    starts, stops = model.words.spans(subject.messages)
    positions, owners = unroll(starts, stops)
    lengths = (stops - starts)[owners]
    odds = subject.words.of(model.words.terms_at(positions)) ** 2
    odds = (odds * subject.closeness[owners] / np.sqrt(lengths)).cumsum()
    chosen = odds.searchsorted(rng.random(count) * odds[-1])
    # The chain may be in characters: go equally far into the same message.
    first, stop = model.chain.corpus.spans(subject.messages[owners[chosen]])
    offsets = (positions - starts[owners])[chosen] * (stop - first) // lengths[chosen]
    return list(filter(None, map(replace(walker, stay=stay).around, (first + offsets).tolist())))


def crossed(
    model: Model, walker: Walker, subject: Subject, wanted: Wanted, rng: Generator
) -> list[list[int]]:
    """The walks with a single splice: one message up to some words, and another from them on.

    Thousands of these can be compared at once, and so enough of them splice well.
    """
    own, head_worth, tail_worth = _cuts(model, subject)
    others, cuts = model.chain.recurrences(own, walker.order > 1, _PARTNERS_EACH, rng)
    left, right = np.concatenate([own[cuts], others]), np.concatenate([others, own[cuts]])
    first, stop = model.words.spans(model.words.messages_at(left))
    stop = np.roll(stop, len(others))  # the right ones are the left ones with their halves swapped
    promise = np.concatenate([head_worth[cuts], tail_worth[cuts]])
    promise -= wanted.length_cost(left - first + stop - right)
    examined = best(promise, _EXAMINED)
    splices = compared(model.words, left[examined], right[examined])
    is_valid = splices.is_new & (splices.context >= walker.order)
    examined = examined[is_valid]
    kept = examined[best(promise[examined] - splices.cost[is_valid], _KEPT)]
    edges = (edge[kept].tolist() for edge in (first, left + 1, right + 1, stop))
    return [[*range(a, b), *range(c, d)] for a, b, c, d in zip(*edges, strict=True)]


def _cuts(model: Model, subject: Subject) -> tuple[Array, Array, Array]:
    """Positions in the subject's messages, and how close each message is up to there, and on."""
    starts, stops = model.words.spans(subject.messages)
    positions, owners = unroll(starts, np.minimum(stops, starts + _LONGEST_SOURCE))
    terms = model.words.terms_at(positions)
    salience, ends = model.topics.salience(terms), np.bincount(owners).cumsum()
    is_first_use = np.zeros(len(terms), bool)
    is_first_use[np.unique(pack(owners, terms), return_index=True)[1]] = True

    def halves(values: Array) -> Array:
        sums = np.concatenate([[0], values.cumsum()])
        return np.stack(
            [sums[1:] - sums[np.append(0, ends)[owners]], sums[ends[owners]] - sums[:-1]]
        )

    worth = halves(subject.words.of(terms) * salience * is_first_use)
    worth /= np.sqrt(halves(salience**2) + WEIGHTS.length_damping)
    worth += WEIGHTS.coverage * halves(subject.stakes.of(terms) * is_first_use)
    worth += WEIGHTS.source * np.log(subject.closeness[owners] + 0.01)
    worth[
        halves(1 - model.words.glued_at(positions) / 2) >= (model.layout.guarded_run or np.inf)
    ] = -1
    chosen = best(worth.max(axis=0), _CUTS)
    return positions[chosen], worth[0, chosen], worth[1, chosen]
