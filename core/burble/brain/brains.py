"""All rooms' brains over one database, and their upkeep."""

import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Self

from burble.brain.brain import Brain
from burble.brain.services import Services
from burble.config import Config
from burble.identities import Place, check_room_name
from burble.storage import erasure, imports, rooms, state
from burble.storage.batching import Batcher
from burble.storage.database import Database
from burble.storage.migrating import migrate
from burble.storage.rooms import Room

GRACE_AFTER_LEAVING = 30 * 86400  # seconds
log = logging.getLogger(__name__)


class Brains:
    def __init__(self, services: Services) -> None:
        self.services = services
        self._database = services.database
        self._find = Batcher(self._find_all)

    @classmethod
    @asynccontextmanager
    async def open(cls, config: Config) -> AsyncIterator[Self]:
        services = Services(config, Database(config))
        try:
            await migrate(services.database)
            yield cls(services)
        finally:
            await services.models.close()
            await services.database.close()

    async def room(self, place: Place | str) -> Brain:
        """A room's brain. The room is created, or its place updated, if need be."""
        place = Place(place) if isinstance(place, str) else place
        check_room_name(place.room)
        return Brain(self.services, await self._find(place))

    async def existing(self, name: str) -> Brain | None:
        check_room_name(name)
        async with self._database.read() as connection:
            room = (await rooms.by_name(connection, [name])).get(name)
        return room and Brain(self.services, room)

    async def rooms(self) -> list[Room]:
        async with self._database.read() as connection:
            return await rooms.every(connection)

    async def leave(self, name: str) -> None:
        """Start the countdown to erasing a room that the bot was removed from."""
        if brain := await self.existing(name):
            await brain.change(lambda room: {"left_at": room.left_at or self.services.now()})

    async def move(self, old: str, new: str) -> None:
        """Carry everything over to the room that replaces an old one."""
        async with self._database.write() as connection:
            found = await rooms.by_name(connection, [old, new])
            if old not in found:
                return
            if new in found and found[new].additions:
                log.warning("%s has learned already, so %s is not merged into it", new, old)
                return
            if new in found:
                await erasure.drop_room(connection, found[new])
            await rooms.change(connection, found[old].id, name=new, left_at=None)
            await state.pop(connection, imports.history_cursor(found[old].id))

    async def expire(self) -> None:
        """Erase what retention, or the bot's removal from a room, no longer allows it to keep."""
        for room in await self.rooms():
            brain = Brain(self.services, room)
            if room.left_at and room.left_at + GRACE_AFTER_LEAVING <= self.services.now():
                await (await brain.forget.everything()).run()
                async with self._database.write() as connection:
                    await erasure.drop_room(connection, room)
                log.info("Erased %s, 30 days after leaving it", room.name)
            else:
                await brain.expire()
        await erasure.compact(self._database)

    async def scrub(self) -> None:
        """Finish the erasures that edits and deletions began."""
        await erasure.scrub(self._database)

    async def _find_all(self, places: list[Place]) -> Sequence[Room]:
        wanted = {place.room: place for place in places}
        async with self._database.read() as connection:
            found = await rooms.by_name(connection, wanted)
        missing = [place for name, place in wanted.items() if name not in found]
        moved = [
            place
            for name, place in wanted.items()
            if name in found and not found[name].is_at(place)
        ]
        if missing or moved:
            async with self._database.write() as connection:
                for place in moved:
                    await rooms.change(
                        connection, found[place.room].id, left_at=None, **rooms.columns_of(place)
                    )
                if missing:
                    await rooms.create(connection, missing)
                found = await rooms.by_name(connection, wanted)
        return [found[place.room] for place in places]
