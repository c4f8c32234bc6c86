"""Reading messages. Long reads go page by page, so that none holds the database open."""

import asyncio
from collections.abc import AsyncIterator, Collection, Sequence
from functools import cache
from typing import Any

import numpy as np
from sqlalchemy import (
    ColumnElement,
    FromClause,
    Select,
    Text,
    and_,
    bindparam,
    cast,
    func,
    or_,
    select,
)

from burble.formats.authors import discreet, full_name, spellings, typed_spellings
from burble.markov.arrays import Array
from burble.storage.database import Connection, Database, among, byte_length
from burble.storage.imports import from_the_platform, vouched
from burble.storage.schema import imports, messages, rooms
from burble.text.phrases import longest_word
from burble.types.record import Record
from burble.types.room import Room, platform_of

_PAGE = 2000  # rows, each of which may take 40 KB
_LONGEST_PATTERN = 100
_m = messages.c
Query = Select[Any]
Condition = ColumnElement[bool]
LEARNED = and_(_m.text.is_not(None), _m.by_bot.is_(None))
# In the order of a Record's fields.
RECORD_COLUMNS = ("text", "key", "author", "name", "time", "reply_to", "previous", "carrier")
# A message without a time is as old as the import that brought it.
_AGE = func.coalesce(
    _m.time, select(imports.c.started).where(imports.c.id == _m.import_id).scalar_subquery()
)


def in_room(room_id: int) -> Condition:
    return and_(_m.room_id == room_id, _m.text.is_not(None))


def also_in_room(room_id: int) -> Condition:
    """Beside a condition on ids. The sum keeps SQLite from walking the room's index instead."""
    return and_(_m.room_id + 0 == room_id, _m.text.is_not(None))


def by_author(author: str, or_name: bool = False) -> Condition:
    if not or_name:
        return _m.author.in_(spellings(author))
    return _m.author.in_(typed_spellings(author)) | _m.name.in_([author, discreet(author)])


def with_message_ids(ids: Collection[str]) -> Condition:
    # Two lookups by index; written as OR, the planner would rather scan the room.
    found = (
        select(_m.id).where(among(_m.key, ids)).union(select(_m.id).where(among(_m.carrier, ids)))
    )
    return _m.id.in_(found)


def with_row_ids(ids: Collection[int]) -> Condition:
    return among(_m.id, ids)


def older_than(time: int) -> Condition:
    return time > _AGE


def may_contain(phrase: str, sqlite: bool) -> Condition:
    """A quick test in SQL that every message with the phrase passes."""
    is_not_ascii = byte_length(_m.text, sqlite) > func.length(_m.text)
    word = longest_word(phrase)[:_LONGEST_PATTERN]
    return or_(is_not_ascii, _m.text.icontains(word, autoescape=True))


async def pages(
    database: Database, query: Select[Any], after: int = 0, **parameters: object
) -> AsyncIterator[Sequence[Any]]:
    """The rows of a query whose first column is the message's id, in the order of those."""
    while True:
        async with database.read() as connection:
            rows = (await connection.execute(query, {"after": after, **parameters})).all()
        if rows:
            yield rows
        if len(rows) < _PAGE:
            return
        after = rows[-1][0]


def paged(*columns: Any) -> Select[Any]:
    query = select(_m.id, *columns).where(_m.id > bindparam("after"))
    return query.order_by(_m.id).limit(_PAGE)


@cache
def model_rows(turns: int) -> Select[Any]:
    """Pages of one room's messages as a model takes them, each with some turns before it."""

    def linked(source: FromClause, link: ColumnElement[Any], turn: FromClause) -> FromClause:
        return source.outerjoin(turn, and_(turn.c.key == link, turn.c.room_id == _m.room_id))

    parent = messages.alias()
    source, link, before = linked(messages, _m.reply_to, parent), _m.previous, []
    for _ in range(max(turns, 1)):
        before.append(turn := messages.alias())
        source, link = linked(source, link, turn), turn.c.previous
    exchange = parent.c.id, before[0].c.id, _m.author, parent.c.author, _m.time
    query = paged(_m.text, *exchange, *(turn.c.text for turn in before[:turns])).select_from(source)
    return query.where(_m.room_id == bindparam("room_id"), LEARNED)


