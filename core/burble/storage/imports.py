"""The list of what was trained into each room, so that each run can be undone."""

from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import delete, func, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from burble.records import counted
from burble.storage import state
from burble.storage.schema import imports, messages, rooms

HISTORY = "the room's history"
UNFINISHED, STOPPED, DONE = "unfinished", "stopped", "done"


class Import(NamedTuple):
    id: int
    label: str
    started: int
    state: str
    messages: int

    def __str__(self) -> str:
        day, size = (
            datetime.fromtimestamp(self.started, UTC).date(),
            counted(self.messages, "message"),
        )
        return f"{self.id}: {self.label}, {day}, {size}" + f" ({self.state})" * (self.state != DONE)


def history_cursor(room_id: int) -> str:
    """The key under which a room's place in its history is kept."""
    return f"history {room_id}"


async def begin(connection: AsyncConnection, room_id: int, label: str, now: int) -> int:
    """Take up an interrupted import of the same thing, or start a new one."""
    same = (imports.c.room_id == room_id, imports.c.label == label, imports.c.state != DONE)
    resumed = update(imports).where(*same).values(state=UNFINISHED).returning(imports.c.id)
    new = insert(imports).values(room_id=room_id, label=label, started=now, state=UNFINISHED)
    import_id: int = (
        await connection.scalar(resumed)
        or (await connection.execute(new.returning(imports.c.id))).scalar_one()
    )
    return import_id


async def end(connection: AsyncConnection, room_id: int, import_id: int, how: str) -> bool:
    """Returns whether the import stays listed. One that brought nothing does not."""
    brought = select(messages.c.id).filter_by(room_id=room_id, import_id=import_id)
    if await connection.scalar(brought.order_by(messages.c.id.desc()).limit(1)):
        await connection.execute(update(imports).filter_by(id=import_id).values(state=how))
        return True
    await connection.execute(delete(imports).filter_by(id=import_id))
    return False


async def stop(connection: AsyncConnection, room_id: int, **which: object) -> None:
    """Make running imports stop at their next step, in whichever process they run."""
    running = update(imports).filter_by(room_id=room_id, state=UNFINISHED, **which)
    await connection.execute(running.values(state=STOPPED))


async def is_stopped(connection: AsyncConnection, import_id: int) -> bool:
    return await connection.scalar(select(imports.c.state).filter_by(id=import_id)) in (
        None,
        STOPPED,
    )


async def every(connection: AsyncConnection, room_id: int) -> list[Import]:
    sizes = select(messages.c.import_id, func.count()).filter_by(room_id=room_id)
    size = dict((await connection.execute(sizes.group_by(messages.c.import_id))).all())
    query = select(imports.c.id, imports.c.label, imports.c.started, imports.c.state)
    rows = await connection.execute(query.filter_by(room_id=room_id).order_by(imports.c.id))
    return [Import(*row, size.get(row.id, 0)) for row in rows]


async def remove(connection: AsyncConnection, room_id: int, import_id: int | None = None) -> None:
    """Unlist one import or all. The room's history can then be read from its start again."""
    chosen = [] if import_id is None else [imports.c.id == import_id]
    await connection.execute(delete(imports).filter_by(room_id=room_id).where(*chosen))
    await state.pop(connection, history_cursor(room_id))


async def rooms_reading_history(connection: AsyncConnection) -> list[str]:
    query = select(rooms.c.name).join(imports, imports.c.room_id == rooms.c.id)
    unfinished = query.where(imports.c.label == HISTORY, imports.c.state == UNFINISHED)
    return list(await connection.scalars(unfinished.order_by(imports.c.id)))
