"""Remembers which messages were erased or edited, without their ids or their text."""

from collections.abc import Callable, Collection
from hashlib import blake2b
from secrets import token_hex

from sqlalchemy import select

from burble.formats.authors import full_name
from burble.storage import state
from burble.storage.database import Connection, among, upsert
from burble.storage.schema import edits, tombstones
from burble.storage.schema import state as state_table
from burble.types.record import Record

_SECRET = "tombstone key"
_WORDINGS = 1 << 16  # enough to tell two wordings apart, and too few to confirm a guess
Name = tuple[int, str]  # a room and a message's id in it
Hash = Callable[[str], int]


async def add(connection: Connection, names: Collection[Name]) -> None:
    if not names:
        return
    hashed = await _keyed_hash(connection, create=True)
    rows = [{"digest": hashed(f"{room} {id_}"), "room_id": room} for room, id_ in names]
    await connection.execute(upsert(connection, tombstones).on_conflict_do_nothing(), rows)


async def barred(connection: Connection, names: Collection[Name]) -> set[Name]:
    if not names:
        return set()
    hashed = await _keyed_hash(connection)
    by_digest = {hashed(f"{room} {id_}"): (room, id_) for room, id_ in names}
    query = select(tombstones.c.digest).where(among(tombstones.c.digest, by_digest))
    return {by_digest[digest] for digest in await connection.scalars(query)}


async def note_edit(connection: Connection, room_id: int, edited: Record, now: float) -> None:
    """From now on, only this wording of its author's message may be learned."""
    hashed = await _keyed_hash(connection, create=True)
    latest = {"wording": _wording(hashed, edited), "noted": int(now * 1000)}
    insert = upsert(connection, edits).values(
        digest=hashed(_signed(room_id, edited)), room_id=room_id, **latest
    )
    await connection.execute(insert.on_conflict_do_update(index_elements=["digest"], set_=latest))


async def is_edited_since(
    connection: Connection, room_id: int, record: Record, time: float
) -> bool:
    hashed = await _keyed_hash(connection)
    noted = select(edits.c.noted).filter_by(digest=hashed(_signed(room_id, record)))
    return (await connection.scalar(noted) or 0) >= int(time * 1000)


async def any_edited(connection: Connection, room_id: int, ids: Collection[str]) -> bool:
    hashed = await _keyed_hash(connection)
    digests = [hashed(_signed(room_id, Record("", id_))) for id_ in ids]
    edited = select(edits.c.digest).where(among(edits.c.digest, digests))
    return await connection.scalar(edited.limit(1)) is not None


async def outdated(
    connection: Connection, entries: Collection[tuple[int, Record]]
) -> set[tuple[int, str | None]]:
    """The rooms and ids of the records whose words have been edited since."""
    if not entries:
        return set()
    hashed = await _keyed_hash(connection)
    digests = [hashed(_signed(*entry)) for entry in entries]
    query = select(edits.c.digest, edits.c.wording).where(among(edits.c.digest, digests))
    current = dict((await connection.execute(query)).all())
    return {
        (room_id, record.id)
        for digest, (room_id, record) in zip(digests, entries, strict=True)
        if digest in current and current[digest] != _wording(hashed, record)
    }


def _signed(room_id: int, record: Record) -> str:
    """With the author, so that nobody can edit for someone else."""
    return f"{room_id} {record.id} {full_name(record.author or '')}"


def _wording(hashed: Hash, record: Record) -> int:
    return hashed(f"{record.id} {record.text}") % _WORDINGS


async def _keyed_hash(connection: Connection, create: bool = False) -> Hash:
    if create:
        new_secret = upsert(connection, state_table).values(key=_SECRET, value=token_hex(32))
        await connection.execute(new_secret.on_conflict_do_nothing())
    secret = bytes.fromhex(await state.get(connection, _SECRET) or "")

    def hashed(text: str) -> int:
        digest = blake2b(text.encode(), digest_size=8, key=secret).digest()
        return int.from_bytes(digest, signed=True)

    return hashed
