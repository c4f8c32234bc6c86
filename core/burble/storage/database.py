"""Connections to SQLite or PostgreSQL."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

from sqlalchemy import URL, Connection, event, exc, func, make_url, select
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

from burble.config import Config
from burble.errors import ConfigError, StorageError

CHUNK = 2000  # rows in one statement or short transaction
_DATA_ERROR = "22"  # the SQLSTATE class of bad values, which no waiting cures
_PATIENCE = 120  # seconds to wait for another writer
_DRIVERS = {"sqlite": "sqlite+aiosqlite"} | dict.fromkeys(
    ("postgresql", "postgres"), "postgresql+asyncpg"
)
_WAIT_FOR_DISK = (
    "SELECT set_config('synchronous_commit', 'on', true) "
    "WHERE current_setting('synchronous_commit') = 'off'"
)
T = TypeVar("T")


class Database:
    def __init__(self, config: Config) -> None:
        self.url = _url(config)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        if self.is_sqlite:
            _create_private(Path(str(self.url.database)))
        # SQLite has one writer at a time, and a pool of one queues them fairly.
        self._writer = self._engine(pool_size=1 if self.is_sqlite else 5)
        self._reader = self._engine(
            pool_size=4, isolation_level="AUTOCOMMIT", skip_autocommit_rollback=True
        )
        if self.is_sqlite:
            event.listen(self._writer.sync_engine, "begin", _take_write_lock)

    def __str__(self) -> str:
        if self.is_sqlite:
            return str(self.url.database)
        return self.url.set(drivername="postgresql", query={}).render_as_string()

    async def close(self) -> None:
        await self._reader.dispose()
        await self._writer.dispose()

    @asynccontextmanager
    async def read(self) -> AsyncIterator[AsyncConnection]:
        """A connection on which each statement stands alone."""
        with self._explained():
            connection = await self._connect(self._reader)
            try:
                yield connection
            finally:
                await asyncio.shield(connection.close())

    @asynccontextmanager
    async def write(self, durable: bool = True) -> AsyncIterator[AsyncConnection]:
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
    async def snapshot(self) -> AsyncIterator[AsyncConnection]:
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
    async def exclusive(self, name: str) -> AsyncIterator[bool]:
        """Whether this process is the only one that holds `name`. It is freed by a crash too."""
        number = crc32(name.encode())
        if self.is_sqlite:
            import filelock  # slow to import, and the shell verbs never need it

            lock = filelock.FileLock(f"{self.url.database}.{number:08x}.lock", mode=0o600)
            try:
                lock.acquire(blocking=False)
            except filelock.Timeout:
                yield False
                return
            try:
                yield True
            finally:
                lock.release()
            return
        with self._explained():
            connection = await self._connect(self._reader)
        try:
            yield bool(await connection.scalar(select(func.pg_try_advisory_lock(number))))
        finally:
            await connection.invalidate()  # ending the session frees its lock
            await connection.close()

    async def flush_log(self) -> None:
        """Empty SQLite's write-ahead log, where old versions of pages linger."""
        if not self.is_sqlite:
            return
        async with self.read() as connection:
            # The first does the copying without holding up writers.
            await connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")
            for _ in range(_PATIENCE * 10):
                if not await self._truncate_log(connection):
                    return
                await asyncio.sleep(0.05)
        raise StorageError("Another program keeps the database busy, so old copies remain in it.")

    @staticmethod
    async def _truncate_log(connection: AsyncConnection) -> bool:
        """True if it was busy. It waits only briefly, since writers wait behind it."""
        await connection.exec_driver_sql("PRAGMA busy_timeout = 50")
        try:
            result = await connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
            return bool(result.scalar())
        finally:
            if not connection.invalidated:  # as it is after a cancellation
                await connection.exec_driver_sql(f"PRAGMA busy_timeout = {_PATIENCE * 1000}")

    def _engine(self, **options: Any) -> AsyncEngine:
        engine = create_async_engine(
            self.url,
            hide_parameters=True,
            max_overflow=0 if self.is_sqlite else 5,
            pool_timeout=_PATIENCE,
            pool_pre_ping=not self.is_sqlite,
            **options,
        )
        if self.is_sqlite:
            event.listen(engine.sync_engine, "connect", _configure_sqlite)
        return engine

    async def _connect(self, engine: AsyncEngine) -> AsyncConnection:
        try:
            return await engine.connect()
        except Exception as error:  # asyncpg's own errors and OSError arrive unwrapped here
            raise self._failure(error) from error

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (exc.DBAPIError, exc.TimeoutError, ConnectionError) as error:
            if str(getattr(getattr(error, "orig", None), "sqlstate", "")).startswith(_DATA_ERROR):
                raise ValueError("the database cannot hold this value") from None
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> StorageError:
        # Only the first line: PostgreSQL quotes row values below it.
        cause = str(getattr(error, "orig", error)).partition("\n")[0] or type(error).__name__
        return StorageError(f"The database at {self} failed: {cause.rpartition('>: ')[2]}.")


def chunks(values: Sequence[T], size: int = CHUNK) -> Iterator[Sequence[T]]:
    return (values[start : start + size] for start in range(0, len(values), size))


def _url(config: Config) -> URL:
    if config.database_url is None:
        return URL.create(_DRIVERS["sqlite"], database=str(config.data_dir / "burble.db"))
    try:
        url = make_url(config.database_url.get_secret_value())
        driver = _DRIVERS[url.get_backend_name()]
        if driver == _DRIVERS["sqlite"] and url.database in (None, "", ":memory:"):
            raise KeyError
    except (exc.ArgumentError, KeyError, ValueError):
        raise ConfigError(
            "Bad setting database_url (BURBLE_DATABASE_URL): "
            "use postgresql://user:password@host/name or sqlite:///path."
        ) from None
    # asyncpg takes libpq's sslmode under another name.
    query = {"ssl" if key == "sslmode" else key: value for key, value in url.query.items()}
    return url.set(drivername=driver, query=query)


def _create_private(path: Path) -> None:
    """SQLite gives the WAL and its index the permissions of the main file."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():  # closing an open database's file would drop this process's locks
            path.touch(mode=0o600)
    except OSError as error:
        raise StorageError(f"Cannot create {path}: {error.strerror}.") from error


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # transactions begin in _take_write_lock instead
    cursor = connection.cursor()
    for pragma in (
        f"busy_timeout = {_PATIENCE * 1000}",
        "fullfsync = ON",
        "secure_delete = ON",
    ):
        cursor.execute(f"PRAGMA {pragma}")
    cursor.close()


def _take_write_lock(connection: Connection) -> None:
    level = "FULL" if connection.info["durable"] else "NORMAL"
    if connection.info.get("synchronous") != level:
        connection.exec_driver_sql(f"PRAGMA synchronous = {level}")
        connection.info["synchronous"] = level
    # A deferred transaction that starts by reading fails at once if another process then writes.
    connection.exec_driver_sql("BEGIN IMMEDIATE")
