"""The one way into the messages table, for live talk, histories and files alike."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import bindparam, insert, select
from sqlalchemy.ext.asyncio import AsyncConnection

from burble.records import Record, is_namesake, is_row_number, qualified_id
from burble.storage import people, rooms, tombstones
from burble.storage.database import insert_rows
from burble.storage.messages import ids_of
from burble.storage.people import Standing
from burble.storage.rooms import Room
from burble.storage.schema import messages, reply_sources

FULL = "over the room's quota"
KNOWN = "already known"
Known = dict[tuple[int, str | None], Record]  # by room and id
_m = messages.c
_COLUMNS = ("room_id", "key", "author", "name", "time", "text", "reply_to", "previous")
_BY_KEY = select(_m.room_id, _m.text, _m.key, _m.author, _m.name, _m.time).where(
    _m.key.in_(bindparam("keys", expanding=True))
)
_BY_KEY_IN_ROOM = _BY_KEY.where(_m.room_id == bindparam("room_id"))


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
    erased = await tombstones.among(
        connection, [(r, qualified_id(record)) for r, record in entries if locked[r].erasures]
    )
    added: Counter[int] = Counter()
    rows: list[tuple[Any, ...]] = []
    reasons = []
    for room_id, r in entries:
        room = locked[room_id]
        if erased and (room_id, qualified_id(r)) in erased:
            reason: str | None = "erased before"
        else:
            reason = _repetition(room, r, known, intake) or _objection(
                room, r, standings.of(r.author, room_id), intake
            )
        if not reason and room.size + added[room_id] >= intake.quota:
            reason = FULL
        if not reason:
            known[room_id, r.id] = r
            added[room_id] += 1
            if renamed := intake.renamed:
                r.reply_to = renamed.get(r.reply_to, r.reply_to)
                r.previous = renamed.get(r.previous, r.previous)
            said = (room_id, r.id, r.author, r.name, r.time, r.text, r.reply_to, r.previous)
            rows.append((*said, r.carrier, intake.import_id))
        reasons.append(reason)
    if not intake.dry_run:
        await insert_rows(connection, messages, (*_COLUMNS, "carrier", "import_id"), rows)
        await rooms.grow(connection, added)
    return reasons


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


def _objection(room: Room, record: Record, standing: Standing, intake: Intake) -> str | None:
    settings = room.settings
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
    origins = select(_m.room_id).where(_m.id.in_(sources), _m.text.is_not(None))
    await rooms.lock(connection, {room_id, *await connection.scalars(origins)})
    taken = await connection.execute(_BY_KEY_IN_ROOM, {"keys": [reply.id], "room_id": room_id})
    if (
        taken.first()
        or not sources
        or len((await connection.execute(origins)).all()) < len(sources)
    ):
        return
    row = {"room_id": room_id, "key": reply.id, "time": reply.time, "text": reply.text}
    reply_id = await connection.scalar(
        insert(messages).returning(_m.id), row | {"previous": reply.previous, "by_bot": True}
    )
    pairs = [(source, reply_id) for source in sources]
    await insert_rows(connection, reply_sources, ("message_id", "reply_id"), pairs)


async def restore_reply(
    connection: AsyncConnection, room_id: int, reply: Record, intake: Intake
) -> None:
    """Keep a turn of the bot's from a save, if all that it was made from is here."""
    keys = {intake.renamed.get(key, key) for key in reply.sources or ()}
    sources = await ids_of(connection, room_id, keys)
    if len(sources) == len(keys) and not await tombstones.among(
        connection, [(room_id, qualified_id(reply))]
    ):
        reply.previous = intake.renamed.get(reply.previous, reply.previous)
        await record_reply(connection, room_id, reply, sources)
