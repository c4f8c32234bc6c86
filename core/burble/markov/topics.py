"""Which messages use a term, and which messages answered them."""

import numpy as np

from burble.markov.arrays import Array, Groups, distinct, pack, unpack, unroll
from burble.markov.corpus import Corpus


class Topics:
    """Built on first use, since only the chat style and the statistics need it."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._postings: list[Groups] = []
        self._answers: list[Groups] = []

    def invalidate(self, level: int) -> None:
        del self._postings[level:], self._answers[level:]

    def complete(self, levels: list[int], parents: Array) -> None:
        """Build the missing levels. Each entry of `levels` is the first message of one."""
        spans = list(zip(levels, [*levels[1:], len(parents)], strict=True))
        for first, stop in spans[len(self._postings) :]:
            self._postings.append(Groups.of_sorted(*unpack(distinct(self._uses(first, stop)))))
            answers = np.flatnonzero(parents[first:stop]) + first
            answers = answers[parents[answers].argsort(kind="stable")]
            self._answers.append(Groups.of_sorted(parents[answers], answers.astype(np.uint32)))

    def _uses(self, first: int, stop: int) -> Array:
        """Each word of these messages, as its term packed with its message."""
        starts = self._corpus.starts.values[first : stop + 1]
        messages = np.repeat(np.arange(first, stop, dtype=np.uint32), np.diff(starts))
        return pack(self._corpus.terms_at(slice(int(starts[0]), int(starts[-1]))), messages)

    def frequency(self, terms: Array) -> Array:
        """In how many messages each term stands."""
        counts: Array = np.sum([groups.counts(terms) for groups in self._postings], axis=0)
        return counts

    def using(self, terms: Array, most: int) -> tuple[Array, Array]:
        """The latest messages that use each term, and the index of that term."""
        return _latest(self._postings, terms, most)

    def answering(self, ids: Array, most: int) -> tuple[Array, Array]:
        """The latest answers to each message id, and the index of that id."""
        return _latest(self._answers, ids, most)

    def commonest(self, most: int) -> Array:
        terms = np.unique(np.concatenate([groups.keys for groups in self._postings]))
        terms = terms[terms != 0]
        common: Array = terms[np.argsort(-self.frequency(terms), kind="stable")[:most]]
        return common

    @property
    def nbytes(self) -> int:
        return sum(groups.nbytes for groups in self._postings + self._answers)


def _latest(levels: list[Groups], keys: Array, most: int) -> tuple[Array, Array]:
    values, owners = [], []
    for groups in levels:
        starts, stops = groups.spans(keys)
        slots, owner = unroll(np.maximum(starts, stops - most), stops)
        values.append(groups.values[slots])
        owners.append(owner)
    return np.concatenate(values).astype(np.int64), np.concatenate(owners)
