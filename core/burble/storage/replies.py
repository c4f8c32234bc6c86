"""The bot's own turns, each with the messages that it was made from."""

import asyncio
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Integer, bindparam, func, select

from burble.formats.saves import BotTurn
from burble.storage import rooms, schema, tombstones
from burble.storage.consent import Intake
from burble.storage.database import Connection, among, upsert
from burble.storage.messages import also_in_room, row_ids_of
from burble.storage.schema import messages, reply_sources
from burble.types.record import Record, qualified_id

_m = messages.c
_COUNT_LIVING = select(func.count()).where(among(_m.id, "ids"), _m.text.is_not(None))
_ORIGINS = select(_m.room_id).where(among(_m.id, "ids"))
_OWN_ROOM = select(bindparam("room_id", type_=Integer))
_LOCK_ORIGINS = rooms.locking(schema.rooms.c.id.in_(_ORIGINS.union(_OWN_ROOM)))


class SaidReply(NamedTuple):
    row_id: int
    message_id: str
    text: str
    time: int | None
    sources: Sequence[int]


async def record(
    connection: Connection,
    room_id: int,
    reply: Record,
    sources: Sequence[int],
    import_id: int | None = None,
) -> bool:
    """Keep a turn, unless what it was made from is gone meanwhile. Returns whether it is new."""
    wanted = {"ids": list(sources), "room_id": room_id}
    await connection.execute(_LOCK_ORIGINS, wanted)
    if not sources or await connection.scalar(_COUNT_LIVING, wanted) != len(sources):
        return False
    row = {"room_id": room_id, "key": reply.id, "time": reply.time, "text": reply.text}
    row |= {"previous": reply.previous, "by_bot": True, "import_id": import_id}
    insert = upsert(connection, messages).on_conflict_do_nothing().returning(_m.id)
    if reply_id := await connection.scalar(insert, row):
        pairs = [{"message_id": source, "reply_id": reply_id} for source in sources]
        await connection.execute(reply_sources.insert(), pairs)
    return bool(reply_id)


async def restore(connection: Connection, room_id: int, reply: Record, intake: Intake) -> None:
    """Keep a turn from a save, if all that it was made from is here. It counts for the quota."""
    [room] = (await rooms.lock(connection, [room_id])).values()
    ids = {intake.renamed.get(id_, id_) for id_ in reply.sources or ()}
    if len(ids) > len(reply.text) or room.text_bytes >= intake.quota(room).text_bytes:
        return
    if await asyncio.to_thread(room.blocked.found_in, reply.text):
        return
    sources = await row_ids_of(connection, room_id, ids)
    is_erased = await tombstones.barred(connection, [(room_id, qualified_id(reply))])
    if (
        len(sources) < len(ids)
        or is_erased
        or await tombstones.any_edited(connection, room_id, ids)
    ):
        return
    reply.previous = intake.renamed.get(reply.previous, reply.previous)
    if await record(connection, room_id, reply, sources, intake.import_id):
        await rooms.grow(connection, {room_id: 0}, {room_id: len(reply.text.encode())})


async def find(
    connection: Connection, room_id: int, id_: str | None, count: int = 1
) -> list[SaidReply]:
    """The bot's recorded reply with this id, or else its latest ones."""
    query = select(_m.id, _m.key, _m.text, _m.time).where(also_in_room(room_id), _m.by_bot)
    is_reply = _m.id.in_(select(reply_sources.c.reply_id))  # far fewer than a large room's rows
    query = query.where(_m.key == id_ if id_ else is_reply).order_by(_m.id.desc()).limit(count)
    found = []
    for row in (await connection.execute(query)).all():
        sources = select(reply_sources.c.message_id).where(reply_sources.c.reply_id == row.id)
        found.append(
            SaidReply(
                row.id, row.key, row.text, row.time, (await connection.scalars(sources)).all()
            )
        )
    return found


async def turns(connection: Connection, room_id: int, ids: Collection[str]) -> dict[str, BotTurn]:
    """The bot's turns among these ids, where they were made from this room's messages alone."""
    source = messages.alias()
    query = (
        select(_m.key, _m.text, _m.previous, source.c.key, source.c.room_id)
        .join_from(messages, reply_sources, reply_sources.c.reply_id == _m.id)
        .join(source, source.c.id == reply_sources.c.message_id)
        .where(among(_m.key, ids), _m.room_id == room_id)
    )
    turns: dict[str, BotTurn] = {}
    foreign = set()
    for id_, text, previous, source_id, source_room in await connection.execute(query):
        turns.setdefault(id_, BotTurn(id_, text, (), previous)).sources += (source_id,)
        if source_room != room_id:
            foreign.add(id_)
    return {id_: turn for id_, turn in turns.items() if id_ not in foreign}
