"""Rooms, and the links between them."""

import json
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import lru_cache
from operator import itemgetter
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from sqlalchemy import (
    ColumnElement,
    Integer,
    Select,
    and_,
    bindparam,
    delete,
    or_,
    select,
    update,
)

from burble.errors import UserError
from burble.storage.database import Connection, Database, among, upsert
from burble.storage.schema import links, rooms
from burble.text.phrases import Phrases
from burble.types.room import Audience, Place, Room, platform_of
from burble.types.settings import RoomSettings

_CACHED_PHRASES, _EMPTY_PHRASES = 1 << 20, 100  # bytes
_LOCAL_SETTINGS = json.dumps({"listen": "on"})
_COLUMNS = rooms.c[
    *("id", "name", "settings", "blocked", "disabled_plugins"),
    *Place._fields[1:],
    *Room._fields[Room._fields.index("shares_server") :],
]


def _room(row: Sequence[Any]) -> Room:
    id_, name, settings, blocked, disabled, account, server, public, partner, audience, *rest = row
    audience = audience and Audience(*map(tuple, json.loads(audience)))
    place, off = (
        Place(name, account, server, public, partner, audience),
        tuple(json.loads(disabled)),
    )
    return Room(id_, name, place, _settings(settings), _phrases(blocked)[0], off, *rest)


@lru_cache(maxsize=1024)
def _settings(stored: str) -> RoomSettings:
    return RoomSettings().changed(json.loads(stored))


# Bounded by size, since every change to a list leaves the one before it here.
@cached(LRUCache(_CACHED_PHRASES, getsizeof=itemgetter(1)), lock=Lock())
def _phrases(stored: str) -> tuple[Phrases, int]:
    return Phrases(json.loads(stored)), len(stored.encode()) + _EMPTY_PHRASES


def _columns_of(place: Place) -> dict[str, object]:
    audience = place.audience and json.dumps(place.audience)
    named = {name: getattr(place, name) for name in ("account", "server", "public", "partner")}
    return named | {"audience": audience}


def locking(condition: ColumnElement[bool]) -> Select[Any]:
    # Always locking in one order rules out deadlocks.
    return select(*_COLUMNS).where(condition).order_by(rooms.c.id).with_for_update()


def _pool_query() -> Select[Any]:
    own = bindparam("room_id", type_=Integer)
    server = select(rooms.c.server).where(rooms.c.id == own, rooms.c.shares_server).correlate(None)
    givers = select(links.c.giver_id).where(links.c.taker_id == own)
    peers = and_(rooms.c.shares_server, rooms.c.server.in_(server))
    return select(*_COLUMNS).where(or_(rooms.c.id == own, rooms.c.id.in_(givers), peers))


# Built once, since these run for every message.
_BY_NAME = select(*_COLUMNS).where(among(rooms.c.name, "names"))
_LOCKED = locking(among(rooms.c.id, "ids"))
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


async def by_name(connection: Connection, names: Collection[str]) -> dict[str, Room]:
    rows = await connection.execute(_BY_NAME, {"names": list(names)})
    return {room.name: room for room in map(_room, rows.all())}


async def by_id(connection: Connection, ids: Collection[int]) -> dict[int, Room]:
    return {room.id: room for room in await every(connection, among(rooms.c.id, ids))}


async def every(connection: Connection, *conditions: ColumnElement[bool]) -> list[Room]:
    rows = await connection.execute(select(*_COLUMNS).where(*conditions).order_by(rooms.c.name))
    return list(map(_room, rows.all()))


async def lock(connection: Connection, ids: Collection[int]) -> dict[int, Room]:
    """Read rooms and hold off their other writers until the transaction ends."""
    rows = await connection.execute(_LOCKED, {"ids": list(ids)})
    return {room.id: room for room in map(_room, rows.all())}


async def pool(connection: Connection, room_id: int) -> list[Room]:
    """A room and those whose messages it may speak from."""
    linked = list(map(_room, await connection.execute(_POOL, {"room_id": room_id})))
    own = next((room for room in linked if room.id == room_id), None)
    return [room for room in linked if own and (room is own or room.place.may_give_to(own.place))]


async def at(database: Database, places: Sequence[Place]) -> list[Room]:
    """The room at each place, which is created or brought up to date if need be."""
    wanted = {place.room: place for place in places}
    async with database.read() as connection:
        found = await by_name(connection, wanted)
    missing = [place for name, place in wanted.items() if name not in found]
    stale = [room for room in found.values() if not _is_at(room, wanted[room.name])]
    if missing or stale:
        async with database.write() as connection:
            for room in stale:
                await change(connection, room.id, left_at=None, **_columns_of(wanted[room.name]))
            if missing:
                await _create(connection, missing)
            found = await by_name(connection, wanted)
    return [found[place.room] for place in places]


def _is_at(room: Room, place: Place) -> bool:
    return place.account is None or (room.place == place and room.left_at is None)


@asynccontextmanager
async def changing(database: Database, room_id: int) -> AsyncIterator[tuple[Connection, Room]]:
    """A transaction in which a room is locked, and the room as it is then."""
    async with database.write() as connection:
        if not (locked := await lock(connection, [room_id])):
            raise UserError("This room's data has been erased.")
        yield connection, locked[room_id]


async def _create(connection: Connection, places: Sequence[Place]) -> None:
    rows = [
        {"name": p.room, **_columns_of(p)}
        | {"settings": "{}" if platform_of(p.room) else _LOCAL_SETTINGS}
        for p in sorted(places, key=lambda place: place.room)
    ]
    await connection.execute(upsert(connection, rooms).on_conflict_do_nothing(), rows)


async def change(connection: Connection, room_id: int, **values: Any) -> Room:
    if "settings" in values:
        values["settings"] = values["settings"].as_text()
    for name in values.keys() & {"settings", "blocked", "disabled_plugins"}:
        values[name] = json.dumps(values[name])
    changed = update(rooms).where(rooms.c.id == room_id).values(values).returning(*_COLUMNS)
    room = _room((await connection.execute(changed)).one())
    is_closed = room.left_at or not (room.place.public or room.place.audience)
    if ("public" in values or "left_at" in values) and is_closed:
        return await _stop_giving(connection, room)
    return room


async def grow(
    connection: Connection, messages: Mapping[int, int], text_bytes: Mapping[int, int]
) -> None:
    """Both are by room."""
    rows = [{"room_id": r, "added": n, "bytes": text_bytes[r]} for r, n in messages.items()]
    await connection.execute(_GROW, rows)


async def link(connection: Connection, giver: Room, taker: Room) -> None:
    """Let one room speak from another's messages, if its readers may read those."""
    if giver.place.may_give_to(taker.place):
        insert = upsert(connection, links).values(giver_id=giver.id, taker_id=taker.id)
        await connection.execute(insert.on_conflict_do_nothing())


async def takers(connection: Connection, room_id: int) -> list[Room]:
    linked = select(links.c.taker_id).where(links.c.giver_id == room_id)
    return await every(connection, rooms.c.id.in_(linked))


async def unlink(connection: Connection, room: Room) -> Room:
    await connection.execute(delete(links).where(links.c.taker_id == room.id))
    return await _stop_giving(connection, room)


async def _stop_giving(connection: Connection, room: Room) -> Room:
    await connection.execute(delete(links).where(links.c.giver_id == room.id))
    return await change(connection, room.id, shares_server=False)
