"""Erasing: first from every query and model, then from the bytes on disk."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import Table, delete, func, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from burble.records import Record, qualified_id
from burble.storage import chains, rooms, schema, state, tombstones
from burble.storage.database import Database, chunks
from burble.storage.schema import holders, messages, reply_sources
from burble.storage.sql import among, byte_length

_m = messages.c
_BLANK = {column.name: None for column in _m if column.name not in ("id", "room_id")}
_REWRITE_ALL, _REWRITE_SMALL = "rewrite wanted", "small tables hold old text"
_COMPACT_ABOVE = 20_000  # blank rows


async def erase(connection: AsyncConnection, ids: Sequence[int], for_good: bool) -> list[str]:
    """Blank messages and the replies made from them. Returns the learned ones' keys."""
    wanted = among(_m.id, ids) & _m.text.is_not(None)
    locked = await rooms.lock(
        connection, set(await connection.scalars(select(_m.room_id).where(wanted)))
    )
    found = select(_m.room_id, _m.key, _m.author, _m.time, _m.text, _m.by_bot)
    rows = (await connection.execute(found.where(wanted))).all()
    learned = [row for row in rows if not row.by_bot]
    if for_good:
        names = [
            (r.room_id, qualified_id(Record(r.text, r.key, r.author, time=r.time))) for r in rows
        ]
        await tombstones.add(connection, names)
    derived = select(reply_sources.c.reply_id).where(among(reply_sources.c.message_id, ids))
    touched, freed = set(locked), Counter[int]()
    for chunk in chunks(sorted({*ids, *await connection.scalars(derived)})):
        freed.update(await _quota_bytes(connection, chunk))
        blank = update(messages).where(among(_m.id, chunk)).values(_BLANK).returning(_m.room_id)
        touched.update(await connection.scalars(blank))
        await connection.execute(
            delete(reply_sources).where(among(reply_sources.c.reply_id, chunk))
        )
        await connection.execute(delete(holders).where(among(holders.c.message_id, chunk)))
    lost = Counter(row.room_id for row in learned)
    for room_id in sorted(touched):
        await note_erasure(connection, room_id, lost[room_id], freed[room_id])
    await chains.taint(connection, touched)
    return [row.key for row in learned]


async def _quota_bytes(connection: AsyncConnection, ids: Sequence[int]) -> dict[int, int]:
    """By room. The bot's turns count only if a save brought them."""
    size = func.sum(byte_length(_m.text, connection.dialect.name == "sqlite"))
    counts = _m.text.is_not(None) & (_m.by_bot.is_(None) | _m.import_id.is_not(None))
    query = select(_m.room_id, size).where(among(_m.id, ids), counts).group_by(_m.room_id)
    return dict((await connection.execute(query)).all())


async def note_erasure(
    connection: AsyncConnection, room_id: int, lost: int = 0, freed_bytes: int = 0
) -> None:
    room = schema.rooms.c
    await rooms.change(
        connection,
        room_id,
        size=room.size - lost,
        text_bytes=room.text_bytes - freed_bytes,
        erasures=room.erasures + 1,
    )


async def drop_room(connection: AsyncConnection, room: rooms.Room) -> None:
    """Remove what is left of a room whose messages are erased."""
    await rooms.unlink(connection, room)
    tables: list[Table] = [schema.imports, schema.people, schema.tombstones, schema.edits]
    for table in tables:
        await connection.execute(delete(table).where(table.c.room_id == room.id))
    await connection.execute(delete(schema.rooms).where(schema.rooms.c.id == room.id))


async def want_rewrite(connection: AsyncConnection) -> None:
    """After a change to plugins' data or imports' names, whose moving rows leave copies behind."""
    await state.put(connection, _REWRITE_SMALL, True)


async def scrub(database: Database) -> None:
    """Remove every remaining copy of erased text that Burble can reach."""
    await chains.delete_tainted(database)
    if not database.is_sqlite:
        return
    async with database.read() as connection:
        wanted = [key for key in (_REWRITE_ALL, _REWRITE_SMALL) if await state.get(connection, key)]
        if _REWRITE_ALL in wanted:
            await connection.exec_driver_sql("VACUUM")
    if wanted:
        async with database.write() as connection:
            for table in (schema.plugin_data, schema.imports):
                await _rewrite(connection, table)
            for key in wanted:
                await state.pop(connection, key)
    await database.flush_log()


async def _rewrite(connection: AsyncConnection, table: Table) -> None:
    """Emptying a table zeroes its pages. Unlike VACUUM, it takes no longer in a large database."""
    for statement in (
        f"CREATE TEMP TABLE kept AS SELECT * FROM {table.name}",
        f"DELETE FROM {table.name}",
        f"INSERT INTO {table.name} SELECT * FROM kept",
        "DROP TABLE kept",
    ):
        await connection.exec_driver_sql(statement)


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
            await state.put(connection, _REWRITE_ALL, True)
