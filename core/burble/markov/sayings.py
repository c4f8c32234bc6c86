"""Finds short messages by all of their words, whatever their case, order or punctuation."""

from collections.abc import Sequence

import numpy as np

from burble.markov.arrays import Array, Groups, counted_in, flatten, latest, unroll
from burble.markov.corpus import Corpus

LONGEST_SAYING = 12  # tokens


def signatures(terms: Array, owners: Array) -> Array:
    """A number for each text. Smileys count only where there are no words."""
    words, everything = (np.bincount(owners, some) for some in (terms * (terms % 2), terms))
    return np.where(words > 0, words, everything).astype(np.int64)


class Sayings:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._levels: list[Groups] = []

    def invalidate(self, level: int) -> None:
        del self._levels[level:]

    def complete(self, levels: Sequence[tuple[int, int]]) -> None:
        """Build the missing levels, each for a range of messages."""
        for first, stop in levels[len(self._levels) :]:
            self._levels.append(Groups.inverting(self.of(np.arange(first, stop)), first))

    def of(self, messages: Array) -> Array:
        """The signature of each, or 0 for one that is too long."""
        starts, stops = self._corpus.spans(messages)
        is_short = (stops - starts <= LONGEST_SAYING) & (stops > starts)
        positions, owners = unroll(starts[is_short], stops[is_short])
        found = np.zeros(len(messages), np.int64)
        found[is_short] = signatures(self._corpus.terms_at(positions), owners)
        return found

    def has(self, terms: list[int]) -> bool:
        """Whether these are the words of a message."""
        is_short = 0 < len(terms) <= LONGEST_SAYING
        return is_short and bool(self.frequency(signatures(*flatten([terms])))[0])

    def frequency(self, wanted: Array) -> Array:
        return counted_in(self._levels, wanted)

    def messages(self, wanted: Array, most: int) -> tuple[Array, Array]:
        """The latest with each signature, and the index of that."""
        return latest(self._levels, wanted, most)

    @property
    def nbytes(self) -> int:
        return sum(groups.nbytes for groups in self._levels)
