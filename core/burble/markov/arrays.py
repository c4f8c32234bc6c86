"""The array shapes that the model is built from."""

from dataclasses import dataclass
from functools import reduce
from itertools import chain
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]


class Column:
    """An array that grows at its end in amortised constant time."""

    def __init__(self, values: ArrayLike, dtype: DTypeLike) -> None:
        self._buffer = self.values = np.asarray(values, dtype)

    def fill(self, values: Array) -> None:
        """Start again with these values."""
        self._buffer = self.values = np.asarray(values, self._buffer.dtype)

    def extend(self, values: ArrayLike) -> None:
        added = np.asarray(values, self._buffer.dtype)
        size, needed = len(self.values), len(self.values) + len(added)
        if needed > len(self._buffer):
            self._buffer = np.empty(needed + needed // 4, self._buffer.dtype)
            self._buffer[:size] = self.values
        self._buffer[size:needed] = added
        self.values = self._buffer[:needed]


@dataclass(frozen=True)
class Groups:
    """A multimap in three arrays: `values[bounds[i]:bounds[i + 1]]` belong to `keys[i]`."""

    keys: Array
    bounds: Array
    values: Array

    @classmethod
    def of_sorted(cls, keys: Array, values: Array) -> Self:
        firsts = run_starts(keys)
        return cls(
            keys[firsts],
            np.append(firsts.astype(np.uint32), np.uint32(len(keys))),
            np.ascontiguousarray(values),
        )

    @classmethod
    def inverting(cls, keys: Array, first: int) -> Self:
        """From each key but 0 to its indexes in an array, counted from `first`."""
        indexes = np.flatnonzero(keys)
        indexes = indexes[keys[indexes].argsort(kind="stable")]
        return cls.of_sorted(keys[indexes], (indexes + first).astype(np.uint32))

    def slots(self, keys: Array) -> tuple[Array, Array]:
        """The index of each key, and whether it is there at all. There must be some."""
        keys = keys.astype(self.keys.dtype, copy=False)
        slots = np.minimum(located(self.keys, keys), len(self.keys) - 1)
        return slots, self.keys[slots] == keys

    def spans(self, keys: Array) -> tuple[Array, Array]:
        """Where the values of each key start and stop."""
        if not len(self.keys):
            return np.zeros(len(keys), np.int64), np.zeros(len(keys), np.int64)
        slots, is_known = self.slots(keys)
        starts = self.bounds[slots].astype(np.int64)
        return starts, np.where(is_known, self.bounds[slots + 1], starts)

    def counts(self, keys: Array) -> Array:
        starts, stops = self.spans(keys)
        counts: Array = stops - starts
        return counts

    def without(self, slots: Array) -> Self:
        """A copy that lacks the values at some slots, which are sorted. Groups may fall empty."""
        lost = np.bincount(self.bounds.searchsorted(slots, "right"), minlength=len(self.bounds))
        bounds = (self.bounds - lost.cumsum()).astype(np.uint32)
        return type(self)(self.keys, bounds, np.delete(self.values, slots))

    @property
    def nbytes(self) -> int:
        return self.keys.nbytes + self.bounds.nbytes + self.values.nbytes


def counted_in(levels: list[Groups], keys: Array) -> Array:
    """How many values each key has in all levels together."""
    return reduce(np.add, (groups.counts(keys) for groups in levels))


def latest(levels: list[Groups], keys: Array, most: int) -> tuple[Array, Array]:
    """The last values of each key in each level, and the index of that key."""
    values, owners = [], []
    for groups in levels:
        starts, stops = groups.spans(keys)
        slots, owner = unroll(np.maximum(starts, stops - most), stops)
        values.append(groups.values[slots])
        owners.append(owner)
    return np.concatenate(values).astype(np.int64), np.concatenate(owners)


def flatten(lists: list[list[int]]) -> tuple[Array, Array]:
    """All of their numbers, and the index of the list that each is from."""
    owners = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    return np.fromiter(chain.from_iterable(lists), np.int64, len(owners)), owners


def best(scores: Array, most: int) -> Array:
    """The indexes of the highest, in any order."""
    return np.argpartition(-scores, most)[:most] if len(scores) > most else np.arange(len(scores))


def run_starts(values: Array) -> Array:
    """The index at which each run of equal values begins."""
    return np.flatnonzero(_begins_run(values))


def unroll(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Every index in each range, and the number of the range that it is in."""
    lengths = stops.astype(np.int64) - starts
    owners = np.repeat(np.arange(len(starts)), lengths)
    return np.arange(len(owners)) + (stops - lengths.cumsum())[owners], owners


def pack(high: Array, low: Array) -> Array:
    """Pairs of 32-bit numbers as single numbers that sort the same way."""
    packed = np.empty(len(high), "<u8")
    packed.view("<u4")[1::2], packed.view("<u4")[::2] = high, low
    return packed


def unpack(packed: Array) -> tuple[Array, Array]:
    """The two halves, as views."""
    return packed.view("<u4")[1::2], packed.view("<u4")[::2]


def distinct(values: Array) -> Array:
    """The distinct values, in order. Sorts its argument in place."""
    values.sort()
    found: Array = values[_begins_run(values)]
    return found


def _begins_run(values: Array) -> Array:
    changes = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=changes[1:])
    return changes


def located(ordered: Array, values: Array, side: Literal["left", "right"] = "left") -> Array:
    """As `searchsorted`, which is twice as quick if it gets the values in order."""
    order, slots = values.argsort(), np.empty(len(values), np.int64)
    slots[order] = ordered.searchsorted(values[order], side)
    return slots
