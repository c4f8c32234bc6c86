"""Numbers each spelling on first sight."""

from array import array
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import accumulate, count, filterfalse, pairwise, repeat
from threading import Thread

import numpy as np

from burble.markov.arrays import Array
from burble.text.tokens import GLUE, mark_of, term_of

BOUNDARY = 0  # the token between messages: it ends one and starts the next
_UNKNOWN = (1 << 32) - 1
_BYTES_PER_SPELLING = 150  # mostly its entry in the dict
_END = "\r"  # follows each spelling in the text of all of them
_CHUNK = 20_000  # spellings restored at a time, so that other threads get turns
_SLOW_TO_FREE = 200_000  # spellings


class Vocabulary:
    """A token's *key* is the token that it matches as; its *term* is what it is about.

    It holds nothing that the garbage collector walks, which in a large room would take too long.
    """

    def __init__(self, fold_case: bool) -> None:
        self._fold_case = fold_case
        self._tokens = {"": BOUNDARY}
        self._text = bytearray(_END.encode())
        self._offsets = array("I", [0, 1])
        self.key_of = array("I", [BOUNDARY])
        self.term_of = array("I", [0])
        self.glued, self.marks = bytearray(1), bytearray(1)

    def __del__(self) -> None:
        if len(self._tokens) > _SLOW_TO_FREE:  # all at once, that would stall the event loop
            with suppress(RuntimeError):  # no thread can start during the exit
                Thread(target=_empty, args=[self._tokens], daemon=True).start()

    def find(self, spelling: str) -> int | None:
        return self._tokens.get(spelling)

    def key(self, spelling: str) -> int | None:
        return self._tokens.get(self._plain(spelling))

    def number(self, spellings: list[str]) -> Array:
        known = map(self._tokens.get, spellings, repeat(_UNKNOWN))
        tokens = np.fromiter(known, np.uint32, len(spellings))
        new = np.flatnonzero(tokens == _UNKNOWN)
        unknown = [spellings[index] for index in new.tolist()]
        self._add(unknown)
        tokens[new] = list(map(self._tokens.__getitem__, unknown))
        return tokens

    def spell(self, tokens: Iterable[int]) -> list[str]:
        text, offsets = self._text, self._offsets
        return [text[offsets[token] : offsets[token + 1] - 1].decode() for token in tokens]

    @property
    def nbytes(self) -> int:
        return _BYTES_PER_SPELLING * len(self._tokens)

    def dump(self) -> dict[str, Array]:
        return {
            "spellings": np.array(self._text, np.uint8),
            "key_of": np.array(self.key_of, np.uint32),
            "term_of": np.array(self.term_of, np.uint32),
            "glued": np.array(self.glued, np.uint8),
            "marks": np.array(self.marks, np.uint8),
        }

    def restore(self, arrays: Mapping[str, Array]) -> None:
        self._text = bytearray(arrays["spellings"].data)
        self.glued, self.marks = bytearray(arrays["glued"].data), bytearray(arrays["marks"].data)
        ends = np.flatnonzero(arrays["spellings"] == ord(_END)) + 1
        self._offsets = array("I", np.append(0, ends).astype(np.uint32).tobytes())
        self.key_of = array("I", arrays["key_of"].tobytes())
        self.term_of = array("I", arrays["term_of"].tobytes())
        for first, stop in pairwise([*range(0, len(ends), _CHUNK), len(ends)]):
            spellings = self._text[self._offsets[first] : self._offsets[stop] - 1].decode()
            self._tokens.update(zip(spellings.split(_END), range(first, stop), strict=True))

    def _plain(self, spelling: str) -> str:
        plain = spelling.lstrip(GLUE)
        return plain.lower() if self._fold_case else plain

    def _add(self, unknown: list[str]) -> None:
        """With their plain spellings, which come first, since they are the others' keys."""
        tokens, first = self._tokens, len(self._tokens)
        plain_of = {spelling: self._plain(spelling) for spelling in unknown}
        keys = list(filterfalse(tokens.__contains__, dict.fromkeys(plain_of.values())))
        variants = [spelling for spelling, plain in plain_of.items() if spelling != plain]
        added = keys + variants
        tokens.update(zip(added, count(first)))
        their_keys = [tokens[plain_of[variant]] for variant in variants]
        self.key_of.extend([*range(first, first + len(keys)), *their_keys])
        self.term_of.extend(map(term_of, keys))
        self.term_of.extend([self.term_of[key] for key in their_keys])
        self.glued.extend([spelling[0] == GLUE for spelling in added])
        self.marks.extend(map(mark_of, added))
        texts = [(spelling + _END).encode() for spelling in added]
        self._offsets.extend(accumulate(map(len, texts), initial=self._offsets.pop()))
        self._text += b"".join(texts)


def _empty(tokens: dict[str, int]) -> None:
    while tokens:
        tokens.popitem()
