"""Whose words a room may learn: what people have chosen, and moderators have decided."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from sqlalchemy import bindparam, select, update

from burble.config import Config, Quota
from burble.formats.authors import full_name
from burble.storage.database import Connection, Database, among, upsert
from burble.storage.schema import EVERYWHERE, people, rooms
from burble.types.record import Record
from burble.types.room import Room, platform_of

FULL = "over the room's quota"
# One reason for every choice, so that a summary cannot tell them apart.
WITHHELD = "from people whose words I may not take"
_MOST_CLOCK_LEAD = 86400  # seconds: a file's local times are read as UTC
_IGNORED = select(people.c.author).where(
    people.c.room_id.in_([bindparam("room_id"), bindparam("server_id")]), people.c.ignored.is_(True)
)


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

    def of(self, author: str | None, room: Room) -> Standing:
        if not self._rows or author is None:
            return _ORDINARY
        everywhere = self._rows.get((full_name(author), EVERYWHERE), _ORDINARY)
        return self._rows.get((full_name(author), room.id), _ORDINARY)._replace(
            opted_out=everywhere.opted_out,
            forgotten_at=everywhere.forgotten_at,
            ignored=self.is_ignored(author, room.id) or self.is_ignored(author, room.server_id),
        )

    def is_ignored(self, author: str, scope_id: int | None) -> bool:
        """By the list of that one room or server."""
        return self._rows.get((full_name(author), scope_id or EVERYWHERE), _ORDINARY).ignored

    async def mend_clock(self, connection: Connection, live: list[Record], now: int) -> None:
        """Whoever speaks now cannot have asked to be forgotten later. A clock was wrong then."""
        for record in live if self._rows else ():
            author, time = full_name(record.author or ""), record.time or now
            standing = self._rows.get((author, EVERYWHERE), _ORDINARY)
            if (standing.forgotten_at or 0) > max(now, time) + _CLOCK_TOLERANCE:
                await forgotten_by(connection, author, time)
                self._rows[author, EVERYWHERE] = standing._replace(forgotten_at=time)


async def standings(connection: Connection, authors: Collection[str | None]) -> Standings:
    names = [full_name(author) for author in authors if author]
    rows = await connection.execute(_BY_AUTHOR, {"authors": names})
    return Standings({(author, room_id): Standing(*rest) for author, room_id, *rest in rows})


async def standing(database: Database, author: str, room: Room) -> Standing:
    async with database.read() as connection:
        found = await standings(connection, [author])
    return found.of(author, room)


async def ignores(database: Database, room: Room, author: str) -> bool:
    """By the room's list or its server's."""

    async def listed() -> frozenset[str]:
        async with database.read() as connection:
            scopes = {"room_id": room.id, "server_id": room.server_id}
            return frozenset(await connection.scalars(_IGNORED, scopes))

    return full_name(author) in await database.memo.get(("ignored", room.id), listed)


async def change(connection: Connection, author: str, room_id: int, **values: object) -> None:
    insert = upsert(connection, people).values(author=full_name(author), room_id=room_id, **values)
    await connection.execute(
        insert.on_conflict_do_update(index_elements=["author", "room_id"], set_=values)
    )


async def forgotten_by(connection: Connection, author: str, time: int) -> None:
    """Correct the time of a person's request to be forgotten, if it is later than this."""
    later = update(people).where(people.c.author == full_name(author), people.c.forgotten_at > time)
    await connection.execute(later.values(forgotten_at=time))


async def ignored(connection: Connection, room_id: int) -> list[str]:
    query = select(people.c.author).where(people.c.room_id == room_id, people.c.ignored)
    return sorted(await connection.scalars(query))


async def opt_in(connection: Connection, author: str, room_id: int, now: int) -> None:
    await change(connection, author, EVERYWHERE, opted_out=False)
    await forgotten_by(connection, author, now)
    await change(connection, author, room_id, opted_in=True)


async def opt_out(connection: Connection, author: str) -> None:
    """It also takes back what they have allowed, in every room."""
    await change(connection, author, EVERYWHERE, opted_out=True)
    await change_everywhere(connection, author, opted_in=False, allows_mimic=False)


async def change_everywhere(connection: Connection, author: str, **values: object) -> None:
    await connection.execute(update(people).filter_by(author=full_name(author)).values(values))


async def choices(connection: Connection, author: str) -> list[dict[str, Any]]:
    query = select(rooms.c.name.label("room"), *(people.c[name] for name in Standing._fields))
    query = query.outerjoin_from(people, rooms, rooms.c.id == people.c.room_id)
    rows = await connection.execute(query.where(people.c.author == full_name(author)))
    return [{str(name): value for name, value in row.items()} for row in rows.mappings()]


@dataclass
class Intake:
    """The terms on which records come in. They have been through `screen` already."""

    config: Config
    now: int
    source: Literal["live", "history", "file"]
    uploader: str | None = None  # the member who gave the file, unless the operator did
    import_id: int | None = None
    dry_run: bool = False
    said_just_now: list[Record] = field(default_factory=list)
    renamed: dict[str | None, str] = field(default_factory=dict)  # namesakes' new ids

    def quota(self, room: Room) -> Quota:
        return self.config.quotas[room.is_direct]

    def drop_future_times(self, records: Iterable[Record]) -> None:
        """A file's would outlast retention, and pass for something said after `/forget me`."""
        latest = self.now + _MOST_CLOCK_LEAD
        for record in records if self.source == "file" else ():
            if record.time and record.time > latest:
                record.time = None


def objection_to_author(
    room: Room, author: str | None, standing: Standing, intake: Intake
) -> str | None:
    """Why nothing of a person's is taken. What moderators may know is checked first."""
    if intake.source == "live" and not room.settings.listen:
        return "while not listening"
    is_on_platform = author is not None and platform_of(full_name(author)) is not None
    if intake.source != "file" and is_on_platform and not (room.announced or room.is_local):
        return "before the room was told"
    if room.place.partner and is_on_platform and full_name(str(author)) != room.place.partner:
        return "in other people's names"
    if standing.ignored:
        return "from ignored people"
    if standing.opted_out or (room.settings.consent == "opt-in" and not standing.opted_in):
        return WITHHELD
    # Whoever writes a file chooses its times, and could search for the moment of the request.
    return WITHHELD if standing.forgotten_at is not None and intake.uploader else None


def predates_forgetting(record: Record, standing: Standing) -> bool:
    return standing.forgotten_at is not None and (record.time or 0) < standing.forgotten_at
