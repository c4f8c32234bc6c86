"""All rooms at a glance, a page at a time. Direct chats are only counted."""

from typing import NamedTuple

from sqlalchemy import case, func, or_, select

from burble.storage import rooms, schema
from burble.storage.database import Connection
from burble.types.room import WHOLE_SERVER, Room

_LATEST = 200  # rows among which a room's last activity is looked for
_r, _m = schema.rooms.c, schema.messages.c
_IS_SERVER = _r.name.endswith(WHOLE_SERVER) & _r.name.contains(":")
_IS_USED = _r.name.contains(":") | (_r.additions > 0) | (_r.settings != "{}") | (_r.blocked != "[]")


class Totals(NamedTuple):
    servers: int
    rooms: int
    direct_chats: int
    messages: int


class Listed(NamedTuple):
    room: Room
    size: int  # a server's is that of all its rooms
    last_time: int | None


async def totals(connection: Connection) -> Totals:
    kind = case((_IS_SERVER, 0), (_r.partner.is_(None), 1), else_=2).label("kind")
    query = select(kind, func.count(), func.sum(_r.size)).where(_IS_USED).group_by("kind")
    rows = (await connection.execute(query)).all()
    counts = {kind: count for kind, count, _ in rows}
    servers, shared, direct = (counts.get(kind, 0) for kind in range(3))
    return Totals(servers, shared, direct, sum(int(size) for *_, size in rows))


async def page(
    connection: Connection, search: str, server: Room | None, offset: int, count: int
) -> list[Listed]:
    """By name, each server before its rooms."""
    query = rooms.WITH_SERVER.where(_IS_USED, _r.partner.is_(None))
    server_title, own_title = rooms.SERVERS.c.title, func.coalesce(_r.title, _r.name)
    if search:
        texts = (_r.name, _r.title, server_title)
        query = query.where(or_(*(text.icontains(search, autoescape=True) for text in texts)))
    if server:
        query = query.where(rooms.SERVERS.c.id == server.id)
    group = (
        func.lower(func.coalesce(server_title, own_title)),
        func.coalesce(rooms.SERVERS.c.id, _r.id),
    )
    ordered = query.order_by(*group, _r.server.is_not(None), func.lower(own_title), _r.id)
    found = await rooms.selected(connection, ordered.offset(offset).limit(count))
    return [await _listed(connection, room) for room in found]


async def _listed(connection: Connection, room: Room) -> Listed:
    if room.is_server:
        own = _r.server == room.name.removesuffix(WHOLE_SERVER)
        return Listed(
            room, int(await connection.scalar(select(func.sum(_r.size)).where(own)) or 0), None
        )
    latest = select(_m.time).where(_m.room_id == room.id).order_by(_m.id.desc()).limit(_LATEST)
    time = room.size and await connection.scalar(select(func.max(latest.subquery().c.time)))
    return Listed(room, room.size, time or None)
