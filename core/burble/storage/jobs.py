"""Plugins' stored jobs. Whoever moves a job's time on has claimed it, so it runs only once."""

from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, delete, select, update

from burble.storage.database import Connection, upsert
from burble.storage.schema import plugin_data

_p = plugin_data.c
_KEY_PREFIX = "\x1fjob "  # apart from the keys of values


class Job(NamedTuple):
    plugin: str
    room_id: int
    author: str
    key: str
    value: Any
    job: str  # the name of its function
    due: int
    cron: str | None


async def put(connection: Connection, job: Job) -> None:
    row = job._replace(key=_KEY_PREFIX + job.key)._asdict()
    insert = upsert(connection, plugin_data).values(row)
    await connection.execute(insert.on_conflict_do_update(index_elements=Job._fields[:4], set_=row))


async def of_owner(connection: Connection, plugin: str, room_id: int, author: str) -> list[Job]:
    owned = _p.plugin == plugin, _p.room_id == room_id, _p.author == author
    return await _listed(connection, _p.due.is_not(None), *owned)


async def due(connection: Connection, now: float) -> list[Job]:
    return await _listed(connection, _p.due <= int(now))


async def move(connection: Connection, job: Job, due: int | None) -> bool:
    """To another time, or with None away. Returns false if it has changed since it was read."""
    change = delete(plugin_data) if due is None else update(plugin_data).values(due=due)
    same = change.filter_by(plugin=job.plugin, room_id=job.room_id, author=job.author, due=job.due)
    return bool((await connection.execute(same.filter_by(key=_KEY_PREFIX + job.key))).rowcount)


async def _listed(connection: Connection, *conditions: ColumnElement[bool]) -> list[Job]:
    rows = await connection.execute(select(*_p[Job._fields]).where(*conditions).order_by(_p.due))
    return [Job(*row)._replace(key=row.key.removeprefix(_KEY_PREFIX)) for row in rows]
