"""Erasing: first from every query and model, then from the bytes on disk."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Table, delete, func, select, update

from burble.storage import (
    consent,
    imports,
    messages,
    plugin_data,
    pools,
    rooms,
    schema,
    snapshots,
    state,
    succession,
    tombstones,
)
from burble.storage.database import Connection, Database, among, byte_length, chunks
from burble.storage.plugin_data import Selection
from burble.storage.schema import EVERYWHERE, holders, reply_sources
from burble.text.phrases import Phrases
from burble.types.record import Record, qualified_id
from burble.types.room import Room

_m = schema.messages.c
_BLANK = {column.name: None for column in _m if column.name not in ("id", "room_id")}
_REWRITE_ALL, _REWRITE_SMALL = "rewrite wanted", "small tables hold old text"
_COMPACT_ABOVE = 20_000  # blank rows


class Target(NamedTuple):
    """What to erase: in one room or in all, whatever matches the one other field that is set."""

    room_id: int | None
    author: str | None = None
    phrase: Phrases | None = None
    import_id: int | None = None
    before: int | None = None
    message_ids: Collection[str] | None = None
    everything: bool = False
    asked_at: int = 0

    @property
    def for_good(self) -> bool:
        """Whether the messages are barred from being learned again."""
        return not (self.everything or self.import_id or self.before is not None)


class Found(NamedTuple):
    row_ids: list[int]
    learned: int  # how many of those are not the bot's own turns
    last_id: int  # that was searched


async def search(database: Database, target: Target, after: int) -> AsyncIterator[Found]:
    query = messages.paged(_m.by_bot, _m.text).where(*_conditions(target, database.is_sqlite))
    async for page in messages.pages(database, query, after):
        rows = await asyncio.to_thread(_holding, target.phrase, page) if target.phrase else page
        yield Found([row.id for row in rows], sum(not row.by_bot for row in rows), page[-1].id)


def _holding(phrase: Phrases, rows: Sequence[Any]) -> list[Any]:
    return [row for row in rows if phrase.found_in(row.text)]


def _conditions(target: Target, is_sqlite: bool) -> Iterator[messages.Condition]:
    if target.author is not None:
        yield messages.by_author(target.author, or_name=target.room_id is not None)
    if target.phrase:
        yield messages.may_contain(target.phrase.phrases[0], is_sqlite)
    if target.import_id:
        yield imports.held_only_by(target.import_id)
    if target.before is not None:
        yield messages.older_than(target.before)
    if target.message_ids is not None:
        yield messages.also_in_room(target.room_id or 0) & messages.with_message_ids(
            target.message_ids
        )
    elif target.room_id is not None:
        yield messages.in_room(target.room_id)


def _plugin_values(target: Target) -> Selection | None:
    if target.author is None and not (target.phrase or target.everything):
        return None
    holds = target.phrase.found_in if target.phrase else None
    return Selection(target.room_id, target.author, holds)


async def count_plugin_values(database: Database, target: Target) -> int:
    if not (selection := _plugin_values(target)):
        return 0
    async with database.read() as connection:
        keys = await plugin_data.matching(connection, selection)
    return len(keys)


async def begin(database: Database, target: Target) -> None:
    """Close the ways by which more of it could come in meanwhile."""
    room_id = target.room_id
    async with database.write() as connection:
        if room_id is None:
            if not database.is_sqlite:  # waits for whatever is being learned, in any room
                await connection.exec_driver_sql("LOCK TABLE rooms IN EXCLUSIVE MODE")
            forgotten = {"forgotten_at": target.asked_at}
            return await consent.change(connection, str(target.author), EVERYWHERE, **forgotten)
        await rooms.lock(connection, [room_id])
        if target.message_ids is not None:
            await tombstones.add(connection, [(room_id, id_) for id_ in target.message_ids])
            await note_erasure(connection, room_id)
        elif target.import_id:
            await imports.stop(connection, room_id, id=target.import_id)
        elif target.everything:
            await imports.stop(connection, room_id)
            await rooms.change(connection, room_id, listening_since=target.asked_at)


async def finish(database: Database, target: Target) -> int:
    """Erase what is kept beside the messages. Returns how many values of plugins that was."""
    selection, room_id = _plugin_values(target), target.room_id
    if not (selection or target.import_id):
        return 0
    named = Phrases([target.author]) if target.author and room_id else target.phrase
    async with database.write() as connection:
        keys = await plugin_data.matching(connection, selection) if selection else []
        await plugin_data.remove(connection, keys)
        if room_id and named:
            await imports.drop_labels(connection, room_id, named.found_in)
        elif room_id and target.import_id:
            await imports.unlist(connection, room_id, target.import_id)
        elif room_id and target.everything:
            await imports.remove_all(connection, room_id)
        # Even a value that was overwritten or deleted before may have left a copy.
        await state.put(connection, _REWRITE_SMALL, True)
    return len(keys)


async def erase(connection: Connection, ids: Sequence[int], for_good: bool) -> list[str]:
    """Blank messages and the replies made from them. Returns the learned ones' ids."""
    wanted = among(_m.id, ids) & _m.text.is_not(None)
    locked = set(await connection.scalars(select(_m.room_id).where(wanted)))
    await pools.lock_with_takers(connection, locked)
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
        blank = (
            update(schema.messages).where(among(_m.id, chunk)).values(_BLANK).returning(_m.room_id)
        )
        touched.update(await connection.scalars(blank))
        await connection.execute(
            delete(reply_sources).where(among(reply_sources.c.reply_id, chunk))
        )
        await connection.execute(delete(holders).where(among(holders.c.message_id, chunk)))
    lost = Counter(row.room_id for row in learned)
    for room_id in sorted(touched):
        await note_erasure(connection, room_id, lost[room_id], freed[room_id])
    await snapshots.taint(connection, touched)
    return [row.key for row in learned]


