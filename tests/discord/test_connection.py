"""Start-up, paging, rate limits and resuming, over real sockets."""

import asyncio
import logging

import pytest
from click.testing import CliRunner

import discord
from burble import ConfigError, Place
from burble.brain.directory import Directory
from burble.cli import burble as command_line
from burble.config import Config
from burble.runtime.running import until_stopped
from burble.runtime.runtime import Runtime
from burble.testing.harness import eventually
from support.discord_fake import CHANNEL, GUILD, TOKEN, adapter
from support.talk import texts

ROOM = f"discord:{CHANNEL}"


def said(fake, text):
    return eventually(lambda: next((post for post in fake.posted if text in post["content"]), None))


async def test_start_up_asks_for_little_and_syncs_commands_once(fake, connected, caplog):
    caplog.set_level(logging.INFO, "burble_adapters")
    for _ in range(2):
        async with connected():
            pass
    assert {op["d"]["intents"] for op in fake.gateway_ops if op["op"] == 2} == {33281 + 4096}
    assert "permissions=274878008320" in caplog.text
    assert [method for method, _ in fake.requests].count("PUT") == 1


@pytest.mark.parametrize(
    ("token", "fix"), [("wrong", "reset it"), (TOKEN, "Message Content Intent")]
)
async def test_a_refusal_gives_the_fix_and_is_not_retried(fake, token, fix):
    fake.has_intent = False
    async with Directory.open(Config()) as directory:
        with pytest.raises(ConfigError, match=fix):
            await until_stopped(Runtime(directory, [adapter(token=token)]), asyncio.Event())
    assert fake.requests.count(("GET", "users/@me")) == 1 and fake.gateway_ops == []


async def test_it_retries_a_reply_and_resumes_a_dropped_connection(fake, connected):
    async with connected():
        fake.faults["/messages"] = [429, 503]
        await fake.mention("hello")
        assert (await said(fake, "/listen on"))["allowed_mentions"] == {"parse": []}
        dropped = fake.socket
        await dropped.send_json({"op": 7, "d": None})
        await eventually(lambda: fake.socket is not dropped)
        await fake.mention("again")
        await eventually(lambda: len(fake.posted) == 2)
    assert [op["op"] for op in fake.gateway_ops if op["op"] != 1] == [2, 6]


async def test_history_pages_through_faults_and_outlives_the_token(fake, connected):
    fake.history = [fake.message(f"line {n}") for n in range(350)]
    async with connected() as bot:
        fake.faults[f"{CHANNEL}/messages"] = [429, 503]
        await fake.slash("train", "history")
        await said(fake, "Learned 350 messages")
        fake.history.append(fake.message("one more"))
        fake.requests.clear()
        fake.faults["@original"] = [401]
        await fake.slash("train", "history")
        assert (await said(fake, "Learned 1 message"))["path"].startswith("channels/")
        assert len(set(await texts(bot.directory, ROOM))) == 351


async def test_deletions_in_bulk_outages_and_removal(fake, connected):
    async def left():
        return (await bot.directory.existing(ROOM)).left_at

    async with connected() as bot:
        await (await bot.directory.brain(ROOM)).set({"listen": "on"})
        await fake.dispatch("MESSAGE_CREATE", fake.message("!so that the channel is known"))
        await eventually(lambda: bot.counts["messages"])
        messages = [fake.message(text) for text in ("one", "two", "three")]
        for message in messages:
            await fake.dispatch("MESSAGE_CREATE", message)
        await fake.dispatch("MESSAGE_UPDATE", messages[2] | {"embeds": [{"title": "a preview"}]})
        ids = [message["id"] for message in messages[:2]]
        await fake.dispatch(
            "MESSAGE_DELETE_BULK", {"ids": ids, "channel_id": CHANNEL, "guild_id": GUILD}
        )
        await fake.dispatch("GUILD_DELETE", {"id": GUILD, "unavailable": True})
        await asyncio.sleep(0.2)
        await bot.dispatcher.drain()
        assert (await texts(bot.directory, ROOM), await left()) == (["three"], None)
        await fake.slash("train", "list")  # while discord.py knows nothing of the server
        await said(fake, "Nothing has been imported")
        assert (await bot.directory.existing(ROOM)).place.public
        await fake.dispatch("GUILD_DELETE", {"id": GUILD})
        await eventually(left)
        await fake.dispatch(
            "GUILD_CREATE", {k: v for k, v in fake.guild().items() if k != "unavailable"}
        )

        async def back():
            return not await left()

        await eventually(back)


@pytest.mark.parametrize(
    ("state", "account", "shards", "removed"),
    [
        ("removed", "11", {}, True),
        ("unavailable", "11", {}, False),
        ("removed", "99", {}, False),
        ("joined", "11", {"shard_count": 2, "shard_ids": "0"}, False),
    ],
)
async def test_only_real_removal_while_offline_counts(
    fake, connected, tmp_path, state, account, shards, removed
):
    async with Directory.open(Config(data_dir=tmp_path)) as directory:
        await directory.brain(Place(ROOM, "11", f"discord:{GUILD}", True))
    fake.guild_state, fake.account = state, account
    async with connected(**shards) as bot:
        assert bool((await bot.directory.existing(ROOM)).left_at) == removed


async def test_init_checks_the_token_and_doctor_names_each_fix(fake, tmp_path, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    run = CliRunner().invoke
    init = await asyncio.to_thread(run, command_line, "init", input=f"y\nwrong\ny\n{TOKEN}\nn\n")
    assert "refused the token" in init.output and "discord.com/oauth2/authorize" in init.output
    assert (tmp_path / "burble.toml").stat().st_mode & 0o777 == 0o600
    assert (await asyncio.to_thread(run, command_line, "doctor")).exit_code == 0
    fake.has_intent, fake.permissions = False, discord.Permissions(view_channel=True)
    doctor = await asyncio.to_thread(run, command_line, "doctor")
    assert doctor.exit_code == 1 and doctor.output.count("Fix:") == 2 and TOKEN not in doctor.output
