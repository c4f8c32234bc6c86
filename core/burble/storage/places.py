"""Keeps the stored rooms and servers in step with what their platforms say of them."""

import json
from collections.abc import Sequence

from burble.storage import pools, rooms, schema, succession
from burble.storage.database import Connection, Database, upsert
from burble.text.cleaning import one_line
from burble.types.room import Place, Room

_LONGEST_TITLE = 100


async def rooms_at(database: Database, places: Sequence[Place]) -> list[Room]:
    """The room at each place, which is created or brought up to date if need be."""
    wanted = {place.room: _with_plain_titles(place) for place in places}
    async with database.read() as connection:
        found = await rooms.by_name(connection, wanted)
    if changed := [place for name, place in wanted.items() if not _is_at(found.get(name), place)]:
        async with database.write() as connection:
            await _store(connection, changed)
            found = await rooms.by_name(connection, wanted)
    return [found[place.room] for place in places]


def _with_plain_titles(place: Place) -> Place:
    def plain(title: str | None) -> str | None:
        return one_line((title or "")[:_LONGEST_TITLE]) or None

    return place._replace(title=plain(place.title), server_title=plain(place.server_title))


def _is_at(room: Room | None, place: Place) -> bool:
    if room is None:
        return False
    return place.account is None or (room.place == place and room.left_at is None)


async def _store(connection: Connection, places: Sequence[Place]) -> None:
    servers = (place.whole_server for place in places if place.account and place.server)
    wanted = {place.room: place for place in (*places, *servers)}
    rows = [{"name": name, "settings": "{}", **_columns(wanted[name])} for name in sorted(wanted)]
    known = await rooms.by_name(connection, wanted)
    if missing := [row for row in rows if row["name"] not in known]:
        await connection.execute(upsert(connection, schema.rooms).on_conflict_do_nothing(), missing)
    stale = [room.id for room in known.values() if not _is_at(room, wanted[room.name])]
    for room in (await rooms.lock(connection, stale)).values():
        await _update(connection, room, wanted[room.name])


async def _update(connection: Connection, room: Room, place: Place) -> None:
    await rooms.change(connection, room.id, left_at=None, **_columns(place))
    if room.place.server != place.server:
        await succession.change_server(connection, room)
    if not (place.public or place.audience):
        await pools.stop_giving(connection, room)
    await rooms.withdraw_notice(connection, await rooms.reread(connection, room))


def _columns(place: Place) -> dict[str, object]:
    names = "account", "server", "public", "partner", "title"
    audience = place.audience and json.dumps(place.audience)
    return {name: getattr(place, name) for name in names} | {"audience": audience}
