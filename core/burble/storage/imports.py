"""What was trained into each room, so that each run can be undone.

A message's row names the import that brought it. Later imports that have it too, and live talk,
are its `holders`, and it stays as long as any of them does.
"""

from collections.abc import Callable, Collection
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, exists, func, insert, or_, select, update

from burble.storage import state
from burble.storage.database import Connection, upsert
from burble.storage.schema import holders, imports, messages, rooms
from burble.types.record import counted

UNFINISHED, STOPPED, DONE = "unfinished", "stopped", "done"
_UNDONE = "undone"  # no longer listed, but still the age and the origin of messages that stayed
LIVE_TALK = 0  # as a holder
_i, _h, _m = imports.c, holders.c, messages.c


class Origin(NamedTuple):
    """What an import reads. The same origin again continues the same import."""

    label: str
    fingerprint: str
    uploader: str | None = None  # the member who gave the file, unless the operator did


HISTORY = Origin("the room's history", "history")


class Import(NamedTuple):
    id: int
    label: str
    started: int
    state: str
    messages: int  # that it brought
    shared: int  # that another had brought before

    def __str__(self) -> str:
        day = datetime.fromtimestamp(self.started, UTC).date()
        line = f"{self.id}: {self.label}, {day}, {counted(self.messages, 'message')}"
        if self.shared:
            line += f" and {self.shared:,} known before"
        return line if self.state == DONE else f"{line} ({self.state})"


def history_cursor(room_id: int) -> str:
    """The key under which a room's place in its history is kept."""
    return f"history {room_id}"


async def begin(connection: Connection, room_id: int, origin: Origin, now: int) -> int:
    """Take up the import of the same thing, or start a new one."""
    same = select(func.max(_i.id)).where(_i.room_id == room_id, _i.uploader == origin.uploader)
    if resumed := await connection.scalar(same.where(_i.fingerprint == origin.fingerprint)):
        await connection.execute(update(imports).filter_by(id=resumed).values(state=UNFINISHED))
        return int(resumed)
    new = insert(imports).values(room_id=room_id, started=now, state=UNFINISHED, **origin._asdict())
    return int((await connection.execute(new.returning(_i.id))).scalar_one())


async def end(connection: Connection, room_id: int, import_id: int, how: str) -> bool:
    """Returns whether the import stays listed. One that has no messages does not."""
    brought = select(_m.id).filter_by(room_id=room_id, import_id=import_id).order_by(_m.id.desc())
    held = select(_h.message_id).filter_by(import_id=import_id)
    if await connection.scalar(held.limit(1)) or await connection.scalar(brought.limit(1)):
        listed = update(imports).where(_i.id == import_id, _i.state != _UNDONE)
        return bool(await connection.scalar(listed.values(state=how).returning(_i.id)))
    await connection.execute(delete(imports).filter_by(id=import_id))
    return False


async def stop(connection: Connection, room_id: int, **which: object) -> None:
    """Make running imports stop at their next step, in whichever process they run."""
    running = update(imports).filter_by(room_id=room_id, state=UNFINISHED, **which)
    await connection.execute(running.values(state=STOPPED))


async def uploaded_by(connection: Connection, user: str) -> list[dict[str, object]]:
    query = select(rooms.c.name, _i.label, _i.started).join(imports, _i.room_id == rooms.c.id)
    rows = await connection.execute(query.where(_i.uploader == user))
    return [{"room": room, "upload": label, "started": started} for room, label, started in rows]


async def stop_histories(connection: Connection, names: Collection[str]) -> None:
    named = select(rooms.c.id).where(rooms.c.name.in_(names)).order_by(rooms.c.id)
    for room_id in await connection.scalars(named.with_for_update()):
        await stop(connection, room_id, fingerprint=HISTORY.fingerprint)


async def is_stopped(connection: Connection, import_id: int) -> bool:
    current = await connection.scalar(select(_i.state).filter_by(id=import_id))
    return current not in (UNFINISHED, DONE)


async def hold(connection: Connection, pairs: Collection[tuple[int, int]]) -> None:
    """Note, for each row and import, that the import has that message too."""
    if pairs:
        rows = [{"message_id": row_id, "import_id": holder} for row_id, holder in pairs]
        await connection.execute(upsert(connection, holders).on_conflict_do_nothing(), rows)


