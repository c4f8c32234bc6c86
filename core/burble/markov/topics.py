"""Which messages use a term, and how much the term tells of a subject."""

from collections.abc import Sequence

import numpy as np

from burble.markov.arrays import Array, Groups, counted_in, distinct, latest, pack, unpack
from burble.markov.corpus import Corpus
from burble.markov.weights import WEIGHTS

_NEARBY = 20  # messages


class Topics:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._postings: list[Groups] = []
        self._bursts: list[Array] = []  # for each term: its uses that closely follow another

    def invalidate(self, level: int) -> None:
        del self._postings[level:], self._bursts[level:]

    def complete(self, levels: Sequence[tuple[int, int]]) -> None:
        """Build the missing levels, each for a range of messages."""
        for first, stop in levels[len(self._postings) :]:
            postings = Groups.of_sorted(*unpack(distinct(self._uses(first, stop))))
            is_close = np.diff(postings.values, prepend=np.uint32(0)) <= _NEARBY
            is_close[postings.bounds[:-1]] = False
            self._postings.append(postings)
            self._bursts.append(np.add.reduceat(is_close, postings.bounds[:-1], dtype=np.uint32))

    def _uses(self, first: int, stop: int) -> Array:
        """Each word of these messages, as its term packed with its message."""
        starts = self._corpus.starts.values[first : stop + 1]
        messages = np.repeat(np.arange(first, stop, dtype=np.uint32), np.diff(starts))
        return pack(self._corpus.terms_at(slice(int(starts[0]), int(starts[-1]))), messages)

    def frequency(self, terms: Array) -> Array:
        """In how many messages each term stands."""
        return counted_in(self._postings, terms)

    def has_all(self, terms: Sequence[int]) -> bool:
        return bool(self.frequency(np.array(terms)).all())

    def salience(self, terms: Array) -> Array:
        """High for a rare term that comes in bursts, as "printer" does and "wonder" does not."""
        count, uses, bursts = len(self._corpus.starts.values) - 1, 0, 0
        for groups, close in zip(self._postings, self._bursts, strict=True):
            slots, is_known = groups.slots(terms)
            uses += is_known * (groups.bounds[slots + 1] - groups.bounds[slots])
            bursts += is_known * close[slots]
        scattered = uses * (1 - uses / count) ** _NEARBY  # those that chance leaves apart
        excess = np.maximum(bursts - (uses - scattered), 0)
        doubt, prior = WEIGHTS.burst_doubt, WEIGHTS.burst_prior
        burstiness = (excess + doubt * prior) / (scattered + doubt) / prior
        salience: Array = np.log((count + 1) / (uses + 0.5)) * burstiness**WEIGHTS.burst_power
        return salience

    def using(self, terms: Array, most: int) -> tuple[Array, Array]:
        """The latest messages that use each term, and the index of that term."""
        return latest(self._postings, terms, most)

    def commonest(self, most: int) -> Array:
        terms = np.unique(np.concatenate([groups.keys for groups in self._postings]))
        terms = terms[terms != 0]
        common: Array = terms[np.argsort(-self.frequency(terms), kind="stable")[:most]]
        return common

    @property
    def nbytes(self) -> int:
        return sum(g.nbytes + b.nbytes for g, b in zip(self._postings, self._bursts, strict=True))
