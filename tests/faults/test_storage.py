"""A database that is full, away, shared, or newer than this program."""

import asyncio
import resource
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from pydantic import SecretStr
from sqlalchemy import event

from burble import Deletion, Message
from burble.storage import schema
from support.shell import ask
from support.talk import json_lines, many_rows, texts


async def test_the_migrations_make_the_schema(directory):
    async with directory.database.read() as connection:
        differences = await connection.run_sync(
            lambda c: compare_metadata(MigrationContext.configure(c), schema.metadata)
        )
    assert differences == []


def test_a_newer_database_is_refused_untouched(burble, tmp_path):
    burble("rooms")
    with closing(sqlite3.connect(path := tmp_path / "data/burble.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    before = path.read_bytes()
    assert "newer version" in burble.fails("train", input="words")
    assert path.read_bytes() == before


def test_a_full_disk_stops_training_plainly_and_it_finishes_later(burble, tmp_path):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    (tmp_path / "talk.jsonl").write_bytes(json_lines(many_rows(20_000)))
    assert "The database at" in burble.fails("train", "talk.jsonl", preexec_fn=little_room)
    burble("train", "talk.jsonl")
    assert burble.json("stats")["messages"] == 20_000
    (tmp_path / "out.jsonl").write_text("old")
    assert "Cannot write" in burble.fails("save", "out.jsonl", preexec_fn=little_room)
    assert (tmp_path / "out.jsonl").read_text() == "old"


async def test_a_bot_on_a_full_disk_says_so_and_carries_on(conversation):
    chat, pages = await conversation(), [1]
    await chat.say("/listen on")

    @event.listens_for(chat.bot.directory.database._writer.sync_engine, "begin")
    def limit(connection):
        connection.exec_driver_sql(f"PRAGMA max_page_count = {pages[0]}")

    assert not await chat.bot.submit(Message(chat.place(), "a", "test:bob", "word " * 1500))
    assert "database is unavailable" in await chat.say(
        "/train file", file=("a.jsonl", json_lines(many_rows(500)))
    )
    pages[0] = 1 << 20
    await chat.say("room again")
    assert await texts(chat.bot.directory, "test:lounge") == ["room again"]


async def test_postgresql_restarts(conversation, postgres):
    chat = await conversation(database_url=SecretStr(postgres.new_database()))
    await chat.say("/listen on")
    await chat.say("kept")
    await chat.say("deleted during the outage")
    postgres.stop()
    try:
        assert "database is unavailable" in await chat.say("/stats")
        assert not await chat.bot.submit(Message(chat.place(), "a", "test:bob", "unacknowledged"))
        deletion = chat.bot.submit(Deletion(chat.place(), [chat.last_id]))
        await asyncio.sleep(0.1)
    finally:
        postgres.start()
    assert await deletion
    assert await chat.say("/speak") == "kept"


def test_what_one_process_does_holds_in_the_others_next_reply(burble, database_url):
    burble.use(database_url)
    consoles = [burble.start("chat") for _ in range(2)]  # both migrate at once
    assert [ask(console, "/listen off")[:14] for console in consoles] == ["I have stopped"] * 2
    training = burble.start("train")
    training.stdin.write(json_lines(many_rows(6000)).decode())
    training.stdin.close()
    while training.poll() is None:
        assert "Sorry" not in ask(consoles[0], "/set cooldown 5s")
    assert all("chess" in ask(console, "chess?") for console in consoles)
    ask(consoles[0], "/forget phrase chess")
    assert ask(consoles[0], "yes").startswith("Erased")
    assert "chess" not in ask(consoles[1], "/speak chess")
    burble("train", input="otters hold hands")
    assert ask(consoles[1], "/speak otters") == "otters hold hands"


@pytest.mark.parametrize(
    "command", ["/privacy opt-out", "/forget me", "/listen off", "/block add x"]
)
async def test_what_protects_people_waits_for_the_disk(conversation, command):
    chat, levels = await conversation(), []
    await chat.say("/listen on")

    @event.listens_for(chat.bot.directory.database._writer.sync_engine, "commit")
    def note(connection):
        levels.append(connection.exec_driver_sql("PRAGMA synchronous").scalar())

    await chat.say("learning does not wait")
    await chat.say(command)
    assert levels[0] == 1 and set(levels[1:]) == {2}
