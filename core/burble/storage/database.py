"""Connections to SQLite or PostgreSQL, and the few things that they spell differently."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import Any, Generic, TypeVar

import sqlalchemy
from sqlalchemy import (
    ARRAY,
    JSON,
    ColumnElement,
    FunctionElement,
    LargeBinary,
    Table,
    bindparam,
    cast,
    event,
    exc,
    func,
)
from sqlalchemy.dialects.sqlite import Insert
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from burble.config import Config
from burble.errors import StorageError
from burble.storage.engines import PATIENCE, SqliteFile, locate
from burble.storage.memo import Memo

CHUNK = 2000  # rows in one statement or short transaction
ROOM_DEFAULTS = "room defaults"  # in a connection's info: the operator's, as JSON
_WAIT_FOR_DISK = (
    "SELECT set_config('synchronous_commit', 'on', true) "
    "WHERE current_setting('synchronous_commit') = 'off'"
)
T = TypeVar("T")
Item = TypeVar("Item")
Result = TypeVar("Result")
Connection = AsyncConnection


class Database:
    def __init__(self, config: Config) -> None:
        self._where, self._room_defaults = locate(config), json.dumps(config.defaults)
        self.is_sqlite = isinstance(self._where, SqliteFile)
        # SQLite has one writer at a time, and a pool of one queues them fairly.
        self._writer = self._where.engine(pool_size=1 if self.is_sqlite else 5)
        self._reader = self._where.engine(
            pool_size=4, isolation_level="AUTOCOMMIT", skip_autocommit_rollback=True
        )
        self.memo = Memo(self._where.path if isinstance(self._where, SqliteFile) else None)
        if self.is_sqlite:
            event.listen(self._writer.sync_engine, "begin", _take_write_lock)

    def __str__(self) -> str:
        return str(self._where)

    async def close(self) -> None:
        self.memo.close()
        await self._reader.dispose()
        await self._writer.dispose()

    @asynccontextmanager
    async def read(self) -> AsyncIterator[Connection]:
        """A connection on which each statement stands alone."""
        with self._explained():
            connection = await self._connect(self._reader)
            try:
                yield connection
            finally:
                await asyncio.shield(connection.close())

    @asynccontextmanager
    async def write(self, durable: bool = True) -> AsyncIterator[Connection]:
        """A transaction. Keep it short: on SQLite, every other writer waits for it.

        One that is not `durable` survives a crash, but does not wait for the disk.
        """
        with self._explained():
            connection = await self._connect(self._writer)
            try:
                connection.info["durable"] = durable
                if durable and not self.is_sqlite:
                    await connection.exec_driver_sql(_WAIT_FOR_DISK)
                yield connection
                await connection.commit()
            finally:
                await asyncio.shield(connection.close())

    @asynccontextmanager
    async def frozen(self) -> AsyncIterator[Connection]:
        """A connection that sees one moment of the database and holds up no writer."""
        async with self.read() as connection:
            level = "" if self.is_sqlite else " ISOLATION LEVEL REPEATABLE READ"
            await connection.exec_driver_sql(f"BEGIN{level}")
            try:
                yield connection
            finally:
                if not connection.invalidated:
                    await connection.exec_driver_sql("ROLLBACK")

    @asynccontextmanager
    async def held_transaction(self) -> AsyncIterator[Connection]:
        """One that stays open for long, on a PostgreSQL connection that ends with it."""
        connection = await self._connect(self._writer)
        try:
            with self._explained():
                yield connection
        finally:
            await connection.invalidate()
            await connection.close()

    async def note_growth(self) -> None:
        """Until it has sampled the new rows, PostgreSQL sorts all of them for each page."""
        if not self.is_sqlite:
            async with self.write(durable=False) as connection:
                await connection.exec_driver_sql("ANALYZE (SKIP_LOCKED) messages")

    async def flush_log(self) -> None:
        """Empty SQLite's write-ahead log, where old versions of pages linger."""
        if not self.is_sqlite:
            return
        async with self.read() as connection:
            # The first does the copying without holding up writers.
            await connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")
            for _ in range(PATIENCE * 10):
                if not await self._truncate_log(connection):
                    return
                await asyncio.sleep(0.05)
        raise StorageError("Another program keeps the database busy, so old copies remain in it.")

    @staticmethod
    async def _truncate_log(connection: Connection) -> bool:
        """True if it was busy. It waits only briefly, since writers wait behind it."""
        await connection.exec_driver_sql("PRAGMA busy_timeout = 50")
        try:
            result = await connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
            return bool(result.scalar())
        finally:
            if not connection.invalidated:  # as it is after a cancellation
                await connection.exec_driver_sql(f"PRAGMA busy_timeout = {PATIENCE * 1000}")

    async def _connect(self, engine: AsyncEngine) -> AsyncConnection:
        try:
            connection = await engine.connect()
        except Exception as error:  # the driver's own errors can arrive unwrapped here
            raise self._failure(error) from error
        connection.info[ROOM_DEFAULTS] = self._room_defaults
        return connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (exc.DBAPIError, exc.TimeoutError, ConnectionError) as error:
            if isinstance(error, exc.DataError):  # which no waiting cures
                raise ValueError("the database cannot hold this value") from None
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> StorageError:
        # Only the first line: PostgreSQL quotes row values below it.
        cause = str(getattr(error, "orig", error)).partition("\n")[0] or type(error).__name__
        return StorageError(f"The database at {self} failed: {cause.rstrip('.')}.")


