"""What happens while the bot is away, or a shard is."""

import asyncio
import logging

import pytest

import discord
from burble.testing.harness import eventually, serving
from support.discord_fake import CHANNEL, GUILD, adapter
from support.talk import texts

ROOM = f"discord:{CHANNEL}"


async def caught_up(bot):
    await asyncio.gather(*bot.background.tasks)
    return sorted(await texts(bot.directory, ROOM))


@pytest.fixture
async def talked(fake, connected):
    """A channel from before listening, and three messages that were learned live."""
    fake.history.append(fake.message("before listening"))
    async with connected() as bot:
        await caught_up(bot)
        await fake.slash("listen", state="on")
        await eventually(lambda: any("I am listening" in post["content"] for post in fake.posted))
        for text in ("kept", "to be deleted", "to be edited"):
            fake.history.append(fake.message(text))
            await fake.dispatch("MESSAGE_CREATE", fake.history[-1])
        await eventually(lambda: bot.counts["messages"] == 3)
    del fake.history[2]
    fake.history[2] |= {"content": "edited", "edited_timestamp": fake.history[2]["timestamp"]}
    fake.history += [fake.message(f"missed {number:03}") for number in range(120)]
    return fake


async def test_it_catches_up_by_itself(talked, connected):
    async with connected() as bot:
        assert await caught_up(bot) == ["edited", "kept", *(f"missed {n:03}" for n in range(120))]


@pytest.mark.parametrize("fault", ["refused", "withheld"])
async def test_a_page_that_was_not_read_is_no_deletion(talked, connected, fault, caplog):
    if fault == "refused":
        talked.faults[f"{CHANNEL}/messages"] = [403]
    else:
        talked.history, talked.permissions = [], discord.Permissions(view_channel=True)
    async with connected() as bot:
        assert await caught_up(bot) == ["kept", "to be deleted", "to be edited"]
    assert "Could not catch up" in caplog.text


async def test_training_reconciles_what_lies_before_the_window(talked, connected, monkeypatch):
    monkeypatch.setattr("burble_adapters.discord.history.MOST_CAUGHT_UP", 10)
    async with connected() as bot:
        assert "to be deleted" in await caught_up(bot)
        await talked.slash("train", "history")
        await eventually(lambda: "1 edit and 1 deletion" in talked.posted[-1]["content"])
        assert (await caught_up(bot))[:4] == ["before listening", "edited", "kept", "missed 000"]


async def test_a_shard_that_identifies_again_is_online_and_sees_a_kick(fake, connected):
    async def left():
        return (await bot.directory.existing(ROOM)).left_at

    async with connected(shard_count=2) as bot:
        await fake.mention("hello")
        await eventually(lambda: fake.posted)
        fake.guild_state = "removed"
        await fake.sockets[(int(GUILD) >> 22) % 2].send_json({"op": 9, "d": False})
        await eventually(lambda: not bot.online)
        await eventually(lambda: bot.online)
        assert await eventually(left)


async def test_no_session_is_spent_when_few_are_left(fake, tmp_path, caplog):
    caplog.set_level(logging.ERROR)
    fake.sessions_left = 20
    async with serving(tmp_path, [adapter()]):
        await eventually(lambda: "connected too often" in caplog.text)
    assert fake.gateway_ops == []


async def test_commands_are_for_servers_that_have_the_bot(fake, connected):
    fake.guild_state = "removed"
    async with connected() as bot:
        await fake.slash("listen", state="on")
        await eventually(lambda: fake.posted)
        assert "not a member" in fake.posted[0]["content"] and await bot.directory.rooms() == []
    assert {tuple(command["integration_types"]) for command in fake.commands} == {(0,)}
