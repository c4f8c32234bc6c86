"""Spares the reads that every event needs, for as long as no process has written."""

import sqlite3
from collections.abc import Awaitable, Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar

_MOST_VALUES = 20_000
T = TypeVar("T")


class Memo:
    """It keeps nothing without a SQLite file, since only that tells of a commit without waiting."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._watcher: sqlite3.Connection | None = None
        self._version: int | None = None
        self._values: dict[Hashable, Any] = {}

    async def get(self, key: Hashable, read: Callable[[], Awaitable[T]]) -> T:
        """What `read` would return now. Callers share the value, and must not change it."""
        version = self._current_version()
        if version != self._version or len(self._values) >= _MOST_VALUES:
            self._version, self._values = version, {}
        values = self._values  # which a commit during the read makes nobody's
        if version is None:
            return await read()
        if key not in values:
            values[key] = await read()
        value: T = values[key]
        return value

    def close(self) -> None:
        self._path = None
        if self._watcher:
            self._watcher.close()

    def _current_version(self) -> int | None:
        """Asked on the event loop: it takes microseconds, and fails rather than wait for a lock."""
        if self._path is None:
            return None
        try:
            self._watcher = self._watcher or sqlite3.connect(self._path, timeout=0)
            [(version,)] = self._watcher.execute("PRAGMA data_version")
        except sqlite3.Error:
            return None
        return int(version)