class Batcher(Generic[Item, Result]):
    """Group commit: requests that arrive during one round trip share the next."""

    def __init__(self, run: Callable[[list[Item]], Awaitable[Sequence[Result]]]) -> None:
        self._run = run
        self._waiting: list[tuple[Item, asyncio.Future[Result]]] = []
        self._worker: asyncio.Task[None] | None = None

    def __call__(self, request: Item) -> asyncio.Future[Result]:
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((request, future))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return future

    async def _work(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:CHUNK], self._waiting[CHUNK:]
            try:
                results = await self._run([request for request, _ in batch])
                for (_, future), result in zip(batch, results, strict=True):
                    if not future.done():
                        future.set_result(result)
            except Exception as error:
                for _, future in batch:
                    if not future.done():
                        future.set_exception(error)


def chunks(values: Sequence[T], size: int = CHUNK) -> Iterator[Sequence[T]]:
    return (values[start : start + size] for start in range(0, len(values), size))


def _take_write_lock(connection: sqlalchemy.Connection) -> None:
    level = "FULL" if connection.info["durable"] else "NORMAL"
    if connection.info.get("synchronous") != level:
        connection.exec_driver_sql(f"PRAGMA synchronous = {level}")
        connection.info["synchronous"] = level
    # A deferred transaction that starts by reading fails at once if another process then writes.
    connection.exec_driver_sql("BEGIN IMMEDIATE")


class _Among(FunctionElement[bool]):
    inherit_cache = True


@compiles(_Among)
def _among_array(element: _Among, compiler: SQLCompiler, **how: Any) -> str:
    return "{} = ANY({})".format(*(compiler.process(part, **how) for part in element.clauses))


@compiles(_Among, "sqlite")
def _among_json(element: _Among, compiler: SQLCompiler, **how: Any) -> str:
    parts = (compiler.process(part, **how) for part in element.clauses)
    return "{} IN (SELECT value FROM json_each({}))".format(*parts)


def among(column: ColumnElement[Any], values: str | Iterable[Any]) -> ColumnElement[bool]:
    """Like IN, but with the list as one parameter, which compiles only once.

    `values` is the list, or the name under which it will be given.
    """
    kind = ARRAY(column.type).with_variant(JSON, "sqlite")
    if isinstance(values, str):
        return _Among(column, bindparam(values, type_=kind))
    return _Among(column, bindparam(None, list(values), type_=kind))


def byte_length(text: ColumnElement[Any], sqlite: bool) -> ColumnElement[int]:
    return func.length(cast(text, LargeBinary)) if sqlite else func.octet_length(text)


def upsert(connection: Connection, table: Table) -> Insert:
    """An INSERT that offers ON CONFLICT, which both dialects spell alike."""
    insert: Insert = sys.modules[f"sqlalchemy.dialects.{connection.dialect.name}"].insert(table)
    return insert
