"""Finds the edits and deletions that the bot missed, by comparing a history with what is stored."""

import asyncio
from array import array
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence

import numpy as np

from burble.brain.directory import Directory
from burble.brain.screening import screen
from burble.markov.arrays import Array
from burble.storage import messages, tombstones
from burble.storage.database import chunks
from burble.types.record import HistoryPage, Record, Skip, Stretch
from burble.types.room import Room


class Reconciler:
    """For one reading of one room's history."""

    def __init__(self, directory: Directory, room: Room) -> None:
        self.edited = self.deleted = 0
        self._database, self._learner, self._room = directory.database, directory.learner, room
        self._forget, self._began = directory.brain_of(room).forget, directory.clock()
        self._heard: dict[str | None, Array] = {}  # by carrier: pairs of row id and time
        self._seen_carriers: set[str | None] = {None}

    async def list_heard(self, since: int) -> None:
        """Before reading, so that nothing which is learned meanwhile counts as missing."""
        heard: defaultdict[str | None, array[int]] = defaultdict(lambda: array("q"))
        async for rows in messages.pages(self._database, messages.heard(self._room, since)):
            for row_id, time, carrier in rows:
                heard[carrier].extend((row_id, time))
        self._heard = {key: np.asarray(pairs).reshape(-1, 2) for key, pairs in heard.items()}

    async def apply(self, page: HistoryPage) -> list[Record | Skip]:
        """Take over a page's edits and deletions. Returns its items, screened."""
        records = [item for item in page.items if isinstance(item, Record)]
        current = [*records, *page.only_compared]
        screened = await asyncio.to_thread(screen, current)
        if edited := [record for record in current if record.edited_at]:
            await self._revise(edited)
        if page.stretch:
            await self._erase_missing(page.stretch)
        return screened[: len(records)] + [item for item in page.items if isinstance(item, Skip)]

    async def finish(self, is_deleted: Callable[[str], Awaitable[bool]]) -> None:
        """Ask after the threads that no page has shown."""
        for carrier in self._heard.keys() - self._seen_carriers:
            if await is_deleted(str(carrier)):
                await self._erase([str(carrier)])

    async def _revise(self, current: Sequence[Record]) -> None:
        room_id, by_id = self._room.id, {str(record.id): record for record in current}
        async with self._database.read() as connection:
            stored = await messages.records(connection, room_id, messages.with_message_ids(by_id))
            outdated = await tombstones.outdated(connection, [(room_id, r) for r in current])
        for old in stored.values():
            if (new := by_id.pop(str(old.id), None)) and old.text != new.text:
                # Words also differ once someone whom they mention has another name.
                as_of = min(new.edited_at or 0, self._began)
                self.edited += await self._learner.edit(self._room, new, as_of)
        for message_id, new in by_id.items():
            if (room_id, message_id) in outdated or self._room.settings.listen:
                await self._learner.edit(self._room, new, self._began)

    async def _erase_missing(self, stretch: Stretch) -> None:
        self._seen_carriers.add(stretch.carrier)
        row_ids, times = self._heard.get(stretch.carrier, np.empty((0, 2), np.int64)).T
        within = row_ids[(stretch.first_time <= times) & (times <= stretch.last_time)]
        for some in chunks(within.tolist()):
            async with self._database.read() as connection:
                stored = await messages.records(
                    connection, self._room.id, messages.with_row_ids(some)
                )
            await self._erase([str(r.id) for r in stored.values() if stretch.lacks(str(r.id))])

    async def _erase(self, message_ids: Sequence[str]) -> None:
        if message_ids:
            missing = await self._forget.messages(message_ids)
            self.deleted += await missing.run(scrub=False)
