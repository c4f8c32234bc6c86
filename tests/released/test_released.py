"""What a release stored opens whole."""

import json
import re
from pathlib import Path
from zipfile import ZipFile

import pytest

from burble import Context, Message, Plugin
from burble.config import Config
from burble.storage.backup import restore_backup
from burble.storage.database import Database
from burble_adapters.matrix.encryption import Encryption
from burble_adapters.matrix.login import Login
from support.talk import many_rows, stored, texts

STORED = Path(__file__).with_name("0.1.0")
KINDS = ["data folder", "backup", "backup on PostgreSQL"]
LOUNGE = [
    *(row["text"] for row in many_rows(40)),
    "otters hold hands",
    "naïve 猫 🦦",
    "walruses nap",
]
notes = Plugin()


@notes.command()
async def note(ctx: Context) -> str:
    """Show the note that is stored."""
    return await ctx.store(ctx.user).get("note")


@pytest.fixture(params=KINDS)
async def old(request, conversation, tmp_path):
    return await bot_on(STORED, request, conversation, tmp_path)


@pytest.fixture(params=KINDS)
async def second(request, conversation, tmp_path):
    stored, defaults = STORED.with_name("0002"), {"cooldown": "5m", "chance": "1%"}
    return await bot_on(stored, request, conversation, tmp_path, defaults=defaults)


async def bot_on(stored, request, conversation, tmp_path, **settings):
    folder, url = tmp_path / "burble", None
    if "PostgreSQL" in request.param:
        url = request.getfixturevalue("postgres").new_database()
    config = Config(data_dir=folder, database_url=url)
    if request.param == "data folder":
        with ZipFile(stored / "data-folder.zip") as archive:
            archive.extractall(folder)
    else:
        database = Database(config)
        await restore_backup(database, folder, stored / "backup.zip")
        await database.close()
    return await conversation({"notes": notes}, database_url=config.database_url, **settings)


async def test_rooms_and_their_messages(old):
    assert await texts(old.bot.directory, "test:lounge") == LOUNGE
    first = (await stored(old.bot.directory, "test:lounge"))[0]
    assert (first.id, first.author, first.time) == ("m0-0", "u0", 1_700_000_000)
    assert len(await texts(old.bot.directory, "test:leaky")) == 5
    assert "order: 3" in await old.say("/settings")
    assert await old.say("/block list") == "Blocked:\n• parsnip"
    assert "1: talk.jsonl, 2027-01-04, 40 messages" in await old.say("/train list")
    assert "otters hold hands" in await old.say("/why")
    assert await old.say("/speak roses") == "roses need water"
    assert await old.say("/note", "bob") == "buy milk"


async def test_choices_and_erasures(old):
    await old.say("opted out", "dave")
    await old.say("ignored", "frank")
    await old.submit(Message(old.place(), "early", "test:erin", "forgotten", 1_700_000_000))
    await old.submit(Message(old.place(), "gone", "test:bob", "regretted words"))
    await old.say("switched off", room="quiet")
    await old.say("new words", "bob")
    assert await texts(old.bot.directory, "test:lounge") == [*LOUNGE, "new words"]
    assert await texts(old.bot.directory, "test:quiet") == []
    assert "Imitation" in await old.say("/mimic test:bob")


async def test_the_matrix_keys(old):
    known = json.loads((STORED / "matrix.json").read_text())
    login = Login(known["user"], known["device"], old.bot.config.data_dir / "adapters/matrix")
    async with Encryption.open(None, login) as encryption:
        [event] = await encryption.decrypt(known["event"]["room_id"], [known["event"]])
        assert encryption._machine.fingerprint == known["fingerprint"]
    assert event["content"]["body"] == "sealed words"
    assert json.loads(login.identity_file.read_text()).keys() >= {"master", "self_signing"}


async def test_the_save(chat):
    await chat.say("/load", file=("save.jsonl.gz", (STORED / "save.jsonl.gz").read_bytes()))
    assert await texts(chat.bot.directory, "test:lounge") == LOUNGE
    assert "order: 3" in await chat.say("/settings")
    assert "otters hold hands" in await chat.say("/why")


async def test_what_the_old_filters_let_in_is_not_said(old):
    said = set()
    for number in range(10):
        for topic in ("hunter2", "612 ring", "free-nitro.app nice"):
            said.add(await old.say(f"/speak {topic}", f"asker{number}", "leaky"))
            said.add(await old.say("/why", room="leaky"))
    said.add(await old.say("/train list", room="leaky"))
    assert "Nice try." in said
    assert not re.search("hunter2|612|34 56|nitro|900123", " ".join(said))


async def test_a_forged_message_breaks_no_export_and_is_not_imitated(old):
    assert "with 3 messages" in await old.say("/privacy export", "carol")
    assert "too little" in await old.say("/mimic", "carol", "leaky")


async def test_rooms_keep_what_was_set_and_inherit_the_rest(second):
    rooms = {room.name: room for room in await second.bot.directory.rooms()}
    assert {name: room.own.settings for name, room in rooms.items()} == {
        "test:lounge": {"listen": "on", "chance": "5%"},
        "test:letters": {"unit": "character", "order": "2", "consent": "opt-in"},
        "test:plain": {"unit": "character"},
        "muted": {"listen": "off"},
        "local": {"style": "babble"},
    }
    lounge = rooms["test:lounge"]
    assert (lounge.settings.chance, lounge.settings.cooldown, lounge.size) == (5, 300, 41)
    assert (lounge.disabled_plugins, lounge.blocked.phrases) == (("stats",), ("parsnip", "macro*"))
    assert (rooms["test:plain"].settings.order, rooms["local"].settings.listen) == (6, True)
    second.servers["lounge"] = "town"
    await second.say("/set order 3 scope=server")
    assert "order: 3 (set for the server)" in await second.say("/settings")
    assert await second.say("/ignore list") == "Ignored: frank"