async def _quota_bytes(connection: Connection, ids: Sequence[int]) -> dict[int, int]:
    """By room. The bot's turns count only if a save brought them."""
    size = func.sum(byte_length(_m.text, connection.dialect.name == "sqlite"))
    counts = _m.text.is_not(None) & (_m.by_bot.is_(None) | _m.import_id.is_not(None))
    query = select(_m.room_id, size).where(among(_m.id, ids), counts).group_by(_m.room_id)
    return dict((await connection.execute(query)).all())


async def note_erasure(
    connection: Connection, room_id: int, lost: int = 0, freed_bytes: int = 0
) -> None:
    room = schema.rooms.c
    await rooms.change(
        connection,
        room_id,
        size=room.size - lost,
        text_bytes=room.text_bytes - freed_bytes,
        erasures=room.erasures + 1,
    )


async def drop_room(connection: Connection, room: Room) -> None:
    """Remove what is left of a room whose messages are erased."""
    await pools.unlink(connection, room)
    await state.pop(connection, succession.note_key(room))
    tables: list[Table] = [schema.imports, schema.people, schema.tombstones, schema.edits]
    for table in tables:
        await connection.execute(delete(table).where(table.c.room_id == room.id))
    await connection.execute(delete(schema.rooms).where(schema.rooms.c.id == room.id))


async def scrub(database: Database) -> None:
    """Remove every remaining copy of erased text that Burble can reach."""
    await snapshots.delete_tainted(database)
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


async def _rewrite(connection: Connection, table: Table) -> None:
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
    blank: messages.Condition = _m.text.is_(None)
    async with database.read() as connection:
        # SQLite would give the last ids out again, and a waiting erasure still names them.
        blank &= _m.id < (await connection.scalar(select(func.max(_m.id))) or 0)
        blanks = await connection.scalar(select(func.count(_m.id)).where(blank)) or 0
        living = await connection.scalar(select(func.sum(schema.rooms.c.size))) or 0
        if blanks < max(_COMPACT_ABOVE, living):
            return
        room_ids = set(await connection.scalars(select(_m.room_id).where(blank).distinct()))
    for room_id in room_ids:
        async with database.write() as connection:
            for room in (await rooms.lock(connection, [room_id])).values():
                await rooms.change(connection, room.id, compactions=room.compactions + 1)
            await connection.execute(delete(schema.messages).where(_m.room_id == room_id, blank))
            await snapshots.taint(connection, [room_id])
            await state.put(connection, _REWRITE_ALL, True)
