"""Which messages answered which: by their reply marks, and by who spoke next and how soon."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from burble.markov.arrays import Array, Column, Groups, latest
from burble.markov.weights import WEIGHTS

_TURNS_AHEAD = 6
_MARKED_EACH = 3  # replies to one message


class Answers(NamedTuple):
    messages: Array
    asked: Array  # for each, the index of the call that it answers
    certainty: Array  # from 0 to 1


class Exchanges:
    """Each column has a value for each message, which is 0 where that is not known."""

    def __init__(self, ids: Column, alive: Column) -> None:
        self._ids, self._alive = ids, alive
        self._parents, self._previous = Column([], np.int64), Column([], np.int64)
        self.authors, self._addressees = Column([], np.uint32), Column([], np.uint32)
        self._times = Column([], np.uint32)
        self._replies: list[Groups] = []  # by the parent's id
        self._followers: list[Groups] = []  # by the id of the turn before

    def extend(self, columns: Sequence[Sequence[Any]]) -> None:
        """Parents, previous turns, authors, the parents' authors, and times."""
        parents, previous, authors, addressees, times = columns
        numbers = {name: crc32(name.encode()) if name else 0 for name in {*authors, *addressees}}
        self._parents.extend([id_ or 0 for id_ in parents])
        self._previous.extend([id_ or 0 for id_ in previous])
        self.authors.extend([numbers[name] for name in authors])
        self._addressees.extend([numbers[name] for name in addressees])
        self._times.extend(np.array([time or 0 for time in times]).astype(np.uint32))

    def invalidate(self, level: int) -> None:
        del self._replies[level:], self._followers[level:]

    def complete(self, levels: Sequence[tuple[int, int]]) -> None:
        """Build the missing levels, each for a range of messages."""
        for first, stop in levels[len(self._replies) :]:
            self._replies.append(Groups.inverting(self._parents.values[first:stop], first))
            self._followers.append(Groups.inverting(self._previous.values[first:stop], first))

    def answering(self, calls: Array) -> Answers:
        replies, asked = self._living(self._replies, calls, _MARKED_EACH)
        found = [(replies, asked, np.ones(len(replies))), self._next_turns(calls)]
        return Answers(*map(np.concatenate, zip(*found, strict=True)))

    def _next_turns(self, calls: Array) -> Answers:
        """Unmarked messages by others, soon after each call."""
        turns, asked, steps = calls, np.arange(len(calls)), []
        for between in range(_TURNS_AHEAD):
            turns, owners = self._living(self._followers, turns, 1)
            asked = asked[owners]
            steps.append((turns, asked, np.full(len(turns), between)))
        turns, asked, distance = map(np.concatenate, zip(*steps, strict=True))
        calls, authors = calls[asked], self.authors.values[turns]
        is_other = (authors != self.authors.values[calls]) | (authors == 0)
        is_addressee = (authors == self._addressees.values[calls]) & (authors != 0)
        delay = np.abs(self._times.values[turns].astype(np.int64) - self._times.values[calls])
        by_turn = WEIGHTS.next_turn * WEIGHTS.later_turn**distance
        certainty = np.where(is_addressee, WEIGHTS.addressee_turn, by_turn)
        certainty /= 1 + delay / WEIGHTS.half_life
        kept = (
            is_other
            & (self._parents.values[turns] == 0)
            & (is_addressee | (distance <= WEIGHTS.most_between))
        )
        return Answers(turns[kept], asked[kept], certainty[kept])

    def _living(self, levels: list[Groups], messages: Array, most: int) -> tuple[Array, Array]:
        found, owners = latest(levels, self._ids.values[messages], most)
        alive = self._alive.values[found]
        return found[alive], owners[alive]

    @property
    def nbytes(self) -> int:
        parts: list[Any] = [*self.dump().values(), *self._replies, *self._followers]
        return sum(part.nbytes for part in parts)

    def dump(self) -> dict[str, Array]:
        return {name: column.values for name, column in self._columns().items()}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        for name, column in self._columns().items():
            column.fill(arrays[name])

    def _columns(self) -> dict[str, Column]:
        return {
            "parents": self._parents,
            "previous": self._previous,
            "authors": self.authors,
            "addressees": self._addressees,
            "times": self._times,
        }
