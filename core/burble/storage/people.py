"""What people have chosen, and what moderators have decided about them."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from burble.identities import full_name
from burble.records import Record
from burble.storage.schema import EVERYWHERE, people, rooms
from burble.storage.sql import among, upsert


class Standing(NamedTuple):
    """One person in one room. Opting out and being forgotten hold everywhere."""

    opted_out: bool = False
    opted_in: bool = False
    ignored: bool = False
    allows_mimic: bool = False
    forgotten_at: int | None = None


_ORDINARY = Standing()
_CLOCK_TOLERANCE = 60  # seconds
_BY_AUTHOR = select(people).where(among(people.c.author, "authors"))


class Standings:
    def __init__(self, rows: dict[tuple[str, int], Standing]) -> None:
        self._rows = rows

    def of(self, author: str | None, room_id: int) -> Standing:
        if not self._rows or author is None:
            return _ORDINARY
        author = full_name(author)
        everywhere = self._rows.get((author, EVERYWHERE), _ORDINARY)
        return self._rows.get((author, room_id), _ORDINARY)._replace(
            opted_out=everywhere.opted_out, forgotten_at=everywhere.forgotten_at
        )

    async def mend_clock(self, connection: AsyncConnection, live: list[Record], now: int) -> None:
        """Whoever speaks now cannot have asked to be forgotten later. A clock was wrong then."""
        for record in live if self._rows else ():
            author, time = full_name(record.author or ""), record.time or now
            standing = self._rows.get((author, EVERYWHERE), _ORDINARY)
            if (standing.forgotten_at or 0) > max(now, time) + _CLOCK_TOLERANCE:
                await forgotten_by(connection, author, time)
                self._rows[author, EVERYWHERE] = standing._replace(forgotten_at=time)


async def standings(connection: AsyncConnection, authors: Collection[str | None]) -> Standings:
    names = [full_name(author) for author in authors if author]
    rows = await connection.execute(_BY_AUTHOR, {"authors": names})
    return Standings({(author, room_id): Standing(*rest) for author, room_id, *rest in rows})


async def change(connection: AsyncConnection, author: str, room_id: int, **values: object) -> None:
    insert = upsert(connection, people).values(author=full_name(author), room_id=room_id, **values)
    await connection.execute(
        insert.on_conflict_do_update(index_elements=["author", "room_id"], set_=values)
    )


async def forgotten_by(connection: AsyncConnection, author: str, time: int) -> None:
    """Correct the time of a person's request to be forgotten, if it is later than this."""
    later = update(people).where(people.c.author == full_name(author), people.c.forgotten_at > time)
    await connection.execute(later.values(forgotten_at=time))


async def ignored(connection: AsyncConnection, room_id: int) -> list[str]:
    query = select(people.c.author).where(people.c.room_id == room_id, people.c.ignored)
    return sorted(await connection.scalars(query))


async def withdraw(connection: AsyncConnection, author: str) -> None:
    """Take back what a person has allowed, in every room."""
    theirs = update(people).filter_by(author=full_name(author))
    await connection.execute(theirs.values(opted_in=False, allows_mimic=False))


async def choices(connection: AsyncConnection, author: str) -> list[dict[str, Any]]:
    query = select(rooms.c.name.label("room"), *(people.c[name] for name in Standing._fields))
    query = query.outerjoin_from(people, rooms, rooms.c.id == people.c.room_id)
    rows = await connection.execute(query.where(people.c.author == full_name(author)))
    return [{str(name): value for name, value in row.items()} for row in rows.mappings()]
