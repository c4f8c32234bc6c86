"""Erasing: first from every query and model, then from the bytes on disk."""

from collections import Counter
from collections.abc import Collection, Sequence

from sqlalchemy import Table, delete, func, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from burble.records import Record, qualified_id
from burble.storage import chains, rooms, schema, state, tombstones
from burble.storage.database import Database, chunks
from burble.storage.schema import messages, reply_sources
from burble.storage.sql import among

_m = messages.c
_BLANK = {column.name: None for column in _m if column.name not in ("id", "room_id")}
_REWRITE = "rewrite wanted"
_COMPACT_ABOVE = 20_000  # blank rows


async def erase(connection: AsyncConnection, ids: Sequence[int], for_good: bool) -> list[str]:
    """Blank messages and the replies made from them. Returns the learned ones' keys."""
    wanted = among(_m.id, ids) & _m.text.is_not(None)
    locked = await rooms.lock(
        connection, set(await connection.scalars(select(_m.room_id).where(wanted)))
    )
    found = select(_m.room_id, _m.key, _m.author, _m.time, _m.text, _m.by_bot).where(wanted)
    rows = (await connection.execute(found)).all()
    learned = [row for row in rows if not row.by_bot]
    if for_good:
        names = [
            (r.room_id, qualified_id(Record(r.text, r.key, r.author, time=r.time))) for r in rows
        ]
        await tombstones.add(connection, names)
    derived = select(reply_sources.c.reply_id).where(among(reply_sources.c.message_id, ids))
    touched = set(locked)
    for chunk in chunks(sorted({*ids, *await connection.scalars(derived)})):
        blank = update(messages).where(among(_m.id, chunk)).values(_BLANK).returning(_m.room_id)
        touched.update(await connection.scalars(blank))
        await connection.execute(
            delete(reply_sources).where(among(reply_sources.c.reply_id, chunk))
        )
    await note_erasure(connection, touched, Counter(row.room_id for row in learned))
    await chains.taint(connection, touched)
    return [row.key for row in learned]


async def note_erasure(
    connection: AsyncConnection, room_ids: Collection[int], lost: Counter[int]
) -> None:
    counts = schema.rooms.c
    for room_id in sorted(room_ids):
        size = counts.size - lost[room_id]
        await rooms.change(connection, room_id, size=size, erasures=counts.erasures + 1)


async def drop_room(connection: AsyncConnection, room: rooms.Room) -> None:
    """Remove what is left of a room whose messages are erased."""
    await rooms.unlink(connection, room)
    tables: list[Table] = [schema.imports, schema.people, schema.tombstones]
    for table in tables:
        await connection.execute(delete(table).where(table.c.room_id == room.id))
    await connection.execute(delete(schema.rooms).where(schema.rooms.c.id == room.id))


async def want_rewrite(connection: AsyncConnection) -> None:
    """Have the next scrub rewrite the file, after rows that held text were moved."""
    await state.put(connection, _REWRITE, True)


async def scrub(database: Database) -> None:
    """Remove every remaining copy of erased text that Burble can reach."""
    await chains.delete_tainted(database)
    async with database.read() as connection:
        rewrite = database.is_sqlite and await state.get(connection, _REWRITE)
        if rewrite:
            await connection.exec_driver_sql("VACUUM")
    if rewrite:
        async with database.write() as connection:
            await state.pop(connection, _REWRITE)
    await database.flush_log()


async def compact(database: Database) -> None:
    """Delete blank rows once they outnumber the messages. Models then have to be rebuilt."""
    blank = _m.text.is_(None)
    async with database.read() as connection:
        blanks = await connection.scalar(select(func.count(_m.id)).where(blank)) or 0
        living = await connection.scalar(select(func.sum(schema.rooms.c.size))) or 0
        if blanks < max(_COMPACT_ABOVE, living):
            return
        room_ids = set(await connection.scalars(select(_m.room_id).where(blank).distinct()))
    for room_id in room_ids:
        async with database.write() as connection:
            for room in (await rooms.lock(connection, [room_id])).values():
                await rooms.change(connection, room.id, compactions=room.compactions + 1)
            await connection.execute(delete(messages).where(_m.room_id == room_id, blank))
            await chains.taint(connection, [room_id])
            await want_rewrite(connection)
