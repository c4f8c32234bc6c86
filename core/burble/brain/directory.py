"""Finds each room's brain, and looks after rooms that the bot has left or that have moved."""

import logging
import time
from collections.abc import AsyncIterator, Container
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import Self

from burble.brain.brain import Brain
from burble.brain.catalogue import Catalogue
from burble.brain.conversation import Conversations
from burble.brain.forget import Tell
from burble.brain.importing import Importer
from burble.brain.learn import Learner
from burble.brain.model_cache import ModelCache
from burble.brain.reply import Speech
from burble.brain.ruling import Ruling
from burble.config import Config
from burble.errors import UserError
from burble.storage import erasure, imports, places, pools, rooms, state
from burble.storage.database import Batcher, Database
from burble.storage.migrating import migrate
from burble.types.events import Asker, Clock, Erased
from burble.types.room import Place, Room, check_room_name

GRACE_AFTER_LEAVING = 30 * 86400  # seconds
log = logging.getLogger(__name__)


class Directory:
    """It builds the parts that all brains share, and hands each brain those."""

    def __init__(self, config: Config, database: Database, clock: Clock) -> None:
        self.config, self.database, self.clock = config, database, clock
        self.erasure_listeners: list[Tell] = []
        self.conversations = Conversations(config.memory_budget_mb)
        self.models = ModelCache(database, config.memory_budget_mb << 20)
        self.learner = Learner(database, config, clock, self._tell)
        self.speech = Speech(database, self.models)
        self.importer = Importer(database, self.learner, self.speech)
        self.catalogue = Catalogue(config.defaults, self.speech.styles)
        self._ruling = Ruling(database, self.catalogue)
        self._find = Batcher(partial(places.rooms_at, database))

    @classmethod
    @asynccontextmanager
    async def open(cls, config: Config, clock: Clock = time.time) -> AsyncIterator[Self]:
        directory = cls(config, Database(config), clock)
        try:
            await migrate(directory.database)
            yield directory
        finally:
            await directory.models.close()
            await directory.database.close()

    async def brain(
        self, place: Place | str, user: str = "", time: int | None = None, has_asked: bool = False
    ) -> Brain:
        """A room's brain, acting for a person. The room is created or updated, if need be."""
        place = Place(place) if isinstance(place, str) else place
        check_room_name(place.room)
        room = await self.database.memo.get(place, partial(self._find, place))
        return self.brain_of(room, user, time, has_asked)

    def brain_of(
        self, room: Room, user: str = "", time: int | None = None, has_asked: bool = False
    ) -> Brain:
        now = int(self.clock())
        return Brain(
            room,
            self.config.quotas[room.is_direct],
            Asker(user, time or now, now, has_asked),
            self.conversations,
            self.database,
            self.learner,
            self.importer,
            self.speech,
            self.models,
            self._ruling,
            self._tell,
        )

    async def server_of(self, brain: Brain, readable: Container[str] | None) -> Brain:
        """For the same person, who may be told only of the `readable` rooms."""
        if brain.room.place.server is None:
            raise UserError("This room is not part of a server.")
        server = await self._find(brain.room.place.whole_server)
        return replace(brain, room=server, _asker=brain._asker._replace(readable=readable))

    async def existing(self, name: str) -> Room | None:
        check_room_name(name)
        async with self.database.read() as connection:
            return (await rooms.by_name(connection, [name])).get(name)

    async def rooms(self, with_servers: bool = False) -> list[Room]:
        async with self.database.read() as connection:
            return [
                room for room in await rooms.every(connection) if with_servers or not room.is_server
            ]

    async def remove(self, room: Room) -> None:
        """Erase a room with its rules, and those of its server if it was the last there."""
        everything = await self.brain_of(room).forget.everything()
        await everything.run()
        async with self.database.write() as connection:
            for each in await rooms.within(connection, room):
                await erasure.drop_room(connection, each)
            server_id = room.id if room.is_server else room.server_id
            for server in (await rooms.lock(connection, [server_id] if server_id else [])).values():
                if not await rooms.within(connection, server):
                    await erasure.drop_room(connection, server)

    async def leave(self, name: str) -> None:
        """Start the countdown to erasing a room that the bot was removed from."""
        if (room := await self.existing(name)) and not room.left_at:
            async with self.database.write() as connection:
                await rooms.change(connection, room.id, left_at=int(self.clock()))
                await pools.stop_giving(connection, room)

    async def move(self, old: str, new: str) -> None:
        """Carry everything over to the room that replaces an old one."""
        async with self.database.write() as connection:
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
        everything = await self.rooms(with_servers=True)
        inhabited = {room.server_id for room in everything}
        for room in everything:
            if room.is_server and room.id in inhabited:
                continue
            if room.is_server and not room.left_at:
                await self.leave(room.name)
            elif room.left_at and room.left_at + GRACE_AFTER_LEAVING <= self.clock():
                await self.remove(room)
                log.info("Erased %s, 30 days after leaving it", room.name)
            elif room.settings.retention:
                await self.brain_of(room).expire()
        await erasure.compact(self.database)

    async def scrub(self) -> None:
        """Finish the erasures that edits and deletions began."""
        await erasure.scrub(self.database)

    async def _tell(self, erased: Erased) -> None:
        for listener in self.erasure_listeners:
            await listener(erased)
