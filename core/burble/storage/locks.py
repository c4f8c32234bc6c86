"""Lets one process at a time do something. A crash frees the lock too."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from zlib import crc32

from sqlalchemy import func, select

from burble.errors import StorageError
from burble.storage import state
from burble.storage.database import Connection, Database

_RENEW_EVERY, _LEASE = 0.5, 5  # seconds
_HANDOVER = _LEASE + 1
_SERVER_PATIENCE = "30s"  # after which the server frees the lock of a holder that it cannot hear


def exclusive(database: Database, name: str) -> AbstractAsyncContextManager[bool]:
    """Whether this process got the lock. Losing it ends the block with a StorageError."""
    number = crc32(name.encode())
    return _file_lock(database, number) if database.is_sqlite else _server_lock(database, number)


@asynccontextmanager
async def _file_lock(database: Database, number: int) -> AsyncIterator[bool]:
    import filelock  # slow to import, and the shell verbs never need it

    lock = filelock.FileLock(f"{database}.{number:08x}.lock", mode=0o600)
    with suppress(filelock.Timeout):
        lock.acquire(blocking=False)
    try:
        yield lock.is_locked
    finally:
        lock.release()


@asynccontextmanager
async def _server_lock(database: Database, number: int) -> AsyncIterator[bool]:
    """Held by an open transaction, which unlike a session also works behind a pooler."""
    async with database.held_transaction() as connection:
        if not await connection.scalar(select(func.pg_try_advisory_xact_lock(number))):
            yield False
            return
        timeout = func.set_config("idle_in_transaction_session_timeout", _SERVER_PATIENCE, True)
        await connection.execute(select(timeout))
        async with _while_connected(connection):
            await _await_handover(database, f"lock {number}")
            try:
                yield True
            finally:
                if not connection.invalidated:
                    with suppress(StorageError, TimeoutError):
                        await asyncio.wait_for(_note_release(database, f"lock {number}"), _LEASE)


async def _await_handover(database: Database, key: str) -> None:
    """A holder that did not let go may not have noticed its loss yet."""
    async with database.write() as connection:
        was_held = await state.get(connection, key)
        await state.put(connection, key, True)
    if was_held:
        await asyncio.sleep(_HANDOVER)


async def _note_release(database: Database, key: str) -> None:
    async with database.write() as connection:
        await state.pop(connection, key)


@asynccontextmanager
async def _while_connected(connection: Connection) -> AsyncIterator[None]:
    loop, lease = asyncio.get_running_loop(), asyncio.timeout(_LEASE)

    async def renew() -> None:
        try:
            while not lease.expired():
                asked = loop.time()
                await connection.execute(select(1))
                if not lease.expired():
                    lease.reschedule(asked + _LEASE)
                await asyncio.sleep(_RENEW_EVERY)
        except Exception:
            if not lease.expired():
                lease.reschedule(loop.time())

    try:
        async with lease:
            renewing = asyncio.create_task(renew())
            try:
                yield
            finally:
                renewing.cancel()
                await asyncio.wait([renewing])
    except TimeoutError:
        if lease.expired():
            raise StorageError("The database no longer confirms this process's lock.") from None
        raise
