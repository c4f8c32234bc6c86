"""When to ask again for keys that could not be had."""

import time
from collections.abc import Collection, Hashable, Iterable
from typing import Generic, TypeVar

_LONGEST_PAUSE = 600  # seconds
T = TypeVar("T", bound=Hashable)


class Retries(Generic[T]):
    """Soon after a hiccup, but seldom for a server that is gone: each try delays a reply."""

    def __init__(self) -> None:
        self._failing: dict[T, tuple[float, float]] = {}  # since when, and when to try again

    def due(self, wanted: Iterable[T]) -> list[T]:
        now = time.monotonic()
        return [item for item in wanted if self._failing.get(item, (now, now))[1] <= now]

    def note(self, tried: Iterable[T], failed: Collection[T]) -> int:
        """Returns how many have failed for the first time."""
        now, newly_failed = time.monotonic(), sum(item not in self._failing for item in failed)
        for item in tried:
            since, _ = self._failing.pop(item, (now, now))
            if item in failed:
                self._failing[item] = since, now + min((now - since) / 10, _LONGEST_PAUSE)
        return newly_failed
