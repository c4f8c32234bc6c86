"""Which rooms speak from which others' messages."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Integer, Select, and_, bindparam, delete, or_, select

from burble.storage import rooms, schema
from burble.storage.database import Connection, upsert
from burble.storage.schema import links
from burble.types.room import Room

_r = schema.rooms.c


def _pool_query() -> Select[Any]:
    own = bindparam("room_id", type_=Integer)
    server = select(_r.server).where(_r.id == own, _r.shares_server).correlate(None)
    givers = select(links.c.giver_id).where(links.c.taker_id == own)
    peers = and_(_r.shares_server, _r.server.in_(server))
    return rooms.WITH_SERVER.where(or_(_r.id == own, _r.id.in_(givers), peers))


_POOL = _pool_query().order_by(_r.id)  # built once, since it runs for every reply


async def of(connection: Connection, room_id: int) -> list[Room]:
    """A room and those whose messages it may speak from."""
    linked = await rooms.selected(connection, _POOL, room_id=room_id)
    own = next((room for room in linked if room.id == room_id), None)
    return [room for room in linked if own and (room is own or room.place.may_give_to(own.place))]


async def link(connection: Connection, giver: Room, taker: Room) -> None:
    """Let one room speak from another's messages, if its readers may read those."""
    if giver.place.may_give_to(taker.place):
        insert = upsert(connection, links).values(giver_id=giver.id, taker_id=taker.id)
        await connection.execute(insert.on_conflict_do_nothing())


async def takers(connection: Connection, room_id: int) -> list[Room]:
    linked = select(links.c.taker_id).where(links.c.giver_id == room_id)
    return await rooms.every(connection, _r.id.in_(linked))


async def lock_with_takers(connection: Connection, room_ids: Collection[int]) -> None:
    """With every room that may speak from them, all in the one order of locking."""
    servers = select(_r.server).where(_r.id.in_(room_ids), _r.shares_server).correlate(None)
    linked = select(links.c.taker_id).where(links.c.giver_id.in_(room_ids))
    is_peer = and_(_r.shares_server, _r.server.in_(servers))
    concerned = select(_r.id).where(or_(_r.id.in_(room_ids), _r.id.in_(linked), is_peer))
    await connection.execute(concerned.order_by(_r.id).with_for_update())


async def unlink(connection: Connection, room: Room) -> None:
    await connection.execute(delete(links).where(links.c.taker_id == room.id))
    await stop_giving(connection, room)


async def stop_giving(connection: Connection, room: Room) -> None:
    await connection.execute(delete(links).where(links.c.giver_id == room.id))
    await rooms.change(connection, room.id, shares_server=False)
