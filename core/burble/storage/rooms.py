"""Rooms, and the links between them."""

import json
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from threading import Lock
from typing import Any, NamedTuple

from cachetools import LRUCache, cached
from sqlalchemy import (
    ColumnElement,
    Integer,
    Select,
    SelectBase,
    and_,
    bindparam,
    delete,
    or_,
    select,
    update,
)
from sqlalchemy.ext.asyncio import AsyncConnection

from burble.audiences import Audience
from burble.identities import Place, platform_of
from burble.settings import RoomSettings
from burble.storage.schema import links, rooms
from burble.storage.sql import among, upsert
from burble.text.phrases import Phrases

_CACHED_PHRASES, _EMPTY_PHRASES = 1 << 20, 100  # bytes
_LOCAL_SETTINGS = json.dumps({"listen": "on"})


class Room(NamedTuple):
    """A row of `rooms`, as it was when read."""

    id: int
    name: str
    settings_json: str
    blocked_json: str
    disabled_plugins_json: str
    account: str | None
    server: str | None
    public: bool
    shares_server: bool
    announced: bool
    left_at: int | None
    size: int
    additions: int
    erasures: int
    compactions: int
    partner: str | None
    audience_json: str | None
    text_bytes: int
    old_filters_until: int

    @property
    def settings(self) -> RoomSettings:
        return _settings(self.settings_json)

    @property
    def blocked(self) -> Phrases:
        """Slow the first time, so not for the event loop."""
        return _phrases(self.blocked_json)[0]

    @property
    def blocks_phrases(self) -> bool:
        return self.blocked_json != "[]"

    @property
    def blocked_phrases(self) -> tuple[str, ...]:
        return tuple(json.loads(self.blocked_json))

    @property
    def disabled_plugins(self) -> tuple[str, ...]:
        return _names(self.disabled_plugins_json)

    @property
    def is_local(self) -> bool:
        return platform_of(self.name) is None

    @property
    def is_unused(self) -> bool:
        """Whether it is a local room that exists only because its name was typed."""
        return self.is_local and not self.additions and self.settings_json == _LOCAL_SETTINGS

    @property
    def place(self) -> Place:
        audience = _audience(self.audience_json) if self.audience_json else None
        return Place(self.name, self.account, self.server, self.public, self.partner, audience)

    def may_give_to(self, taker: "Room") -> bool:
        """Whether everyone who would see its text in the other room can read it here."""
        if self.public or self.server is None or self.server != taker.server:
            return self.public
        own, theirs = self.place.audience, taker.place.audience
        return own is not None and theirs is not None and own.includes(theirs)

    def is_at(self, place: Place) -> bool:
        """Whether the row agrees with what a platform reports."""
        return place.account is None or (self.place == place and self.left_at is None)


@lru_cache(maxsize=1024)
def _settings(stored: str) -> RoomSettings:
    return RoomSettings().changed(json.loads(stored))


# Bounded by size, since every change to a list leaves the one before it here.
@cached(LRUCache(_CACHED_PHRASES, getsizeof=itemgetter(1)), lock=Lock())
def _phrases(stored: str) -> tuple[Phrases, int]:
    return Phrases(json.loads(stored)), len(stored.encode()) + _EMPTY_PHRASES


@lru_cache(maxsize=1024)
def _names(stored: str) -> tuple[str, ...]:
    return tuple(json.loads(stored))


@lru_cache(maxsize=1024)
def _audience(stored: str) -> Audience:
    return Audience(*map(tuple, json.loads(stored)))


def columns_of(place: Place) -> dict[str, object]:
    audience = place.audience and json.dumps(place.audience)
    named = {name: getattr(place, name) for name in ("account", "server", "public", "partner")}
    return named | {"audience": audience}


def locking(ids: SelectBase) -> Select[Any]:
    """A query that locks the rooms whose ids another query gives."""
    return _locking(rooms.c.id.in_(ids))


def _locking(condition: ColumnElement[bool]) -> Select[Any]:
    # Always locking in one order rules out deadlocks.
    return select(rooms).where(condition).order_by(rooms.c.id).with_for_update()


