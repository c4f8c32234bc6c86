"""Databases as they are hosted: behind a pooler, restarted, or too old."""

import asyncio
import sqlite3

import pytest
from pydantic import SecretStr

from burble import ConfigError, StorageError
from burble.brain.directory import Directory
from burble.config import Config
from burble.storage import locks
from burble.testing.harness import eventually
from support.postgres import pooler_for


async def test_a_hosts_url_is_taken_whole(postgres):
    query = "sslmode=prefer&channel_binding=prefer&sslrootcert=none.pem&connect_timeout=10"
    query += "&application_name=my%20bot&options=-c%20statement_timeout%3D9s"
    url = f"{postgres.new_database().replace('postgresql', 'postgres')}?{query}"
    async with Directory.open(Config(database_url=url)) as directory:
        async with directory.database.read() as connection:
            shown = (
                "SELECT current_setting('application_name'), current_setting('statement_timeout')"
            )
            assert tuple((await connection.exec_driver_sql(shown)).one()) == ("my bot", "9s")


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://me:hunter2@127.0.0.1/db?pgbouncer=true", "no parameter pgbouncer"),
        ("postgresql://me:x@hunter2@127.0.0.1/db", "%40"),
        ("postgresql://me:hunter2%zz@127.0.0.1/db", "use postgresql://"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(burble, url, cause):
    burble.use(SecretStr(url))
    told = burble.fails("rooms")
    assert cause in told and "hunter2" not in told


async def test_everything_works_behind_a_transaction_pooler(postgres, burble):
    with pooler_for(postgres.new_database()) as url:
        burble.use(SecretStr(url))
        for number in range(3):
            burble("train", input="\n".join(f"run {number} line {n}" for n in range(9)))
        burble("backup", "all.zip")
        assert burble.json("stats")["messages"] == 27
        async with Directory.open(Config(database_url=url)) as directory:
            database = directory.database
            for _ in range(2):
                async with locks.exclusive(database, "x") as first:
                    async with locks.exclusive(database, "x") as second:
                        assert (first, second) == (True, False)
                await asyncio.sleep(0.1)
        burble.use(SecretStr(f"{url}?options=-c%20geqo%3Doff"))
        assert "unsupported startup parameter" in burble.fails("rooms")


async def test_whoever_loses_a_lock_stops_before_the_next_starts(postgres, monkeypatch):
    monkeypatch.setattr(locks, "_HANDOVER", 2)
    config, holders, story = Config(database_url=postgres.new_database()), set(), []

    async def serve(name, database):
        while name not in story:
            try:
                async with locks.exclusive(database, "x") as alone:
                    if alone:
                        holders.add(name)
                        story.append(f"{name} with {len(holders) - 1} others")
                        await asyncio.Future()
            except StorageError:
                story.extend(holders & {name})
                holders.discard(name)
            await asyncio.sleep(0.01)

    async with Directory.open(config) as one, Directory.open(config) as other:
        first = asyncio.create_task(serve("first", one.database))
        await eventually(lambda: story)
        second = asyncio.create_task(serve("second", other.database))
        postgres.stop()
        postgres.start()
        await eventually(lambda: len(story) == 3)
        second.cancel()
        await asyncio.wait([first, second])
    assert story == ["first with 0 others", "first", "second with 0 others"]


async def test_an_old_sqlite_is_named(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(ConfigError, match=r"SQLite 3\.31\.1"):
        async with Directory.open(Config()):
            pass