async def holders_of(connection: Connection, row_id: int) -> list[int]:
    return list(await connection.scalars(select(_h.import_id).filter_by(message_id=row_id)))


def held_only_by(import_id: int) -> ColumnElement[bool]:
    """A condition on messages."""
    held = exists().where(_h.message_id == _m.id)
    undone = select(_i.id).where(_i.state == _UNDONE)
    inherited = _m.import_id.in_(undone) & held.where(_h.import_id == import_id)
    return or_(_m.import_id == import_id, inherited) & ~held.where(_h.import_id != import_id)


def vouched() -> ColumnElement[bool]:
    """A condition on messages: the platform, the operator or the author says who wrote them."""
    trusted = select(_i.id).where(or_(_i.uploader.is_(None), _i.uploader == _m.author))
    trusted = trusted.correlate(messages)
    holds = or_(_h.import_id == LIVE_TALK, _h.import_id.in_(trusted))
    held = exists().where(_h.message_id == _m.id, holds)
    return or_(_m.import_id.is_(None), _m.import_id.in_(trusted), held)


async def vouchers(connection: Connection, room_id: int) -> object:
    """While this stays equal and nothing is erased, the same older messages are `vouched`."""
    states = select(_i.id, _i.state, _i.uploader).where(_i.room_id == room_id)
    in_room = exists().where(_m.id == _h.message_id, _m.room_id == room_id)
    heard_too = select(func.count()).where(_h.import_id == LIVE_TALK, in_room)
    return set(map(tuple, await connection.execute(states))), await connection.scalar(heard_too)


def from_the_platform() -> ColumnElement[bool]:
    """A condition on messages: no file brought them, which would not say in what thread."""
    histories = select(_i.id).where(_i.fingerprint == HISTORY.fingerprint)
    return or_(_m.import_id.is_(None), _m.import_id.in_(histories))


async def distrust(connection: Connection, import_id: int | None) -> None:
    """From now on an import proves nobody's authorship, whoever gave its file."""
    await connection.execute(update(imports).filter_by(id=import_id).values(uploader="unknown"))


async def every(connection: Connection, room_id: int) -> list[Import]:
    own = (_i.room_id == room_id, _i.state != _UNDONE)
    bringing = select(_m.import_id, func.count()).where(_m.room_id == room_id, _m.by_bot.is_(None))
    holding = select(_h.import_id, func.count()).where(_h.import_id.in_(select(_i.id).where(*own)))
    brought = dict((await connection.execute(bringing.group_by(_m.import_id))).all())
    held = dict((await connection.execute(holding.group_by(_h.import_id))).all())
    listed = select(_i.id, _i.label, _i.started, _i.state).where(*own).order_by(_i.id)
    rows = await connection.execute(listed)
    return [Import(*row, brought.get(row.id, 0), held.get(row.id, 0)) for row in rows]


async def unlist(connection: Connection, room_id: int, import_id: int) -> None:
    """After an import is undone. The room's history can then be read from its start again."""
    undone = update(imports).filter_by(id=import_id)
    await connection.execute(undone.values(state=_UNDONE, label="", fingerprint=None))
    await connection.execute(delete(holders).filter_by(import_id=import_id))
    await state.pop(connection, history_cursor(room_id))


async def remove_all(connection: Connection, room_id: int) -> None:
    await connection.execute(delete(imports).filter_by(room_id=room_id))
    await state.pop(connection, history_cursor(room_id))


async def drop_labels(connection: Connection, room_id: int, holds: Callable[[str], bool]) -> None:
    """Forget the names of the files that pass a test."""
    files = select(_i.id, _i.label).where(_i.room_id == room_id, _i.label != HISTORY.label)
    named = [row.id for row in await connection.execute(files) if holds(row.label)]
    await connection.execute(update(imports).where(_i.id.in_(named)).values(label="a file"))


async def rooms_reading_history(connection: Connection) -> list[str]:
    query = select(rooms.c.name).join(imports, _i.room_id == rooms.c.id)
    unfinished = query.where(_i.fingerprint == HISTORY.fingerprint, _i.state == UNFINISHED)
    return list(await connection.scalars(unfinished.order_by(_i.id)))
