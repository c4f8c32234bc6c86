"""Reading and changing rooms. A server is stored as a room without messages, for its rules."""

import json
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import lru_cache
from operator import itemgetter
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from sqlalchemy import ColumnElement, Select, bindparam, func, select, update

from burble.errors import UserError
from burble.storage.database import ROOM_DEFAULTS, Connection, Database, among
from burble.storage.schema import rooms
from burble.text.phrases import Phrases
from burble.types.room import WHOLE_SERVER, Audience, Place, Room, platform_of
from burble.types.rules import Rules, layered
from burble.types.settings import RoomSettings

_CACHED_PHRASES, _EMPTY_PHRASES = 1 << 20, 100  # bytes
SERVERS = rooms.alias("servers")
WITH_SERVER = select(
    *rooms.c["id", "name", "account", "server", "public", "partner", "audience", "title"],
    SERVERS.c.title,
    *rooms.c["settings", "plugins", "blocked"],
    func.coalesce(SERVERS.c.settings, "{}"),
    func.coalesce(SERVERS.c.plugins, "{}"),
    func.coalesce(SERVERS.c.blocked, "[]"),
    SERVERS.c.id,
    *rooms.c[*Room._fields[Room._fields.index("shares_server") :]],
).outerjoin_from(rooms, SERVERS, SERVERS.c.name == rooms.c.server + WHOLE_SERVER)


def _room(row: Sequence[Any], defaults: str) -> Room:
    id_, name, account, server, public, partner, audience, title, server_title, *rest = row
    settings, plugins, blocked, server_settings, server_plugins, server_blocked, *rest = rest
    audience = audience and Audience(*map(tuple, json.loads(audience)))
    place = Place(name, account, server, public, partner, audience, title, server_title)
    own = Rules(_parsed(settings), _phrases(blocked)[0], _parsed(plugins))
    inherited = Rules(
        _inherited(server_settings, place.is_open),
        _phrases(server_blocked)[0],
        _parsed(server_plugins),
    )
    is_local, switches = platform_of(name) is None, {**inherited.plugins, **own.plugins}
    return Room(
        id_,
        name,
        place,
        _settings(defaults, server_settings, settings, place.is_open, is_local),
        _phrases(server_blocked, blocked)[0],
        tuple(sorted(plugin for plugin, is_on in switches.items() if not is_on)),
        own,
        inherited,
        *rest,
    )


@lru_cache(maxsize=1024)
def _parsed(stored: str) -> Mapping[str, Any]:
    return dict(json.loads(stored))


def _inherited(of_server: str, is_open: bool) -> Mapping[str, str]:
    """A server's listening does not reach its private rooms."""
    return {k: v for k, v in _parsed(of_server).items() if is_open or k != "listen"}


@lru_cache(maxsize=1024)
def _settings(
    defaults: str, of_server: str, own: str, is_open: bool, is_local: bool
) -> RoomSettings:
    scopes = _parsed(defaults), _inherited(of_server, is_open), _parsed(own)
    return RoomSettings.of(layered({"listen": "on" if is_local else "off"}, *scopes))


# Bounded by size, since every change to a list leaves the one before it here.
@cached(LRUCache(_CACHED_PHRASES, getsizeof=itemgetter(1)), lock=Lock())
def _phrases(*lists: str) -> tuple[Phrases, int]:
    phrases = dict.fromkeys(phrase for stored in lists for phrase in json.loads(stored))
    return Phrases(phrases), len("".join(lists).encode()) + _EMPTY_PHRASES


def locking(condition: ColumnElement[bool]) -> Select[Any]:
    # Always locking in one order rules out deadlocks.
    return WITH_SERVER.where(condition).order_by(rooms.c.id).with_for_update(of=rooms)


# Built once, since these run for every message.
_BY_NAME = WITH_SERVER.where(among(rooms.c.name, "names"))
_LOCKED = locking(among(rooms.c.id, "ids"))
_GROW = (
    update(rooms)
    .where(rooms.c.id == bindparam("room_id"))
    .values(
        size=rooms.c.size + bindparam("added"),
        text_bytes=rooms.c.text_bytes + bindparam("bytes"),
        additions=rooms.c.additions + 1,
    )
)


async def selected(connection: Connection, query: Select[Any], **parameters: object) -> list[Room]:
    """The rooms of a query that is built on `WITH_SERVER`."""
    rows, defaults = await connection.execute(query, parameters), connection.info[ROOM_DEFAULTS]
    return [_room(row, defaults) for row in rows.all()]


async def by_name(connection: Connection, names: Collection[str]) -> dict[str, Room]:
    return {room.name: room for room in await selected(connection, _BY_NAME, names=list(names))}


async def by_id(connection: Connection, ids: Collection[int]) -> dict[int, Room]:
    return {room.id: room for room in await every(connection, among(rooms.c.id, ids))}


async def every(connection: Connection, *conditions: ColumnElement[bool]) -> list[Room]:
    return await selected(connection, WITH_SERVER.where(*conditions).order_by(rooms.c.name))


def _within(scope: Room) -> ColumnElement[bool]:
    is_itself = rooms.c.id == scope.id
    if not scope.is_server:
        return is_itself
    return is_itself | (rooms.c.server == scope.name.removesuffix(WHOLE_SERVER))


async def within(connection: Connection, scope: Room) -> list[Room]:
    """A server's rooms, or else the room itself."""
    return [room for room in await every(connection, _within(scope)) if not room.is_server]


async def lock(connection: Connection, ids: Collection[int]) -> dict[int, Room]:
    """Read rooms and hold off their other writers until the transaction ends."""
    return {room.id: room for room in await selected(connection, _LOCKED, ids=list(ids))}


@asynccontextmanager
async def changing(database: Database, scope: Room) -> AsyncIterator[tuple[Connection, Room]]:
    """A transaction in which a room is locked, a server with all of its, and how it is then."""
    async with database.write() as connection:
        locked = {room.id: room for room in await selected(connection, locking(_within(scope)))}
        if scope.id not in locked:
            raise UserError("This room's data has been erased.")
        yield connection, locked[scope.id]


async def change(connection: Connection, room_id: int, **values: Any) -> None:
    for name in values.keys() & {"settings", "blocked", "plugins"}:
        values[name] = json.dumps(values[name], sort_keys=True)
    await connection.execute(update(rooms).where(rooms.c.id == room_id).values(values))


async def reread(connection: Connection, room: Room) -> Room:
    return (await by_id(connection, [room.id])).get(room.id, room)


async def withdraw_notice(connection: Connection, room: Room) -> None:
    """A room that has stopped listening must be told again before it learns."""
    if room.announced and not room.settings.listen:
        await change(connection, room.id, announced=False)


async def grow(
    connection: Connection, messages: Mapping[int, int], text_bytes: Mapping[int, int]
) -> None:
    """Both are by room."""
    rows = [{"room_id": r, "added": n, "bytes": text_bytes[r]} for r, n in messages.items()]
    await connection.execute(_GROW, rows)
