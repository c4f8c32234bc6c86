"""The copy guard: fingerprints of everything that is too long to repeat.

A word counts two and a piece of an unspaced script one, so the limits are a whole message of 6
words or about 12 such characters, and a run of 13 words or about 26 characters.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from burble.markov.arrays import Array, distinct
from burble.markov.corpus import Corpus
from burble.markov.vocabulary import BOUNDARY

LONGEST_RUN, _WHOLE_MESSAGE = 13, 6  # words
_BASE = 0x9E3779B97F4A7C15  # odd, so it has an inverse modulo 2**64
_INVERSE = pow(_BASE, -1, 1 << 64)
_CHUNK = 1 << 17  # tokens fingerprinted at a time, to bound the temporaries


class Quotes:
    def __init__(self, corpus: Corpus, run: int) -> None:
        """`run` is in words. With 0, nothing counts as a quote."""
        self._corpus, self._run, self._whole = corpus, 2 * run, 2 * min(run, _WHOLE_MESSAGE)
        self.tables: list[Array] = []

    def reindex(self, level: int, first: int) -> None:
        """Replace the tables from `level` on with one over the messages from `first` on."""
        if not self._run:
            return
        starts = self._corpus.starts.values[first:]
        cuts = starts.searchsorted(np.arange(starts[0], starts[-1], _CHUNK, dtype=np.uint32))
        chunks = (starts[low : high + 1] for low, high in pairwise([*cuts, len(starts) - 1]))
        prints = [self._quotable(chunk) for chunk in chunks if len(chunk) > 1]
        self.tables[level:] = [distinct(np.concatenate(prints))]

    def found_in(self, terms: Sequence[int]) -> bool:
        """Whether any stretch of these terms is something that may not be repeated."""
        if len(terms) < self._whole // 2 or not self._run:
            return False
        prints = _fingerprints(
            np.array(terms, np.uint64), *_all_stretches(len(terms), self._whole // 2, self._run)
        )
        return any(
            len(table) and (table.take(table.searchsorted(prints), mode="clip") == prints).any()
            for table in self.tables
        )

    def _quotable(self, boundaries: Array) -> Array:
        span = slice(int(boundaries[0]), int(boundaries[-1]) + 1)
        tokens = self._corpus.tokens.values[span]
        widths = np.where(tokens == BOUNDARY, 0, 2 - self._corpus.glued_at(span))
        before = np.concatenate([[0], widths.cumsum(dtype=np.int64)])
        edges = (boundaries - boundaries[0]).astype(np.int64)
        firsts, stops = edges[:-1] + 1, edges[1:]
        stop_of = np.repeat(stops, np.diff(edges))
        terms = self._corpus.terms_at(span)
        words = np.flatnonzero(terms % 2)  # it is as much a quote without the smileys around it
        low, high = words.searchsorted(firsts), words.searchsorted(stops)
        firsts = np.concatenate([firsts, words[low[low < high]]])
        stops = np.concatenate([stops, words[high[low < high] - 1] + 1])
        size = before[stops] - before[firsts]
        whole = (size >= self._whole) & (size < self._run)
        runs = np.flatnonzero((before[stop_of] - before[:-2] >= self._run) & (widths[:-1] > 0))
        return _fingerprints(
            terms,
            np.concatenate([firsts[whole], runs]),
            np.concatenate([stops[whole], before.searchsorted(before[runs] + self._run)]),
            _powers(len(tokens)),
        )


def _fingerprints(terms: Array, starts: Array, stops: Array, powers: tuple[Array, Array]) -> Array:
    """A polynomial hash of each `terms[start:stop]` that does not depend on where it stands."""
    rising, falling = powers
    sums = np.zeros(len(terms) + 1, np.uint64)
    np.add.accumulate(terms * rising, out=sums[1:])
    prints: Array = (sums[stops] - sums[starts]) * falling[starts]
    return prints


def _powers(count: int) -> tuple[Array, Array]:
    return (
        np.full(count, _BASE, np.uint64).cumprod(),
        np.full(count, _INVERSE, np.uint64).cumprod(),
    )


@cache
def _all_stretches(count: int, fewest: int, most: int) -> tuple[Array, Array, tuple[Array, Array]]:
    starts, stops = np.triu_indices(count + 1, fewest)
    short = stops - starts <= most
    return starts[short], stops[short], _powers(count)
