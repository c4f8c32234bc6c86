"""Brings a database to the current schema, in one transaction and one process at a time."""

import asyncio
from pathlib import Path

from sqlalchemy import Connection, func, inspect, select, text
from sqlalchemy.ext.asyncio import AsyncConnection

from burble.errors import ConfigError, StorageError
from burble.storage.database import Database
from burble.storage.schema import REVISION

_LOCK = 0x627572626C65  # "burble"
_WAL_TRIES = 100


async def migrate(database: Database) -> None:
    async with database.read() as connection:
        revision = await connection.run_sync(current_revision)
    if revision == REVISION:
        return
    check_known(revision, f"The database at {database}")
    await use_write_ahead_log(database)
    async with database.write() as connection:
        await upgrade(connection, REVISION)


def check_known(revision: str | None, holder: str) -> None:
    if revision is not None and not (revision.isdigit() and revision <= REVISION):
        raise ConfigError(f"{holder} is from a newer version of Burble. Upgrade Burble to use it.")


async def use_write_ahead_log(database: Database) -> None:
    for tries_left in reversed(range(_WAL_TRIES if database.is_sqlite else 0)):
        try:
            async with database.read() as connection:
                await connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            return
        except StorageError:  # SQLite does not wait when two processes switch at once
            if not tries_left:
                raise
            await asyncio.sleep(0.02)


async def upgrade(connection: AsyncConnection, revision: str) -> None:
    if connection.dialect.name == "postgresql":
        await connection.execute(select(func.pg_advisory_xact_lock(_LOCK)))
    await connection.run_sync(_upgrade, revision)


def current_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def _upgrade(connection: Connection, revision: str) -> None:
    from alembic import command, config  # slow to import, and rarely needed

    scripts = config.Config(attributes={"connection": connection})
    location = str(Path(__file__).with_name("migrations"))
    scripts.set_main_option("script_location", location.replace("%", "%%"))
    command.upgrade(scripts, revision)
