"""What plugins keep, filed by room and by person so that erasure reaches it."""

import json
from collections.abc import Callable
from typing import Any

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.ext.asyncio import AsyncConnection

from burble.identities import full_name
from burble.storage import erasure
from burble.storage.database import Database
from burble.storage.schema import plugin_data
from burble.storage.sql import upsert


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
        query = select(plugin_data.c.key, plugin_data.c.value).filter_by(**self._scope)
        async with self._database.read() as connection:
            return dict((await connection.execute(query)).all())


async def of_person(connection: AsyncConnection, author: str) -> list[dict[str, Any]]:
    query = select(plugin_data.c.plugin, plugin_data.c.key, plugin_data.c.value)
    rows = await connection.execute(query.filter_by(author=full_name(author)))
    return [dict(row) for row in rows.mappings()]


async def erase(
    connection: AsyncConnection,
    room_id: int | None,
    author: str | None,
    holds: Callable[[str], bool] | None = None,
) -> None:
    """Delete the values of a room, of a person, or those whose text passes a test."""
    scope: list[ColumnElement[bool]] = []
    if room_id is not None:
        scope.append(plugin_data.c.room_id == room_id)
    if author is not None:
        scope.append(plugin_data.c.author == full_name(author))
    rows = (await connection.execute(select(plugin_data).where(*scope))).mappings().all()
    for row in rows:
        text = json.dumps([row["key"], row["value"]], ensure_ascii=False).replace("\\n", " ")
        if holds is None or holds(text):
            key = {name: value for name, value in row.items() if name != "value"}
            await connection.execute(delete(plugin_data).filter_by(**key))
    if rows:  # they move as they change, so even an overwritten value may have left a copy
        await erasure.want_rewrite(connection)
