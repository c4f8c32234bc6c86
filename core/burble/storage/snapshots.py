"""Compiled models, stored. They are only a cache: any doubt about one means a rebuild."""

import asyncio
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
import zstandard
from sqlalchemy import delete, insert, select, update

from burble.markov.arrays import Array
from burble.storage import rooms
from burble.storage.database import Connection, Database
from burble.storage.schema import chain_parts, chain_rooms, chains

_PART = 2 << 20  # bytes: each part is written and deleted in a short transaction of its own
# SQLite keeps the start of a blob among other rows, where copies can linger. So it holds nothing.
_PADDING = bytes(4096)
_BUILDING, _READY, _TAINTED = "building", "ready", "tainted"


async def begin(database: Database, signature: str, room_ids: Collection[int]) -> int:
    """Register a snapshot before its messages are read, so that any later erasure taints it."""
    async with database.write(durable=False) as connection:
        await rooms.lock(connection, room_ids)
        older = chains.c.signature.startswith(signature.partition(" ")[0] + " ")
        await connection.execute(update(chains).where(older).values(state=_TAINTED))
        new = insert(chains).values(signature=signature, state=_BUILDING).returning(chains.c.id)
        chain_id: int = (await connection.execute(new)).scalar_one()
        pairs = [{"room_id": room_id, "chain_id": chain_id} for room_id in room_ids]
        await connection.execute(insert(chain_rooms), pairs)
    await delete_tainted(database)
    return chain_id


async def store(
    database: Database, chain_id: int, arrays: Mapping[str, Array], notes: object
) -> None:
    untainted = (chains.c.id == chain_id) & (chains.c.state == _BUILDING)
    parts, number = _parts(arrays), 0
    while data := await asyncio.to_thread(next, parts, b""):
        async with database.write(durable=False) as connection:
            if not await connection.scalar(select(chains.c.id).where(untainted).with_for_update()):
                return
            row = {"chain_id": chain_id, "number": number, "data": data}
            await connection.execute(insert(chain_parts), row)
        number += 1
    shapes = [[name, values.dtype.str, len(values)] for name, values in arrays.items()]
    manifest = {"arrays": shapes, "notes": notes}
    async with database.write(durable=False) as connection:
        await connection.execute(
            update(chains).where(untainted).values(state=_READY, manifest=manifest)
        )


async def find(database: Database, signature: str) -> tuple[int, dict[str, Any]] | None:
    """The id and manifest of the usable snapshot with this signature."""
    query = select(chains.c.id, chains.c.manifest).where(
        chains.c.signature == signature, chains.c.state == _READY
    )
    async with database.read() as connection:
        row = (await connection.execute(query)).first()
    return None if row is None else (row.id, row.manifest)


async def load(database: Database, chain_id: int, manifest: Mapping[str, Any]) -> dict[str, Array]:
    """Raises if a part is missing or fails its checksum."""
    arrays = {name: np.empty(size, dtype) for name, dtype, size in manifest["arrays"]}
    for number, target in enumerate(_slices(arrays)):
        wanted = (chain_parts.c.chain_id == chain_id) & (chain_parts.c.number == number)
        async with database.read() as connection:
            data = (await connection.execute(select(chain_parts.c.data).where(wanted))).scalar_one()
        await asyncio.to_thread(_decompress, data, target)
    return arrays


async def taint(connection: Connection, room_ids: Collection[int]) -> None:
    holding = select(chain_rooms.c.chain_id).where(chain_rooms.c.room_id.in_(room_ids))
    await connection.execute(update(chains).where(chains.c.id.in_(holding)).values(state=_TAINTED))


async def delete_tainted(database: Database) -> None:
    tainted = select(chains.c.id).where(chains.c.state == _TAINTED)
    parts = select(chain_parts.c.chain_id, chain_parts.c.number)
    async with database.read() as connection:
        chain_ids = (await connection.scalars(tainted)).all()
        if not chain_ids:
            return
        doomed = await connection.execute(parts.where(chain_parts.c.chain_id.in_(chain_ids)))
    for chain_id, number in doomed:
        async with database.write(durable=False) as connection:
            await connection.execute(
                delete(chain_parts).filter_by(chain_id=chain_id, number=number)
            )
    async with database.write(durable=False) as connection:
        await connection.execute(delete(chain_rooms).where(chain_rooms.c.chain_id.in_(chain_ids)))
        await connection.execute(delete(chains).where(chains.c.id.in_(chain_ids)))


def _slices(arrays: Mapping[str, Array]) -> Iterator[Array]:
    for values in arrays.values():
        step = _PART // values.itemsize
        yield from (values[start : start + step] for start in range(0, len(values), step))


def _planes(values: Array) -> Array:
    """All first bytes, then all second bytes and so on, which compresses far better."""
    return values.view(np.uint8).reshape(-1, values.itemsize).T


def _parts(arrays: Mapping[str, Array]) -> Iterator[bytes]:
    compress = zstandard.ZstdCompressor(1, write_checksum=True).compress
    return (_PADDING + compress(_planes(values).tobytes()) for values in _slices(arrays))


def _decompress(data: bytes, target: Array) -> None:
    planes = np.frombuffer(zstandard.decompress(memoryview(data)[len(_PADDING) :]), np.uint8)
    for into, plane in zip(_planes(target), planes.reshape(target.itemsize, -1), strict=True):
        into[:] = plane
