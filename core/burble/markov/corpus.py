"""A room's messages as one array of token numbers."""

from array import array
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from burble.markov.arrays import Array, Column
from burble.text.tokens import GLUE, term_of

BOUNDARY = 0  # the token between messages: it ends one and starts the next
_BYTES_PER_SPELLING = 150  # a string, its slot in the list and its entry in the dict
_SEPARATOR = "\r"
_CHUNK = 1 << 18  # bytes of vocabulary restored at a time, so that other threads get turns


class Vocabulary(dict[str, int]):
    """Numbers each spelling on first sight.

    A token's *key* is the token that it matches as; its *term* is what it is about.
    """

    def __init__(self, fold_case: bool) -> None:
        super().__init__({"": BOUNDARY})
        self.fold_case = fold_case
        self.spellings = [""]
        self.key_of = array("I", [BOUNDARY])
        self.term_of = array("I", [0])
        self.glued = bytearray(1)

    def __missing__(self, spelling: str) -> int:
        plain = spelling.removeprefix(GLUE)
        plain = plain.lower() if self.fold_case else plain
        key = len(self) if plain == spelling else self[plain]
        token = self[spelling] = len(self)
        self.spellings.append(spelling)
        self.key_of.append(key)
        self.term_of.append(term_of(spelling) if key == token else self.term_of[key])
        self.glued.append(spelling[0] == GLUE)
        return token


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
        tokens = np.fromiter(map(self.vocabulary.__getitem__, spellings), np.uint32, len(spellings))
        self.starts.extend(np.flatnonzero(tokens == BOUNDARY) + len(self.tokens.values))
        self.tokens.extend(tokens)
        self.keys.extend(np.frombuffer(self.vocabulary.key_of, np.uint32)[tokens])

    def spell(self, positions: Sequence[int]) -> list[str]:
        spellings, tokens = self.vocabulary.spellings, self.tokens.values.data
        return [spellings[tokens[position]] for position in positions]

    def terms_at(self, positions: Array | slice) -> Array:
        terms: Array = np.frombuffer(self.vocabulary.term_of, np.uint32)[
            self.tokens.values[positions]
        ]
        return terms

    def spans(self, messages: Array) -> tuple[Array, Array]:
        """Where the tokens of each message start and stop."""
        starts = self.starts.values
        return starts[messages].astype(np.int64) + 1, starts[messages + 1].astype(np.int64)

    def messages_at(self, positions: Sequence[int]) -> Array:
        return self.starts.values.searchsorted(np.array(positions, np.uint32), "right") - 1

    @property
    def nbytes(self) -> int:
        arrays = 2 * self.tokens.values.nbytes + self.starts.values.nbytes
        return arrays + _BYTES_PER_SPELLING * len(self.vocabulary)

    def dump(self) -> dict[str, Array]:
        spellings = _SEPARATOR.join([*self.vocabulary.spellings[1:], ""]).encode()
        return {
            "spellings": np.frombuffer(spellings, np.uint8),
            "key_of": np.array(self.vocabulary.key_of, np.uint32),
            "term_of": np.array(self.vocabulary.term_of, np.uint32),
            "glued": np.array(self.vocabulary.glued, np.uint8),
            "tokens": self.tokens.values,
        }

    def restore(self, arrays: Mapping[str, Array]) -> None:
        vocabulary, encoded, start = self.vocabulary, arrays["spellings"].tobytes(), 0
        while start < len(encoded):
            stop = encoded.index(_SEPARATOR.encode(), min(start + _CHUNK, len(encoded) - 1))
            spellings, first = encoded[start:stop].decode().split(_SEPARATOR), len(vocabulary)
            vocabulary.update(zip(spellings, range(first, first + len(spellings)), strict=True))
            vocabulary.spellings += spellings
            start = stop + 1
        vocabulary.key_of = array("I", arrays["key_of"].tobytes())
        vocabulary.term_of = array("I", arrays["term_of"].tobytes())
        vocabulary.glued = bytearray(arrays["glued"].tobytes())
        tokens = arrays["tokens"]
        self.tokens = Column(tokens, np.uint32)
        self.keys = Column(arrays["key_of"][tokens], np.uint32)
        self.starts = Column(np.flatnonzero(tokens == BOUNDARY), np.uint32)
