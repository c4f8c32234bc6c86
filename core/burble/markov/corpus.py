"""A room's messages as one array of token numbers."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from burble.markov.arrays import Array, Column, located
from burble.markov.vocabulary import BOUNDARY, Vocabulary


class Corpus:
    """Message `n` lies between the boundaries at `starts[n]` and `starts[n + 1]`."""

    def __init__(self, fold_case: bool) -> None:
        self.vocabulary = Vocabulary(fold_case)
        self.tokens = Column([BOUNDARY], np.uint32)
        self.keys = Column([BOUNDARY], np.uint32)
        self.starts = Column([0], np.uint32)

    def append(self, messages: Iterable[list[str]]) -> None:
        spellings: list[str] = []
        for message in messages:
            spellings += message
            spellings.append("")
        tokens = self.vocabulary.number(spellings)
        self.starts.extend(np.flatnonzero(tokens == BOUNDARY) + len(self.tokens.values))
        self.tokens.extend(tokens)
        self.keys.extend(np.frombuffer(self.vocabulary.key_of, np.uint32)[tokens])

    def spell(self, positions: Sequence[int]) -> list[str]:
        return self.vocabulary.spell(map(self.tokens.values.data.__getitem__, positions))

    def terms_at(self, positions: Array | slice) -> Array:
        terms: Array = np.frombuffer(self.vocabulary.term_of, np.uint32)[
            self.tokens.values[positions]
        ]
        return terms

    def marks_at(self, positions: Array) -> Array:
        marks: Array = np.frombuffer(self.vocabulary.marks, np.uint8)[self.tokens.values[positions]]
        return marks

    def glued_at(self, positions: Array | slice) -> Array:
        """1 for a piece of a script without spaces, which counts as half a word."""
        glued: Array = np.frombuffer(self.vocabulary.glued, np.uint8)[self.tokens.values[positions]]
        return glued

    def spans(self, messages: Array) -> tuple[Array, Array]:
        """Where the tokens of each message start and stop."""
        starts = self.starts.values
        return starts[messages].astype(np.int64) + 1, starts[messages + 1].astype(np.int64)

    def messages_at(self, positions: Sequence[int] | Array) -> Array:
        return located(self.starts.values, np.array(positions, np.uint32), "right") - 1

    @property
    def nbytes(self) -> int:
        return 2 * self.tokens.values.nbytes + self.starts.values.nbytes + self.vocabulary.nbytes

    def dump(self) -> dict[str, Array]:
        return self.vocabulary.dump() | {"tokens": self.tokens.values}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        self.vocabulary.restore(arrays)
        tokens = arrays["tokens"]
        self.tokens = Column(tokens, np.uint32)
        self.keys = Column(arrays["key_of"][tokens], np.uint32)
        self.starts = Column(np.flatnonzero(tokens == BOUNDARY), np.uint32)
