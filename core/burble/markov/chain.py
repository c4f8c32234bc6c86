"""A Markov chain without counts: a corpus's positions, sorted by the tokens that start there.

All occurrences of a context lie side by side, so taking one at random and reading the next
token is a step with true frequencies, and reading the previous one is a step backwards.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from random import Random
from typing import Self

import numpy as np
from numpy.random import Generator

from burble.markov.arrays import Array, Groups, counted_in, pack, run_starts, unroll
from burble.markov.corpus import Corpus

_WORTH_CACHING = 1000  # occurrences of a context, above which its neighbours are remembered


class Index:
    """The sorted positions of a run of messages, grouped by their first two keys."""

    def __init__(self, pairs: Groups) -> None:
        self.pairs = pairs
        # Indexing a memoryview is several times faster than indexing its array.
        self._pairs, self._bounds = pairs.keys.data, pairs.bounds.data
        self.positions = pairs.values.data
        self._neighbours: dict[tuple[int, int, int], Array] = {}

    @classmethod
    def of(cls, keys: Array, positions: Array) -> Self:
        return cls(Groups.of_sorted(pack(keys[positions], keys[1:][positions]), positions))

    def find(self, keys: memoryview, context: Sequence[int]) -> tuple[int, int]:
        """The range of `positions` at which a context occurs."""
        pairs, bounds = self._pairs, self._bounds
        if len(context) == 1:
            first = context[0] << 32
            return bounds[bisect_left(pairs, first)], bounds[bisect_left(pairs, first + (1 << 32))]
        pair = context[0] << 32 | context[1]
        slot = bisect_left(pairs, pair)
        if slot == len(pairs) or pairs[slot] != pair:
            return 0, 0
        low, high = bounds[slot], bounds[slot + 1]
        for offset in range(2, len(context)):
            key_at = keys[offset:].__getitem__
            low = bisect_left(self.positions, context[offset], low, high, key=key_at)
            high = bisect_right(self.positions, context[offset], low, high, key=key_at)
        return low, high

    def spans_of(self, keys: Array) -> tuple[Array, Array]:
        """The range of `positions` at which each of some keys stands."""
        lowest = (pack(first, np.zeros_like(keys)) for first in (keys, keys + 1))
        starts, stops = (self.pairs.bounds[self.pairs.keys.searchsorted(pair)] for pair in lowest)
        return starts.astype(np.int64), stops.astype(np.int64)

    def neighbours(self, keys: Array, low: int, high: int, offset: int) -> Array:
        """The distinct keys that stand `offset` tokens from a range of positions."""
        found = self._neighbours.get((low, high, offset))
        if found is None:
            found = np.sort(keys[self.pairs.values[low:high].astype(np.int64) + offset])
            found = found[run_starts(found)]
            if high - low > _WORTH_CACHING:
                self._neighbours[low, high, offset] = found
        return found


class Chain:
    """Walks a corpus at any order below `depth`. A path is a list of corpus positions."""

    def __init__(self, corpus: Corpus, depth: int) -> None:
        self.corpus = corpus
        self.depth = depth
        self.indexes: list[Index] = []
        self.weights: Array | None = None  # of the messages, up to 1, if they differ

    def reindex(self, level: int, first: int, alive: Array) -> None:
        """Replace the indexes from `level` on with one over the messages from `first` on."""
        del self.indexes[level:]
        keys, starts = self.corpus.keys.values, self.corpus.starts.values[first:]
        positions = _sorted_positions(keys[starts[0] :], self.depth) + starts[0]
        self.indexes.append(Index.of(keys, positions))
        self.drop(np.flatnonzero(~alive[first:]) + first)

    def drop(self, messages: Array) -> None:
        """Take messages out of the indexes, so that no walk can reach them."""
        if not len(messages):
            return
        starts = self.corpus.starts.values
        gone = np.zeros(len(starts) - 1, bool)
        gone[messages] = True
        gone = np.repeat(gone, np.diff(starts))
        for level, index in enumerate(self.indexes):
            if len(slots := np.flatnonzero(gone[index.pairs.values])):
                self.indexes[level] = Index(index.pairs.without(slots))

    def pick(self, context: Sequence[int], rng: Random) -> int | None:
        """A random position at which a context occurs."""
        position = self._pick_any(context, rng)
        while self.weights is not None and position is not None:
            [message] = self.corpus.messages_at([position])
            if rng.random() < self.weights[message]:
                break
            position = self._pick_any(context, rng)
        return position

    def _pick_any(self, context: Sequence[int], rng: Random) -> int | None:
        keys, total, chosen = self.corpus.keys.values.data, 0, None
        for index in self.indexes:
            low, high = index.find(keys, context)
            total += high - low
            # Reservoir sampling: every occurrence in every index is equally likely.
            if (slot := low + int(rng.random() * total)) < high:
                chosen = index.positions[slot]
        return chosen

    def neighbours(self, context: Sequence[int], offset: int) -> Array:
        """The distinct keys that stand `offset` tokens from the start of a context."""
        keys = self.corpus.keys.values
        found = [i.neighbours(keys, *i.find(keys.data, context), offset) for i in self.indexes]
        return found[0] if len(found) == 1 else np.unique(np.concatenate([keys[:0], *found]))

    def recurrences(
        self, positions: Array, in_pairs: bool, most: int, rng: Generator
    ) -> tuple[Array, Array]:
        """Some places with the same token, or the same pair up to it, and each position's index."""
        keys, found, owners = self.corpus.keys.values, [], []
        for index in self.indexes:
            if in_pairs:
                starts, stops = index.pairs.spans(pack(keys[positions - 1], keys[positions]))
            else:
                starts, stops = index.spans_of(keys[positions])
            counts = np.minimum(stops - starts, most)
            steps, owner = unroll(np.zeros_like(counts), counts)
            # One from each equal part of the range, and so what follows differs as far as it can.
            parts = (steps + rng.random(len(steps))) / counts[owner]
            slots = starts[owner] + (parts * (stops - starts)[owner]).astype(np.int64)
            found.append(index.pairs.values[slots].astype(np.int64) + int(in_pairs))
            owners.append(owner)
        return np.concatenate(found), np.concatenate(owners)

    def pair_counts(self, positions: Array) -> Array:
        """How often the pair of tokens that ends at each position occurs."""
        keys = self.corpus.keys.values
        pairs, slots = np.unique(pack(keys[positions - 1], keys[positions]), return_inverse=True)
        counts: Array = counted_in([index.pairs for index in self.indexes], pairs)[slots]
        return counts


def _sorted_positions(keys: Array, depth: int) -> Array:
    """All positions but the last, ordered by the `depth` keys that start at each.

    A radix sort. Each pass packs as many keys as fit above the previous rank, since numpy
    sorts plain integers many times faster than it argsorts.
    """
    count = len(keys) - 1
    rank_bits, key_bits = count.bit_length(), max(1, int(keys.max()).bit_length())
    per_pass = (64 - rank_bits) // key_bits
    padded = np.concatenate([keys, np.zeros(depth, keys.dtype)])
    order = ranks = np.arange(count, dtype=np.uint32)
    for stop in range(depth, 0, -per_pass):
        packed = np.zeros(count, np.uint64)
        for offset in range(max(0, stop - per_pass), stop):
            packed <<= np.uint64(key_bits)
            packed |= padded[offset:][order]
        packed <<= np.uint64(rank_bits)
        packed |= ranks
        packed.sort()
        packed &= np.uint64((1 << rank_bits) - 1)
        order = order[packed.view(np.int64)]
    return order
