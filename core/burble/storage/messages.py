"""Reading messages. Long reads go page by page, so that none holds the database open."""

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
from sqlalchemy.ext.asyncio import AsyncConnection

from burble.identities import discreet, platform_of, spellings
from burble.markov.arrays import Array
from burble.records import Record
from burble.storage.database import Database
from burble.storage.imports import from_the_platform, vouched
from burble.storage.rooms import Room
from burble.storage.schema import imports, messages, rooms
from burble.storage.sql import among, byte_length
from burble.text.phrases import fold

_PAGE = 2000  # rows, each of which may take 40 KB
_LONGEST_PATTERN = 100
_m = messages.c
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
    signed = _m.author.in_(spellings(author))
    return (
        or_(signed, _m.name.in_([author, discreet(author)]), _m.author == f"telegram:{author}")
        if or_name
        else signed
    )


def with_keys(keys: Collection[str]) -> Condition:
    # Two lookups by index; written as OR, the planner would rather scan the room.
    found = (
        select(_m.id).where(among(_m.key, keys)).union(select(_m.id).where(among(_m.carrier, keys)))
    )
    return _m.id.in_(found)


def with_ids(ids: Collection[int]) -> Condition:
    return among(_m.id, ids)


def older_than(time: int) -> Condition:
    return time > _AGE


def may_contain(phrase: str, sqlite: bool) -> Condition:
    """A quick test in SQL that every message with the phrase passes."""
    is_not_ascii = byte_length(_m.text, sqlite) > func.length(_m.text)
    word = max(fold(phrase).split(), key=len)[:_LONGEST_PATTERN]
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


def texts(*conditions: Condition) -> Select[Any]:
    """Pages of id, whether the bot said it, and text."""
    return paged(_m.by_bot, _m.text).where(*conditions)


@cache
def model_rows(turns: int) -> Select[Any]:
    """Pages of one room's messages as a model takes them, each with some turns before it."""

    def linked(source: FromClause, link: ColumnElement[Any], turn: FromClause) -> FromClause:
        return source.outerjoin(turn, and_(turn.c.key == link, turn.c.room_id == _m.room_id))

    parent = messages.alias()
    source, columns, link = linked(messages, _m.reply_to, parent), [parent.c.id], _m.previous
    for _ in range(turns):
        turn = messages.alias()
        source, link = linked(source, link, turn), turn.c.previous
        columns.append(turn.c.text)
    query = paged(_m.text, *columns).select_from(source)
    return query.where(_m.room_id == bindparam("room_id"), LEARNED)


async def id_before_newest(connection: AsyncConnection, room_id: int, count: int) -> int:
    """The id after which a room's newest `count` messages lie."""
    newest_first = select(_m.id).where(_m.room_id == room_id, LEARNED).order_by(_m.id.desc())
    return await connection.scalar(newest_first.offset(count).limit(1)) or 0


async def blank_ids(connection: AsyncConnection, room_id: int) -> Array:
    listed = func.aggregate_strings(cast(_m.id, Text), " ")  # as rows, very many would be slow
    text = await connection.scalar(select(listed).where(_m.room_id == room_id, _m.text.is_(None)))
    return np.fromstring(text or "", np.int64, sep=" ")


def heard(room: Room, since: int) -> Select[Any]:
    """Pages of id, time and carrier, of the messages that the room's platform has delivered."""
    own = _m.author.startswith(f"{platform_of(room.name)}:", autoescape=True)
    delivered = (in_room(room.id), _m.time >= since, own, from_the_platform())
    return paged(_m.time, _m.carrier).where(LEARNED, *delivered)


def ages(room_id: int) -> Select[Any]:
    """Pages of id and time."""
    return paged(func.coalesce(_AGE, 0)).where(in_room(room_id), LEARNED)


async def records(connection: AsyncConnection, *conditions: Condition) -> dict[int, Record]:
    rows = await connection.execute(select(_m.id, *_m[RECORD_COLUMNS]).where(LEARNED, *conditions))
    return {row[0]: Record(*row[1:]) for row in rows.all()}


def of_person(author: str) -> Select[Any]:
    """Pages of id, room name, time, text, and whether only someone's upload says it is theirs."""
    query = paged(rooms.c.name, _m.time, _m.text, ~vouched()).join_from(
        messages, rooms, rooms.c.id == _m.room_id
    )
    return query.where(LEARNED, by_author(author))


async def uploaded_among(connection: AsyncConnection, ids: Collection[int]) -> list[int]:
    signed = select(_m.id).where(with_ids(ids), _m.author.is_not(None))
    return list(await connection.scalars(signed.where(~vouched())))


async def ids_of(connection: AsyncConnection, room_id: int, keys: Collection[str]) -> list[int]:
    query = select(_m.id).where(among(_m.key, keys), _m.room_id == room_id, LEARNED)
    return list(await connection.scalars(query))


async def import_of(connection: AsyncConnection, row_id: int) -> int | None:
    import_id: int | None = await connection.scalar(select(_m.import_id).filter_by(id=row_id))
    return import_id


async def authors(connection: AsyncConnection, room_id: int) -> Sequence[Any]:
    """Each author, with a name that files gave them."""
    query = select(_m.author, func.max(_m.name)).group_by(_m.author)
    return (
        await connection.execute(query.where(_m.room_id == room_id, _m.author.is_not(None)))
    ).all()


async def daily_counts(connection: AsyncConnection, room_id: int) -> dict[int, int]:
    """Messages by day since 1970."""
    day = (_m.time // 86400).label("day")
    query = select(day, func.count()).where(in_room(room_id), LEARNED, _m.time.is_not(None))
    return {int(day): count for day, count in await connection.execute(query.group_by("day"))}
