"""The one way into the messages table, for live talk, histories and files alike."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import astuple
from sqlalchemy import Table, bindparam, select

from burble.formats.authors import full_name
from burble.storage import consent, erasure, imports, messages, pools, rooms, schema, tombstones
from burble.storage.consent import FULL, WITHHELD, Intake, objection_to_author, predates_forgetting
from burble.storage.database import Connection, among
from burble.storage.messages import RECORD_COLUMNS
from burble.types.record import Record, is_namesake, is_row_number, qualified_id
from burble.types.room import Room

KNOWN = "already known"
Entry = tuple[int, Record]  # with its room
Name = tuple[int, str | None]  # a room, and a message's id in it
_m = schema.messages.c
_BY_ID = select(
    _m.id, _m.import_id, _m.room_id, _m.text, _m.key, _m.author, _m.name, _m.time
).where(among(_m.key, "ids"))
_BY_ID_IN_ROOM = _BY_ID.where(_m.room_id == bindparam("room_id"))


class _Stored(NamedTuple):
    records: dict[Name, Record]
    imported: dict[Name, tuple[int, int]]  # of those that an import brought: row and import


async def admit(
    connection: Connection, entries: Sequence[Entry], intake: Intake
) -> list[str | None]:
    """Store what may be learned. For each room and record, returns why not, or None."""
    locked = await rooms.lock(connection, {room_id for room_id, _ in entries})
    reasons = await _objections(connection, entries, locked, intake)
    stored = await _stored(connection, entries, locked)
    known, held, accepted = stored.records, [], []
    rows_left = {room.id: intake.quota(room).messages - room.size for room in locked.values()}
    bytes_left = {r.id: intake.quota(r).text_bytes - r.text_bytes for r in locked.values()}
    added: Counter[int] = Counter()
    for number, entry in enumerate(entries):
        if reasons[number]:
            continue
        room_id, record = entry
        if (room_id, record.id) in known or locked[room_id].erasures:
            reasons[number] = _repetition(locked[room_id], record, known, intake)
            if reasons[number] == KNOWN:
                held += _new_holding(stored, entry, intake)
            if reasons[number]:
                continue
        if rows_left[room_id] <= 0 or added[room_id] >= bytes_left[room_id]:
            reasons[number] = FULL
            continue
        known[room_id, record.id] = record
        rows_left[room_id] -= 1
        added[room_id] += len(record.text.encode())
        accepted.append(entry)
    if not intake.dry_run:
        if held:
            await imports.hold(connection, held)
        await _store(connection, accepted, added, intake)
    return reasons


async def edit(
    connection: Connection,
    room_id: int,
    new: Record,
    intake: Intake,
    now: float,
    as_of: float | None,
) -> bool:
    """Replace a message's words, if the editor is its author. Returns whether it had others."""
    await pools.lock_with_takers(connection, [room_id])
    theirs = messages.with_message_ids([str(new.id)]) & messages.by_author(str(new.author))
    found = await messages.records(connection, room_id, theirs)
    row_id, old = next(
        ((row_id, old) for row_id, old in found.items() if old.id == new.id), (0, None)
    )
    if old and old.text == new.text:
        return False
    if as_of and await tombstones.is_edited_since(connection, room_id, new, as_of):
        return False
    await tombstones.note_edit(connection, room_id, new, now)
    if old is None:
        await erasure.note_erasure(connection, room_id)
        return False
    unsigned = Record(new.text, new.id)  # as a file without authors has it
    await tombstones.note_edit(connection, room_id, unsigned, now)
    old.text, old.carrier = new.text, new.carrier or old.carrier
    # The new row belongs to the same imports as the old.
    intake.import_id = await connection.scalar(select(_m.import_id).filter_by(id=row_id))
    holders = await imports.holders_of(connection, row_id)
    await erasure.erase(connection, [row_id], for_good=False)
    if old.text:
        await admit(connection, [(room_id, old)], intake)
    for new_row in await messages.row_ids_of(connection, room_id, [str(old.id)]):
        await imports.hold(connection, [(new_row, holder) for holder in holders])
    return True


async def _objections(
    connection: Connection, entries: Sequence[Entry], locked: dict[int, Room], intake: Intake
) -> list[str | None]:
    """What speaks against each record, whether or not it is known."""
    intake.drop_future_times(record for _, record in entries)
    speakers = {(room_id, record.author) for room_id, record in entries}
    standings = await consent.standings(connection, {author for _, author in speakers})
    await standings.mend_clock(connection, intake.said_just_now, intake.now)
    standing_of = {
        (room_id, author): standings.of(author, locked[room_id]) for room_id, author in speakers
    }
    against = {
        (room_id, author): objection_to_author(locked[room_id], author, standing, intake)
        for (room_id, author), standing in standing_of.items()
    }
    oldest = {
        room.id: intake.now - retention
        for room in locked.values()
        if (retention := room.settings.retention)
    }
    blocked = await _with_blocked_phrases(entries, locked)
    erased, outdated = set[tombstones.Name](), set[Name]()
    if changed := [entry for entry in entries if locked[entry[0]].erasures]:
        erased = await tombstones.barred(connection, [(r, qualified_id(m)) for r, m in changed])
        outdated = await tombstones.outdated(connection, changed)

    forgotten = any(standing.forgotten_at is not None for standing in standing_of.values())
    if not (blocked or oldest or forgotten or erased or outdated or any(against.values())):
        return [None] * len(entries)

    def objection(number: int, room_id: int, record: Record) -> str | None:
        if number in blocked:
            return "with a blocked phrase"
        if room_id in oldest and record.time is not None and record.time < oldest[room_id]:
            return "older than the room keeps"
        if reason := against[room_id, record.author]:
            return reason
        if predates_forgetting(record, standing_of[room_id, record.author]):
            return WITHHELD
        if erased and (room_id, qualified_id(record)) in erased:
            return "erased before"
        return "edited since" if outdated and (room_id, record.id) in outdated else None

    return [objection(number, *entry) for number, entry in enumerate(entries)]