async def id_before_newest(connection: Connection, room_id: int, count: int) -> int:
    """The id after which a room's newest `count` messages lie."""
    newest_first = select(_m.id).where(_m.room_id == room_id, LEARNED).order_by(_m.id.desc())
    return await connection.scalar(newest_first.offset(count).limit(1)) or 0


async def blank_ids(connection: Connection, room_id: int) -> Array:
    listed = func.aggregate_strings(cast(_m.id, Text), " ")  # as rows, very many would be slow
    text = await connection.scalar(select(listed).where(_m.room_id == room_id, _m.text.is_(None)))
    return np.fromstring(text or "", np.int64, sep=" ")


def heard(room: Room, since: int) -> Select[Any]:
    """Pages of id, time and carrier, of the messages that the room's platform has delivered."""
    own = _m.author.startswith(f"{platform_of(room.name)}:", autoescape=True)
    delivered = (in_room(room.id), _m.time >= since, own, from_the_platform())
    return paged(_m.time, _m.carrier).where(LEARNED, *delivered)


async def in_spoken_order(database: Database, room_id: int) -> Any:
    """An array of the row ids of a room's messages."""
    ages = paged(func.coalesce(_AGE, 0)).where(in_room(room_id), LEARNED)
    parts = [np.array([*map(tuple, rows)], np.int64) async for rows in pages(database, ages)]
    row_ids, times = np.concatenate([np.empty((0, 2), np.int64), *parts]).T
    return row_ids[await asyncio.to_thread(times.argsort, kind="stable")]


async def records(connection: Connection, room_id: int, by_id: Condition) -> dict[int, Record]:
    query = select(_m.id, *_m[RECORD_COLUMNS]).where(LEARNED, also_in_room(room_id), by_id)
    return {row[0]: Record(*row[1:]) for row in await connection.execute(query)}


def of_person(author: str) -> Select[Any]:
    """Pages of row, room, time, text, id, and whether only someone's upload says it is theirs."""
    query = paged(rooms.c.name, _m.time, _m.text, _m.key, ~vouched()).join_from(
        messages, rooms, rooms.c.id == _m.room_id
    )
    return query.where(LEARNED, by_author(author))


async def for_saving(connection: Connection, room_id: int, row_ids: list[int]) -> list[Record]:
    found = await records(connection, room_id, with_row_ids(row_ids))
    signed = select(_m.id).where(with_row_ids(found), _m.author.is_not(None))
    for row_id in await connection.scalars(signed.where(~vouched())):
        found[row_id].uploaded = True
    return [found[row_id] for row_id in row_ids if row_id in found]


async def rooms_of(connection: Connection, row_ids: Collection[int]) -> dict[int, int]:
    """The room of each of these messages that is not erased, by row."""
    query = select(_m.id, _m.room_id).where(with_row_ids(row_ids), LEARNED)
    return dict((await connection.execute(query)).all())


async def row_ids_of(connection: Connection, room_id: int, ids: Collection[str]) -> list[int]:
    query = select(_m.id).where(among(_m.key, ids), _m.room_id == room_id, LEARNED)
    return list(await connection.scalars(query))


async def authors_called(
    connection: Connection, room_ids: Sequence[int], names: Sequence[str]
) -> set[str]:
    is_called = or_(*(by_author(name, or_name=True) for name in names))
    query = select(_m.author).where(_m.room_id.in_(room_ids), is_called).distinct()
    return {full_name(author or names[0]) for author in await connection.scalars(query)}


async def authors(connection: Connection, room_id: int) -> Sequence[Any]:
    """Each author, with a name that files gave them."""
    query = select(_m.author, func.max(_m.name)).group_by(_m.author)
    return (
        await connection.execute(query.where(_m.room_id == room_id, _m.author.is_not(None)))
    ).all()


async def daily_counts(connection: Connection, room_id: int) -> dict[int, int]:
    """Messages by day since 1970."""
    day = (_m.time // 86400).label("day")
    query = select(day, func.count()).where(in_room(room_id), LEARNED, _m.time.is_not(None))
    return {int(day): count for day, count in await connection.execute(query.group_by("day"))}
