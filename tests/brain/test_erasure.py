"""Erased text is gone from every byte, and does not come back."""

import asyncio
from random import Random

import pytest

from burble import Context, Deletion, Edit, Message, Plugin, Presence
from burble.brain.model_cache import WORTH_STORING
from burble.storage import schema, snapshots
from support.talk import as_file, files_holding, json_lines, many_rows, stored, texts

CANARY = "zqcanaryzq"
DAY = 86400


async def chain_holds(directory, word):
    """Stored chains are compressed, so searching the files would not show it."""
    database = directory.database
    async with database.read() as connection:
        rows = (await connection.execute(schema.chains.select())).all()
    loaded = [await snapshots.load(database, row.id, row.manifest) for row in rows if row.manifest]
    return any(word.encode() in arrays["words.spellings"].tobytes() for arrays in loaded)


def rows_with_canaries():
    rows = many_rows(WORTH_STORING + 500)
    for row in rows[::97]:
        row |= {
            "author": "test:carol",
            "text": f"{row['text']} {CANARY} " + "and so on " * (len(row["text"]) % 7) * 90,
        }
    return rows


@pytest.mark.parametrize(
    "command",
    [
        f"/forget phrase {CANARY}",
        "/forget user test:carol",
        "/forget room",
        "/forget import 1",
        "/forget me",
    ],
)
async def test_no_byte_remains(conversation, command):
    chat = await conversation()
    chat.moderators.add("carol")
    directory, folder = chat.bot.directory, chat.bot.config.data_dir
    await chat.say("/train file", file=("talk.jsonl", json_lines(rows_with_canaries())))
    await chat.say("/listen on")
    await chat.say(f"a {CANARY} flew by", "carol")
    assert CANARY in await chat.say(f"/speak {CANARY}")
    assert files_holding(folder, CANARY)
    assert await chain_holds(directory, CANARY)
    await chat.say(command, "carol")
    await chat.say("/confirm", "carol")
    if "import" in command:  # which leaves what was said live
        await chat.say("/forget me", "carol")
    assert not files_holding(folder, CANARY)
    assert not await chain_holds(directory, CANARY)
    assert CANARY not in await chat.say(f"/speak {CANARY}")


@pytest.mark.parametrize("delay", [0, 0.02, 0.06, 0.15])
async def test_also_during_an_import_and_a_rebuild(directory, config, delay):
    brain = await directory.brain("room")
    await brain.train.files([as_file(rows_with_canaries())])
    await brain.set({"order": 3})
    busy = asyncio.gather(
        directory.speech.prepare(brain.room), brain.train.files([as_file(many_rows(6000, seed=1))])
    )
    await asyncio.sleep(delay)
    await (await brain.forget.phrase(CANARY)).run()
    assert not await asyncio.to_thread(files_holding, config.data_dir, CANARY)
    await busy
    assert not await chain_holds(directory, CANARY)
    assert not any(
        CANARY in said.text for said in await directory.speech.sentences(brain.room, 5, CANARY)
    )


async def test_a_deletion_silences_at_once_and_is_scrubbed_later(conversation):
    chat = await conversation()
    await chat.say("/listen on")
    await chat.say(f"a {CANARY} flew by")
    assert CANARY in await chat.say("/speak")
    await chat.submit(Deletion(chat.place(), [chat.last_id]))
    assert CANARY not in await chat.say("/speak")
    await chat.bot.directory.scrub()
    assert not files_holding(chat.bot.config.data_dir, CANARY)


@pytest.mark.parametrize(
    ("command", "returns"),
    [("user ann", False), ("phrase secret", False), ("import 1", True), ("room", True)],
)
@pytest.mark.parametrize("way_back", ["train file", "load"])
async def test_what_comes_back(chat, command, returns, way_back):
    file = "talk.jsonl", json_lines([{"author": "ann", "text": "a secret plan"}])
    await chat.say("/train file", file=file)
    await chat.say("/save")
    save = "save", chat.replies[0].file.stream.getvalue()
    assert (await chat.say(f"/forget {command}")).startswith("Erase 1 message ")
    assert await texts(chat.bot.directory, "test:lounge")
    assert await chat.say("/confirm") == "Erased 1 message."
    await chat.say(f"/{way_back}", file=save if way_back == "load" else file)
    assert bool(await texts(chat.bot.directory, "test:lounge")) == returns