async def _with_blocked_phrases(entries: Sequence[Entry], locked: dict[int, Room]) -> set[int]:
    """Checked here, under the room's lock, so that a running import heeds a new phrase."""
    blocking = [room for room in locked.values() if room.blocked.phrases]

    def search() -> set[int]:
        phrases = {room.id: room.blocked for room in blocking}
        return {
            number
            for number, (room_id, record) in enumerate(entries)
            if room_id in phrases and phrases[room_id].found_in(record.text)
        }

    return await asyncio.to_thread(search) if blocking else set()


async def _stored(
    connection: Connection, entries: Sequence[Entry], locked: dict[int, Room]
) -> _Stored:
    """The stored messages that have these records' ids, plain or qualified."""
    stored = _Stored({}, {})

    async def look_up(ids: Sequence[str | None]) -> None:
        query = _BY_ID_IN_ROOM if len(locked) == 1 else _BY_ID
        rows = await connection.execute(query, {"ids": ids, "room_id": entries[0][0]})
        for row_id, import_id, room_id, text, message_id, *rest in rows:
            stored.records[room_id, message_id] = Record(text, message_id, *rest)
            if import_id is not None:
                stored.imported[room_id, message_id] = row_id, import_id

    await look_up([record.id for _, record in entries])
    # A qualified id is given only while a namesake has the plain one, which may be erased since.
    if stored.records or any(room.erasures for room in locked.values()):
        await look_up([qualified_id(record) for _, record in entries if is_row_number(record.id)])
    return stored


def _repetition(
    room: Room, record: Record, known: dict[Name, Record], intake: Intake
) -> str | None:
    """Why a record counts as learned already. One that only shares a row number is renamed."""
    same_id = known.get((room.id, record.id))
    if (same_id and is_namesake(record, same_id)) or (
        room.erasures and (room.id, qualified_id(record)) in known
    ):
        intake.renamed[record.id] = qualified_id(record)
        record.id = qualified_id(record)
        same_id = known.get((room.id, record.id))
    if same_id is None:
        return None
    return KNOWN if same_id.text == record.text else "whose id is known with other words"


def _new_holding(stored: _Stored, entry: Entry, intake: Intake) -> list[tuple[int, int]]:
    """The row of a known message with this source, if another import brought it."""
    room_id, record = entry
    holder = imports.LIVE_TALK if intake.source == "live" else intake.import_id
    row_id, bringer = stored.imported.get((room_id, record.id), (0, holder))
    known_author = stored.records[room_id, record.id].author or ""
    is_same_author = record.author is None or full_name(record.author) == full_name(known_author)
    return [(row_id, holder)] if holder is not None and holder != bringer and is_same_author else []


async def _store(
    connection: Connection, entries: Sequence[Entry], added: Mapping[int, int], intake: Intake
) -> None:
    if not entries:
        return
    room_ids, records = zip(*entries, strict=True)
    for record in records if (renamed := intake.renamed) else ():
        record.reply_to = renamed.get(record.reply_to, record.reply_to)
        record.previous = renamed.get(record.previous, record.previous)
    columns: dict[str, Sequence[Any]] = dict(
        zip(RECORD_COLUMNS, zip(*map(astuple, records), strict=True), strict=False)
    )
    columns |= {"room_id": room_ids, "import_id": [intake.import_id] * len(records)}
    await _insert_columns(connection, schema.messages, columns)
    await rooms.grow(connection, Counter(room_ids), added)


async def _insert_columns(
    connection: Connection, table: Table, columns: dict[str, Sequence[Any]]
) -> None:
    """Insert many rows as one statement, during which Python is free to prepare the next."""
    used = {name: values for name, values in columns.items() if values.count(None) < len(values)}
    into = f"""INSERT INTO {table.name} ("{'", "'.join(used)}")"""
    if connection.dialect.name == "sqlite":
        cells = ", ".join(f"json_extract(value, '$[{n}]')" for n in range(len(used)))
        rows = msgspec.json.encode(list(zip(*used.values(), strict=True))).decode()
        await connection.exec_driver_sql(f"{into} SELECT {cells} FROM json_each(?)", (rows,))
    else:
        kinds = (table.c[name].type.compile(connection.dialect) for name in used)
        arrays = ", ".join(f"%b::{kind}[]" for kind in kinds)
        await connection.exec_driver_sql(
            f"{into} SELECT * FROM unnest({arrays})", [(*map(list, used.values()),)]
        )
