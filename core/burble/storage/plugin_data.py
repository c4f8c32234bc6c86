"""What plugins keep, filed by room and by person so that erasure reaches it."""

import asyncio
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, delete, select

from burble.formats.authors import full_name
from burble.storage.database import Connection, Database, upsert
from burble.storage.schema import plugin_data


class Selection(NamedTuple):
    """The values of a room, of a person, or those whose text passes a test."""

    room_id: int | None
    author: str | None = None
    holds: Callable[[str], bool] | None = None


class Store:
    """One plugin's JSON values for one room, one person, both or neither."""

    def __init__(self, database: Database, plugin: str, room_id: int, author: str) -> None:
        self._database = database
        self._scope = {"plugin": plugin, "room_id": room_id, "author": full_name(author)}

    async def get(self, key: str, default: Any = None) -> Any:
        query = select(plugin_data.c.value).filter_by(key=key, **self._scope)
        async with self._database.read() as connection:
            row = (await connection.execute(query)).first()
        return default if row is None else row.value

    async def set(self, key: str, value: Any) -> None:
        async with self._database.write() as connection:
            insert = upsert(connection, plugin_data).values(key=key, value=value, **self._scope)
            replace = insert.on_conflict_do_update(
                index_elements=[*self._scope, "key"], set_={"value": value}
            )
            await connection.execute(replace)

    async def delete(self, key: str) -> None:
        async with self._database.write() as connection:
            await connection.execute(delete(plugin_data).filter_by(key=key, **self._scope))

    async def items(self) -> dict[str, Any]:
        query = select(plugin_data.c.key, plugin_data.c.value).filter_by(job=None, **self._scope)
        async with self._database.read() as connection:
            return dict((await connection.execute(query)).all())

    async def everyone(self, key: str) -> dict[str, Any]:
        """Each person's value under a key, in the same room as this store."""
        scope = {name: self._scope[name] for name in ("plugin", "room_id")}
        query = select(plugin_data.c.author, plugin_data.c.value).filter_by(key=key, **scope)
        async with self._database.read() as connection:
            return dict((await connection.execute(query.where(plugin_data.c.author != ""))).all())


async def of_room(database: Database, plugin: str, room_id: int) -> list[tuple[str, str, Any]]:
    """The person, the key and the value of all that a plugin keeps in a room."""
    query = select(*plugin_data.c["author", "key", "value"]).filter_by(
        plugin=plugin, room_id=room_id
    )
    async with database.read() as connection:
        return [(row.author, row.key, row.value) for row in await connection.execute(query)]


async def of_person(connection: Connection, author: str) -> list[dict[str, Any]]:
    query = select(plugin_data.c.plugin, plugin_data.c.key, plugin_data.c.value)
    rows = await connection.execute(query.filter_by(author=full_name(author)))
    return [dict(row) for row in rows.mappings()]


async def matching(connection: Connection, selection: Selection) -> list[dict[str, Any]]:
    """The keys of the selected values."""
    room_id, author, holds = selection
    scope: list[ColumnElement[bool]] = []
    if room_id is not None:
        scope.append(plugin_data.c.room_id == room_id)
    if author is not None:
        scope.append(plugin_data.c.author == full_name(author))
    rows = (await connection.execute(select(plugin_data).where(*scope))).mappings().all()

    def select_keys() -> list[dict[str, Any]]:
        return [
            {name: row[name] for name in row if name != "value"}
            for row in rows
            if holds is None or any(map(holds, _strings(row["value"])))
        ]

    return await asyncio.to_thread(select_keys)


async def remove(connection: Connection, keys: list[dict[str, Any]]) -> None:
    for key in keys:
        await connection.execute(delete(plugin_data).filter_by(**key))


def _strings(value: object) -> Iterator[str]:
    """The text in a value. Keys are its structure, which a phrase must not match."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