async def test_forget_me_covers_every_room_and_nobody_else(chat):
    await chat.say("/listen on", room="garden")
    for room in ("lounge", "garden"):
        await chat.say("mine", "bob", room)
        await chat.say("hers", "carol", room)
    receipt = await chat.say("/forget me", "bob")
    assert "2 messages" in receipt and "/privacy opt-out" in receipt and chat.replies[0].private
    assert [await texts(chat.bot.directory, f"test:{room}") for room in ("lounge", "garden")] == [
        ["hers"]
    ] * 2


async def test_only_its_author_edits_a_message(chat):
    await chat.say("first words", "bob")
    await chat.submit(Edit(chat.place(), chat.last_id, "test:carol", "forged"))
    assert await texts(chat.bot.directory, "test:lounge") == ["first words"]
    await chat.submit(Edit(chat.place(), chat.last_id, "test:bob", "better words"))
    assert await texts(chat.bot.directory, "test:lounge") == ["better words"]
    await chat.submit(Edit(chat.place(), chat.last_id, "test:bob", "https://example.org"))
    assert await texts(chat.bot.directory, "test:lounge") == []


async def test_a_deletion_that_overtakes_its_message_still_holds(chat):
    await chat.submit(Deletion(chat.place(), ["late"]))
    await chat.submit(Message(chat.place(), "late", "test:bob", "too late"))
    assert await stored(chat.bot.directory, "test:lounge") == []


async def test_retention_asks_and_then_expires(chat):
    now = int(chat.clock())
    for age in (100, 10, 1):
        await chat.submit(
            Message(chat.place(), f"m{age}", "test:bob", f"{age} days", now - age * DAY)
        )
    assert "erases 1 message" in await chat.say("/set retention 30d")
    await chat.say("/confirm")
    assert await texts(chat.bot.directory, "test:lounge") == ["10 days", "1 days"]
    chat.clock = lambda: now + 25 * DAY
    await chat.bot.directory.expire()
    assert await texts(chat.bot.directory, "test:lounge") == ["1 days"]


@pytest.mark.parametrize(
    ("days", "invited_back", "kept"), [(29, False, True), (31, False, False), (31, True, True)]
)
async def test_a_room_is_erased_thirty_days_after_leaving(chat, days, invited_back, kept):
    await chat.say("hello there")
    await chat.submit(Presence(chat.place(), present=False))
    if invited_back:
        await chat.submit(Presence(chat.place()))
    later = chat.clock() + days * DAY
    chat.clock = lambda: later
    await chat.bot.directory.expire()
    assert bool(await chat.bot.directory.existing("test:lounge")) == kept


async def test_erasure_reaches_plugins(conversation):
    plugin, told = Plugin(), []

    @plugin.command()
    async def note(ctx: Context, text: str = "") -> str:
        """Keep a note."""
        if text:
            await ctx.store(ctx.user).set("note", text)
        return await ctx.store(ctx.user).get("note", "none")

    @plugin.on_erasure
    async def hear(host, erased):
        told.append(erased.user)

    @plugin.on_data_request
    async def add(host, user):
        return f"more on {user}"

    chat = await conversation({"notes": plugin})
    await chat.say(f"/note {CANARY}", "bob")
    await chat.say("/note hers", "carol")
    await chat.say("/privacy export", "bob")
    export = chat.replies[0].file.stream.getvalue().decode()
    assert CANARY in export and "more on test:bob" in export and "hers" not in export
    await chat.say("/forget me", "bob")
    assert [await chat.say("/note", "bob"), await chat.say("/note", "carol")] == ["none", "hers"]
    assert told == ["test:bob"]
    assert not files_holding(chat.bot.config.data_dir, CANARY)


async def test_an_edit_is_not_learned_while_not_listening(chat):
    await chat.say("old words", "bob")
    await chat.say("/listen off")
    await chat.submit(Edit(chat.place(), chat.last_id, "test:bob", "new words"))
    assert await texts(chat.bot.directory, "test:lounge") == []


