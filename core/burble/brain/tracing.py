"""Traces what the bot has said back to the messages that it was made from."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from burble.storage import messages, replies, rooms
from burble.storage.database import Database
from burble.text.cleaning import clean
from burble.types.record import Record
from burble.types.room import Room

Moderates = Callable[[str], Awaitable[bool]]  # whether the asker does, in a room


class Provenance(NamedTuple):
    """One of the bot's replies, and the messages that it was made from."""

    id: str
    text: str
    sources: list[Record]  # in this room
    linked: dict[str, list[Record]]  # by each other room that the asker moderates
    hidden: Counter[str]  # how many are in each of the rest
    time: int | None = None


async def everywhere(_: str) -> bool:
    return True


class Tracer:
    def __init__(self, database: Database, room: Room, moderates: Moderates | None) -> None:
        self._database, self._room, self._moderates = database, room, moderates

    async def recorded(self, reply_id: str | None, count: int = 1) -> list[Provenance]:
        """The reply with an id, or else the latest."""
        async with self._database.read() as connection:
            found = await replies.find(connection, self._room.id, reply_id, count)
        traced = []
        for reply in found:
            text = await _as_said_now(self._room, reply.row_id, reply.text)
            unnamed = await self.of(text, reply.sources)
            traced.append(unnamed._replace(id=reply.message_id, time=reply.time))
        return traced

    async def of(self, text: str, row_ids: Sequence[int]) -> Provenance:
        async with self._database.read() as connection:
            homes = await messages.rooms_of(connection, row_ids)
            origins = await rooms.by_id(connection, set(homes.values()))
        traced = Provenance("", text, [], {}, Counter())
        for origin in origins.values():
            if origin.id == self._room.id:
                traced.sources.extend(await self._sources_in(origin, row_ids))
            elif self._moderates and await self._moderates(origin.name):
                traced.linked[origin.name] = await self._sources_in(origin, row_ids)
            else:
                traced.hidden[origin.name] = list(homes.values()).count(origin.id)
        return traced

    async def _sources_in(self, room: Room, row_ids: Sequence[int]) -> list[Record]:
        async with self._database.read() as connection:
            found = await messages.records(connection, room.id, messages.with_row_ids(row_ids))
        for row_id, record in found.items():
            record.text = await _as_said_now(room, row_id, record.text)
        return list(found.values())


async def _as_said_now(room: Room, row_id: int, text: str) -> str:
    """What was stored under weaker filters is not shown as it was stored."""
    return text if row_id > room.old_filters_until else await asyncio.to_thread(clean, text) or "…"
