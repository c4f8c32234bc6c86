"""Reading messages. Long reads go page by page, so that none holds the database open."""

from collections.abc import AsyncIterator, Collection, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import (
    ColumnElement,
    FromClause,
    LargeBinary,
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

from burble.identities import spellings
from burble.markov.arrays import Array
from burble.records import Record
from burble.saves import BotTurn
from burble.storage.database import Database
from burble.storage.schema import imports, messages, reply_sources, rooms
from burble.storage.sql import among
from burble.text.phrases import fold

_PAGE = 5000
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
    return or_(signed, _m.name == author, _m.author == f"telegram:{author}") if or_name else signed


def with_keys(keys: Collection[str]) -> Condition:
    # Two lookups by index; written as OR, the planner would rather scan the room.
    found = (
        select(_m.id).where(among(_m.key, keys)).union(select(_m.id).where(among(_m.carrier, keys)))
    )
    return _m.id.in_(found)


def with_ids(ids: Collection[int]) -> Condition:
    return among(_m.id, ids)


def from_import(import_id: int) -> Condition:
    return _m.import_id == import_id


def older_than(time: int) -> Condition:
    return time > _AGE


def may_contain(phrase: str, sqlite: bool) -> Condition:
    """A quick test in SQL that every message with the phrase passes."""
    size = func.length(cast(_m.text, LargeBinary)) if sqlite else func.octet_length(_m.text)
    word = max(fold(phrase).split(), key=len)
    return or_(size > func.length(_m.text), _m.text.icontains(word, autoescape=True))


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


async def blank_ids(connection: AsyncConnection, room_id: int) -> Array:
    listed = func.aggregate_strings(cast(_m.id, Text), " ")  # as rows, very many would be slow
    text = await connection.scalar(select(listed).where(_m.room_id == room_id, _m.text.is_(None)))
    return np.fromstring(text or "", np.int64, sep=" ")


def ages(room_id: int) -> Select[Any]:
    """Pages of id and time."""
    return paged(func.coalesce(_AGE, 0)).where(in_room(room_id), LEARNED)


async def records(connection: AsyncConnection, *conditions: Condition) -> dict[int, Record]:
    rows = await connection.execute(select(_m.id, *_m[RECORD_COLUMNS]).where(LEARNED, *conditions))
    return {row[0]: Record(*row[1:]) for row in rows.all()}


def of_person(author: str) -> Select[Any]:
    """Pages of id, room name, time and text."""
    query = paged(rooms.c.name, _m.time, _m.text).join_from(
        messages, rooms, rooms.c.id == _m.room_id
    )
    return query.where(LEARNED, by_author(author))


async def bot_turns(
    connection: AsyncConnection, room_id: int, keys: Collection[str]
) -> dict[str, BotTurn]:
    """The bot's turns among these ids, where they were made from this room's messages alone."""
    source = messages.alias()
    query = (
        select(_m.key, _m.text, _m.previous, source.c.key, source.c.room_id)
        .join_from(messages, reply_sources, reply_sources.c.reply_id == _m.id)
        .join(source, source.c.id == reply_sources.c.message_id)
        .where(among(_m.key, keys), _m.room_id == room_id)
    )
    turns: dict[str, BotTurn] = {}
    foreign = set()
    for key, text, previous, source_key, source_room in await connection.execute(query):
        turns.setdefault(key, BotTurn(key, text, (), previous)).sources += (source_key,)
        if source_room != room_id:
            foreign.add(key)
    return {key: turn for key, turn in turns.items() if key not in foreign}


async def ids_of(connection: AsyncConnection, room_id: int, keys: Collection[str]) -> list[int]:
    query = select(_m.id).where(among(_m.key, keys), _m.room_id == room_id, LEARNED)
    return list(await connection.scalars(query))


async def import_of(connection: AsyncConnection, row_id: int) -> int | None:
    import_id: int | None = await connection.scalar(select(_m.import_id).filter_by(id=row_id))
    return import_id


class SaidReply(NamedTuple):
    id: int
    key: str
    text: str
    sources: Sequence[int]


async def reply(connection: AsyncConnection, room_id: int, key: str | None) -> SaidReply | None:
    """One of the bot's recorded replies: the one with this id, or else the latest."""
    query = select(_m.id, _m.key, _m.text).where(_m.room_id == room_id, _m.by_bot)
    query = query.where(_m.key == key) if key else query.order_by(_m.id.desc()).limit(1)
    if (row := (await connection.execute(query)).first()) is None:
        return None
    sources = select(reply_sources.c.message_id).where(reply_sources.c.reply_id == row.id)
    return SaidReply(row.id, row.key, row.text, (await connection.scalars(sources)).all())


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