@pytest.mark.parametrize(
    "id_", ["a\0b", "a\ud800b", "a" * 60_000], ids=["zero", "surrogate", "long"]
)
async def test_an_id_that_cannot_be_stored_holds_nothing_up(chat, id_):
    for event in (Edit(chat.place(), id_, "test:bob", "x"), Deletion(chat.place(), [id_])):
        assert await chat.bot.submit(event)


async def test_forget_me_bars_untimed_messages_in_every_room(chat):
    rows = [{"author": "test:bob", "text": "without a time"}]
    await chat.say("/forget me", "bob")
    report = await (await chat.brain("garden")).train.files([as_file(rows)])
    assert report.learned == 0


@pytest.mark.parametrize("listening", [True, False])
async def test_an_edit_that_comes_before_its_message_still_holds(chat, listening):
    await chat.say(f"/listen {'on' if listening else 'off'}")
    for id_, editor in [("a", "bob"), ("b", "bob"), ("c", "carol")]:
        await chat.submit(Edit(chat.place(), id_, f"test:{editor}", "first edit"))
        await chat.submit(Edit(chat.place(), id_, f"test:{editor}", "new words"))
    said = {"a": "old words", "b": "new words", "c": "not hers to edit"}
    rows = [{"id": id_, "author": "test:bob", "text": text} for id_, text in said.items()]
    assert "1 edited since" in await chat.say("/train file", file=("a.jsonl", json_lines(rows)))
    assert await texts(chat.bot.directory, "test:lounge") == ["new words", "not hers to edit"]


@pytest.mark.parametrize("opts_in", [False, True])
async def test_a_wrong_clock_bars_nothing_that_is_said_later(chat, opts_in):
    now = int(chat.clock())
    chat.clock = lambda: now + 365 * DAY
    await chat.say("/forget me", "bob")
    chat.clock = lambda: now
    if opts_in:
        await chat.say("/privacy opt-in", "bob")
    else:
        await chat.say("said live", "bob")
    rows = [{"author": "test:bob", "text": f"at {n}", "time": now + n} for n in (-5, 5)]
    await (await chat.brain()).train.files([as_file(rows)])
    assert await texts(chat.bot.directory, "test:lounge") == ["said live", "at 5"][opts_in:]


async def test_a_phrase_reaches_plugins_values_but_not_their_keys_and_says_so(conversation):
    chat = await conversation()
    store = (await chat.bot.registry.plugins["stats"].host.room("test:lounge")).store()
    await store.set("points", {"points": 3})
    await store.set("notes", [{"text": f"two\tPoints for {CANARY}"}])
    assert "0 messages and 1 value that" in await chat.say("/forget phrase points")
    assert await chat.say("/confirm") == "Erased 0 messages and 1 value that plugins keep."
    assert await store.items() == {"points": {"points": 3}}
    assert not files_holding(chat.bot.config.data_dir, CANARY)


async def test_no_copy_of_a_plugins_value_lingers_where_rows_have_moved(conversation):
    chat, rng = await conversation(), Random(1)
    room = await chat.bot.registry.plugins["stats"].host.room("test:lounge")
    for _ in range(400):
        user = rng.choice(["test:bob", "test:carol"])
        word = CANARY if user == "test:bob" else "kept"
        await room.store(user).set(str(rng.randrange(60)), f"{word} " * rng.randrange(1, 90))
    await chat.say("/forget me", "bob")
    assert not files_holding(chat.bot.config.data_dir, CANARY)
    assert len(await room.store("test:carol").items()) > 50


async def test_a_model_is_dropped_once_after_an_erasure(chat):
    models = chat.bot.directory.models
    for text in ("kept words", "lost words"):
        await chat.say(text)
    await chat.say("/speak")
    await chat.submit(Deletion(chat.place(), [chat.last_id]))
    sizes = []
    for _ in range(2):
        await models.refresh()
        sizes.append(models.nbytes)
        await chat.say("/speak")
    assert sizes[0] == 0 < sizes[1]
