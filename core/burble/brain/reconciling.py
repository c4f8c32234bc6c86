"""Finds the edits and deletions that the bot missed, by comparing a history with what is stored."""

from array import array
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from burble.brain.forgetting import Forgetting
from burble.events import Stretch
from burble.markov.arrays import Array
from burble.records import Record
from burble.storage import messages, tombstones
from burble.storage.database import Database, chunks
from burble.storage.rooms import Room


class Reconciler:
    """For one reading of one room's history."""

    def __init__(self, database: Database, room: Room, forget: Forgetting) -> None:
        self.edited = self.deleted = 0
        self._database, self._room, self._forget = database, room, forget
        self._heard: dict[str | None, Array] = {}  # by carrier: rows of id and time
        self._seen_carriers: set[str | None] = {None}

    async def list_heard(self, since: int) -> None:
        """Before reading, so that nothing which is learned meanwhile counts as missing."""
        heard: defaultdict[str | None, array[int]] = defaultdict(lambda: array("q"))
        async for rows in messages.pages(self._database, messages.heard(self._room, since)):
            for row_id, time, carrier in rows:
                heard[carrier].extend((row_id, time))
        self._heard = {key: np.asarray(pairs).reshape(-1, 2) for key, pairs in heard.items()}

    @property
    def unseen_carriers(self) -> list[str]:
        return [str(carrier) for carrier in self._heard.keys() - self._seen_carriers]

    async def revise(self, current: Sequence[Record], as_of: int) -> None:
        """Take over the words that these screened messages had at a time."""
        room_id, by_id = self._room.id, {str(record.id): record for record in current}
        async with self._database.read() as connection:
            stored = await messages.records(
                connection, messages.also_in_room(room_id), messages.with_keys(by_id)
            )
            outdated = await tombstones.outdated(connection, [(room_id, r) for r in current])
        differing = {
            old.id
            for old in stored.values()
            if (new := by_id.get(str(old.id))) and old.author == new.author and old.text != new.text
        }
        self.edited += len(differing)
        for key in differing | {key for _, key in outdated}:
            new = by_id[str(key)]
            await self._forget.edit(str(key), new.author or "", new.text, new.carrier, as_of)

    async def erase_missing(self, stretch: Stretch) -> None:
        self._seen_carriers.add(stretch.carrier)
        if (heard := self._heard.get(stretch.carrier)) is None:
            return
        row_ids, times = heard.T
        within = row_ids[(stretch.first_time <= times) & (times <= stretch.last_time)]
        for some in chunks(within.tolist()):
            async with self._database.read() as connection:
                stored = await messages.records(connection, messages.with_ids(some))
            await self.erase([str(r.id) for r in stored.values() if stretch.lacks(str(r.id))])

    async def erase(self, keys: Sequence[str]) -> None:
        if keys:
            missing = await self._forget.by_ids(keys)
            self.deleted += await missing.run(scrub=False)
