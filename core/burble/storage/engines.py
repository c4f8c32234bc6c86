"""Turns the configuration into a way to reach SQLite or PostgreSQL."""

import re
import sqlite3
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import URL, event, exc, make_url
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from burble.config import Config
from burble.errors import ConfigError, StorageError

PATIENCE = 120  # seconds to wait for another writer
_OLDEST_SQLITE = (3, 35)  # which brought RETURNING
_PRAGMAS = (
    f"busy_timeout = {PATIENCE * 1000}",
    "fullfsync = ON",
    "secure_delete = ON",
    "wal_autocheckpoint = 4000",  # pages; with fewer, an import copies the same ones over and over
)
_POSTGRESQL = re.compile(r"postgres(?:ql)?(?:\+\w+)?://")
_UNKNOWN_PARAMETER = re.compile(r'invalid URI query parameter: "(\w+)"')
_BAD_URL = "Bad setting database_url (BURBLE_DATABASE_URL): {}."
_USAGE = "use postgresql://user:password@host/name or sqlite:///path"


class SqliteFile(NamedTuple):
    path: Path

    def __str__(self) -> str:
        return str(self.path)

    def engine(self, **options: Any) -> AsyncEngine:
        url = URL.create("sqlite+aiosqlite", database=str(self.path))
        engine = _engine(url, max_overflow=0, **options)
        event.listen(engine.sync_engine, "connect", _configure_sqlite)
        return engine


class PostgresqlServer(NamedTuple):
    """libpq reads the URL, so all of its parameters work."""

    url: str
    name: str  # without the password

    def __str__(self) -> str:
        return self.name

    def engine(self, **options: Any) -> AsyncEngine:
        import psycopg

        async def connect() -> Any:
            # Behind a pooler, the next transaction may not find a statement that was prepared.
            return await psycopg.AsyncConnection.connect(
                self.url, prepare_threshold=None, client_encoding="utf8"
            )

        return _engine(
            "postgresql+psycopg://",
            async_creator=connect,
            max_overflow=5,
            pool_pre_ping=True,
            use_native_hstore=False,
            **options,
        )


def locate(config: Config) -> SqliteFile | PostgresqlServer:
    if config.database_url is None:
        return _sqlite(config.data_dir / "burble.db")
    url = config.database_url.get_secret_value().strip()
    if scheme := _POSTGRESQL.match(url):
        return _postgresql(f"postgresql://{url[scheme.end() :]}")
    try:
        parsed = make_url(url)
    except (exc.ArgumentError, ValueError):
        raise ConfigError(_BAD_URL.format(_USAGE)) from None
    if parsed.get_backend_name() != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise ConfigError(_BAD_URL.format(_USAGE))
    return _sqlite(Path(str(parsed.database)))


def _postgresql(url: str) -> PostgresqlServer:
    from psycopg import ProgrammingError, conninfo  # slow to import

    try:
        parts = conninfo.conninfo_to_dict(url)
    except ProgrammingError as error:  # whose text may quote the password
        unknown = _UNKNOWN_PARAMETER.search(str(error))
        cause = f"PostgreSQL has no parameter {unknown[1]}" if unknown else _USAGE
        raise ConfigError(_BAD_URL.format(cause)) from None
    if "@" in str(parts.get("host")):  # and so a part of the password would be shown
        raise ConfigError(_BAD_URL.format("write an @ in the password as %40"))
    address = ":".join(str(parts[part]) for part in ("host", "port") if part in parts)
    return PostgresqlServer(url, f"postgresql://{address}/{parts.get('dbname', '')}")


def _sqlite(path: Path) -> SqliteFile:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        found = ".".join(map(str, sqlite3.sqlite_version_info))
        raise ConfigError(
            f"This Python has SQLite {found}, and Burble needs 3.35 or newer. "
            "Use a newer Python or system, or set database_url to a PostgreSQL."
        )
    try:
        # Owner-only, and SQLite gives the log and its index the same permissions.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():  # closing an open database's file would drop this process's locks
            path.touch(mode=0o600)
    except OSError as error:
        raise StorageError(f"Cannot create {path}: {error.strerror}.") from error
    return SqliteFile(path)


def _engine(url: URL | str, **options: Any) -> AsyncEngine:
    return create_async_engine(url, hide_parameters=True, pool_timeout=PATIENCE, **options)


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `Database` begins the transactions instead
    cursor = connection.cursor()
    for pragma in _PRAGMAS:
        cursor.execute(f"PRAGMA {pragma}")
    cursor.close()