def _pool_query() -> Select[Any]:
    own = bindparam("room_id", type_=Integer)
    server = select(rooms.c.server).where(rooms.c.id == own, rooms.c.shares_server).correlate(None)
    givers = select(links.c.giver_id).where(links.c.taker_id == own)
    peers = and_(rooms.c.shares_server, rooms.c.server.in_(server))
    return select(rooms).where(or_(rooms.c.id == own, rooms.c.id.in_(givers), peers))


# Built once, since these run for every message.
_BY_NAME = select(rooms).where(among(rooms.c.name, "names"))
_LOCKED = _locking(among(rooms.c.id, "ids"))
_POOL = _pool_query().order_by(rooms.c.id)
_GROW = (
    update(rooms)
    .where(rooms.c.id == bindparam("room_id"))
    .values(
        size=rooms.c.size + bindparam("added"),
        text_bytes=rooms.c.text_bytes + bindparam("bytes"),
        additions=rooms.c.additions + 1,
    )
)


async def by_name(connection: AsyncConnection, names: Collection[str]) -> dict[str, Room]:
    rows = await connection.execute(_BY_NAME, {"names": list(names)})
    return {room.name: room for room in map(Room._make, rows.all())}


async def every(connection: AsyncConnection, *conditions: ColumnElement[bool]) -> list[Room]:
    rows = await connection.execute(select(rooms).where(*conditions).order_by(rooms.c.name))
    return list(map(Room._make, rows.all()))


async def lock(connection: AsyncConnection, ids: Collection[int]) -> dict[int, Room]:
    """Read rooms and hold off their other writers until the transaction ends."""
    rows = await connection.execute(_LOCKED, {"ids": list(ids)})
    return {room.id: room for room in map(Room._make, rows.all())}


async def pool(connection: AsyncConnection, room_id: int) -> list[Room]:
    """A room and those whose messages it may speak from."""
    linked = list(map(Room._make, await connection.execute(_POOL, {"room_id": room_id})))
    own = next((room for room in linked if room.id == room_id), None)
    return [room for room in linked if own and (room is own or room.may_give_to(own))]


async def create(connection: AsyncConnection, places: Sequence[Place]) -> None:
    rows = [
        {"name": p.room, **columns_of(p)}
        | {"settings": "{}" if platform_of(p.room) else _LOCAL_SETTINGS}
        for p in sorted(places, key=lambda place: place.room)
    ]
    await connection.execute(upsert(connection, rooms).on_conflict_do_nothing(), rows)


async def change(connection: AsyncConnection, room_id: int, **values: object) -> Room:
    changed = update(rooms).where(rooms.c.id == room_id).values(values).returning(rooms)
    room = Room._make((await connection.execute(changed)).one())
    is_closed = room.left_at or not (room.public or room.audience_json)
    if ("public" in values or "left_at" in values) and is_closed:
        return await _stop_giving(connection, room)
    return room


async def grow(
    connection: AsyncConnection, messages: Mapping[int, int], text_bytes: Mapping[int, int]
) -> None:
    """Both are by room."""
    rows = [{"room_id": r, "added": n, "bytes": text_bytes[r]} for r, n in messages.items()]
    await connection.execute(_GROW, rows)


async def link(connection: AsyncConnection, giver: Room, taker: Room) -> bool:
    """Let one room speak from another's messages, if its readers may read those."""
    if giver.may_give_to(taker):
        insert = upsert(connection, links).values(giver_id=giver.id, taker_id=taker.id)
        await connection.execute(insert.on_conflict_do_nothing())
    return giver.may_give_to(taker)


async def takers(connection: AsyncConnection, room_id: int) -> list[Room]:
    linked = select(links.c.taker_id).where(links.c.giver_id == room_id)
    return await every(connection, rooms.c.id.in_(linked))


async def unlink(connection: AsyncConnection, room: Room) -> Room:
    await connection.execute(delete(links).where(links.c.taker_id == room.id))
    return await _stop_giving(connection, room)


async def _stop_giving(connection: AsyncConnection, room: Room) -> Room:
    await connection.execute(delete(links).where(links.c.giver_id == room.id))
    return await change(connection, room.id, shares_server=False)
