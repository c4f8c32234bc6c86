"""Small values that must outlive the process: cursors, tokens and codes."""

from typing import Any

from sqlalchemy import delete, select

from burble.storage.database import Connection, upsert
from burble.storage.schema import state


async def get(connection: Connection, key: str) -> Any:
    return await connection.scalar(select(state.c.value).where(state.c.key == key))


async def put(connection: Connection, key: str, value: object) -> None:
    insert = upsert(connection, state).values(key=key, value=value)
    await connection.execute(
        insert.on_conflict_do_update(index_elements=["key"], set_={"value": value})
    )


async def pop(connection: Connection, key: str) -> Any:
    return await connection.scalar(delete(state).where(state.c.key == key).returning(state.c.value))
