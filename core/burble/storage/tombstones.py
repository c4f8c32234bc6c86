"""Remembers which messages were erased, without their ids or their text."""

from collections.abc import Collection, Iterable
from hashlib import blake2b
from secrets import token_hex

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from burble.storage import state
from burble.storage.schema import state as state_table
from burble.storage.schema import tombstones
from burble.storage.sql import among, upsert

_SECRET = "tombstone key"
Name = tuple[int, str]  # a room and a message's id in it


async def add(connection: AsyncConnection, names: Collection[Name]) -> None:
    if not names:
        return
    new_secret = upsert(connection, state_table).values(key=_SECRET, value=token_hex(32))
    await connection.execute(new_secret.on_conflict_do_nothing())
    rows = [
        {"digest": d, "room_id": room}
        for d, (room, _) in (await _digests(connection, names)).items()
    ]
    await connection.execute(upsert(connection, tombstones).on_conflict_do_nothing(), rows)


async def barred(connection: AsyncConnection, names: Collection[Name]) -> set[Name]:
    if not names:
        return set()
    digests = await _digests(connection, names)
    query = select(tombstones.c.digest).where(among(tombstones.c.digest, "digests"))
    return {digests[found] for found in await connection.scalars(query, {"digests": [*digests]})}


async def _digests(connection: AsyncConnection, names: Iterable[Name]) -> dict[int, Name]:
    secret = bytes.fromhex(await state.get(connection, _SECRET) or "")

    def digest(name: Name) -> int:
        hashed = blake2b(f"{name[0]} {name[1]}".encode(), digest_size=8, key=secret)
        return int.from_bytes(hashed.digest(), signed=True)

    return {digest(name): name for name in names}
