"""The one way into the messages table, for live talk, histories and files alike."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import astuple
from sqlalchemy import Integer, bindparam, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from burble.records import Record, is_namesake, is_row_number, qualified_id
from burble.settings import RoomSettings
from burble.storage import people, rooms, tombstones
from burble.storage.messages import RECORD_COLUMNS, ids_of
from burble.storage.people import Standing
from burble.storage.rooms import Room
from burble.storage.schema import messages, reply_sources
from burble.storage.sql import among, insert_columns, upsert

FULL = "over the room's quota"
KNOWN = "already known"
Known = dict[tuple[int, str | None], Record]  # by room and id
_m = messages.c
_BY_KEY = select(_m.room_id, _m.text, _m.key, _m.author, _m.name, _m.time).where(
    among(_m.key, "keys")
)
_BY_KEY_IN_ROOM = _BY_KEY.where(_m.room_id == bindparam("room_id"))
_COUNT_LIVING = select(func.count()).where(among(_m.id, "ids"), _m.text.is_not(None))
_LOCK_ORIGINS = rooms.locking(
    select(_m.room_id).where(among(_m.id, "ids")).union(select(bindparam("room_id", type_=Integer)))
)


@dataclass
class Intake:
    """The terms on which records come in. They have been through `screen` already."""

    quota: int
    now: int
    live: bool = False  # only live talk needs the room to be listening
    import_id: int | None = None
    dry_run: bool = False
    renamed: dict[str | None, str] = field(default_factory=dict)  # namesakes' new ids


async def admit(
    connection: AsyncConnection, entries: Sequence[tuple[int, Record]], intake: Intake
) -> list[str | None]:
    """Store what may be learned. For each room and record, returns why not, or None."""
    locked = await rooms.lock(connection, {room_id for room_id, _ in entries})
    standings = await people.standings(connection, {record.author for _, record in entries})
    known = await _known(connection, entries, locked)
    erased = await tombstones.barred(
        connection, [(r, qualified_id(record)) for r, record in entries if locked[r].erasures]
    )
    space = {room.id: intake.quota - room.size for room in locked.values()}
    settings = {room.id: room.settings for room in locked.values()}
    reasons, accepted = [], []
    for entry in entries:
        room_id, record = entry
        reason = None
        if erased and (room_id, qualified_id(record)) in erased:
            reason = "erased before"
        elif (room_id, record.id) in known or locked[room_id].erasures:
            reason = _repetition(locked[room_id], record, known, intake)
        standing = standings.of(record.author, room_id)
        reason = reason or _objection(settings[room_id], record, standing, intake)
        if not reason and space[room_id] <= 0:
            reason = FULL
        if not reason:
            known[room_id, record.id] = record
            space[room_id] -= 1
            accepted.append(entry)
        reasons.append(reason)
    if accepted and not intake.dry_run:
        await _store(connection, accepted, intake)
    return reasons


async def _store(
    connection: AsyncConnection, entries: Sequence[tuple[int, Record]], intake: Intake
) -> None:
    room_ids, records = zip(*entries, strict=True)
    for record in records if (renamed := intake.renamed) else ():
        record.reply_to = renamed.get(record.reply_to, record.reply_to)
        record.previous = renamed.get(record.previous, record.previous)
    columns: dict[str, Sequence[Any]] = dict(
        zip(RECORD_COLUMNS, zip(*map(astuple, records), strict=True), strict=False)
    )
    columns |= {"room_id": room_ids, "import_id": [intake.import_id] * len(records)}
    await insert_columns(connection, messages, columns)
    await rooms.grow(connection, Counter(room_ids))


async def _known(
    connection: AsyncConnection, entries: Sequence[tuple[int, Record]], locked: dict[int, Room]
) -> Known:
    """The stored messages that have these records' ids, plain or qualified."""

    async def look_up(keys: Sequence[str | None]) -> Known:
        query = _BY_KEY_IN_ROOM if len(locked) == 1 else _BY_KEY
        rows = await connection.execute(query, {"keys": keys, "room_id": entries[0][0]})
        return {(row[0], row[2]): Record(*row[1:]) for row in rows}

    known = await look_up([record.id for _, record in entries])
    # A qualified id is given only while a namesake has the plain one, which may be erased since.
    if known or any(room.erasures for room in locked.values()):
        known |= await look_up([qualified_id(r) for _, r in entries if is_row_number(r.id)])
    return known


def _repetition(room: Room, record: Record, known: Known, intake: Intake) -> str | None:
    """Why a record counts as learned already. One that only shares a row number is renamed."""
    holder = known.get((room.id, record.id))
    if (holder and is_namesake(record, holder)) or (
        room.erasures and (room.id, qualified_id(record)) in known
    ):
        intake.renamed[record.id] = qualified_id(record)
        record.id = qualified_id(record)
        holder = known.get((room.id, record.id))
    if holder is None:
        return None
    return KNOWN if holder.text == record.text else "whose id is known with other words"


def _objection(
    settings: RoomSettings, record: Record, standing: Standing, intake: Intake
) -> str | None:
    if intake.live and not settings.listen:
        return "while not listening"
    if standing.opted_out:
        return "from people who opted out"
    if standing.ignored:
        return "from ignored people"
    if settings.consent == "opt-in" and not standing.opted_in:
        return "from people who have not opted in"
    if record.time is not None:
        if standing.forgotten_at and record.time < standing.forgotten_at:
            return "erased before"
        if settings.retention and record.time < intake.now - settings.retention:
            return "older than the room keeps"
    return None


async def record_reply(
    connection: AsyncConnection, room_id: int, reply: Record, sources: Sequence[int]
) -> None:
    """Keep one of the bot's own turns, unless what it was made from is gone meanwhile."""
    wanted = {"ids": list(sources), "room_id": room_id}
    await connection.execute(_LOCK_ORIGINS, wanted)
    if not sources or await connection.scalar(_COUNT_LIVING, wanted) != len(sources):
        return
    row = {"room_id": room_id, "key": reply.id, "time": reply.time, "text": reply.text}
    insert = upsert(connection, messages).on_conflict_do_nothing().returning(_m.id)
    if reply_id := await connection.scalar(
        insert, row | {"previous": reply.previous, "by_bot": True}
    ):
        pairs = [{"message_id": source, "reply_id": reply_id} for source in sources]
        await connection.execute(reply_sources.insert(), pairs)


async def restore_reply(
    connection: AsyncConnection, room_id: int, reply: Record, intake: Intake
) -> None:
    """Keep a turn of the bot's from a save, if all that it was made from is here."""
    keys = {intake.renamed.get(key, key) for key in reply.sources or ()}
    sources = await ids_of(connection, room_id, keys)
    if len(sources) == len(keys) and not await tombstones.barred(
        connection, [(room_id, qualified_id(reply))]
    ):
        reply.previous = intake.renamed.get(reply.previous, reply.previous)
        await record_reply(connection, room_id, reply, sources)
