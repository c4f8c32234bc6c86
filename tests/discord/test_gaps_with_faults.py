"""Catching up and reading history while Discord fails, or rules change."""

import asyncio
import json

import pytest

import discord
from burble import Audience, Place
from burble.testing.harness import eventually
from support.discord_fake import BOT, CHANNEL, GUILD, MEMBER, FakeDiscord, reply, user
from support.talk import as_file, texts

ROOM = f"discord:{CHANNEL}"


async def settled(bot):
    await asyncio.gather(*bot.background.tasks)
    await bot.dispatcher.drain()
    return sorted(await texts(bot.directory, ROOM))


async def run(fake, expected, *command, **options):
    before = len(fake.posted)
    await fake.slash(*command, **options)
    await eventually(lambda: any(expected in post["content"] for post in fake.posted[before:]))


async def say(fake, bot, text, **more):
    heard = bot.counts["messages"]
    fake.history.append(fake.message(text, **more))
    await fake.dispatch("MESSAGE_CREATE", fake.history[-1])
    await eventually(lambda: bot.counts["messages"] > heard)
    await bot.dispatcher.drain()
    return fake.history[-1]


def on_history(fake, answer):
    async def intercept(request):
        if request.method == "GET" and request.path.endswith("/messages"):
            return await answer(request)

    fake.intercept = intercept


@pytest.fixture
async def listening(fake, connected):
    async with connected() as bot:
        await settled(bot)
        await run(fake, "I am listening", "listen", state="on")
        await say(fake, bot, "kept")


async def test_a_page_withheld_before_the_cache_knows_erases_nothing(fake, connected):
    async def withhold(request):
        if "before" in request.query:
            fake.permissions = discord.Permissions(view_channel=True, send_messages=True)
            return reply([])

    fake.history += [fake.message(f"line {n}") for n in range(250)]
    async with connected() as bot:
        await run(fake, "Learned 250", "train", "history")
        on_history(fake, withhold)
        await run(fake, "may not read", "train", "history")
        assert len(await settled(bot)) == 250


@pytest.mark.parametrize("heard", ["live", "in the history"])
async def test_a_new_name_is_no_edit(fake, connected, listening, heard):
    message = fake.message("I saw <@13> today", mentions=[user("13")])
    message["edited_timestamp"] = message["timestamp"]
    async with connected() as bot:
        if heard == "live":
            message = await say(fake, bot, "I saw <@13> todya", mentions=[user("13")])
            message |= {"content": "I saw <@13> today", "edited_timestamp": message["timestamp"]}
            await fake.dispatch("MESSAGE_UPDATE", message)
        else:
            fake.history.append(message)
            await run(fake, "Learned", "train", "history")
        await run(fake, "stopped", "listen", state="off")
    message["mentions"] = [user("13") | {"username": "renamed"}]
    async with connected() as bot:
        assert await settled(bot) == ["I saw user13 today", "kept"]


async def test_a_files_message_is_not_missed_in_the_channel(fake, connected, listening):
    inside = fake.message("in a thread", channel_id=(thread_id := fake.new_id()))
    metadata = {"archived": True, "auto_archive_duration": 60, "locked": False}
    thread = {"id": thread_id, "type": 11, "parent_id": CHANNEL, "owner_id": MEMBER, "name": "t"}
    thread |= {"message_count": 1, "member_count": 1}
    thread["thread_metadata"] = metadata | {"archive_timestamp": inside["timestamp"]}

    async def intercept(request):
        if request.path.endswith("archived/public"):
            return reply({"threads": [thread], "members": [], "has_more": False})
        return reply([inside]) if request.path.endswith(f"{thread_id}/messages") else None

    fake.intercept = intercept
    row = {"id": inside["id"], "author": f"discord:{MEMBER}", "time": inside["timestamp"]}
    async with connected() as bot:
        brain = await bot.directory.brain(ROOM)
        await brain.train.files(
            [as_file(json.dumps([row | {"text": "in a thread"}]).encode(), "t.json")]
        )
        await run(fake, "already known", "train", "history")
    async with connected() as bot:
        assert await settled(bot) == ["in a thread", "kept"]


async def test_a_slow_catching_up_leaves_out_a_pause_in_listening(fake, connected, listening):
    go_on = asyncio.Event()

    async def wait(request):
        await go_on.wait()

    on_history(fake, wait)
    async with connected() as bot:
        await run(fake, "stopped", "listen", state="off")
        await say(fake, bot, "off the record")
        await asyncio.sleep(1)  # times are in seconds
        await run(fake, "I am listening", "listen", state="on")
        go_on.set()
        assert await settled(bot) == ["kept"]


@pytest.mark.parametrize("fault", ["error", "dropped"])
async def test_a_room_that_failed_is_caught_up_next_time(fake, connected, listening, fault):
    async def fail(request):
        if fault == "dropped":
            request.transport.close()
        return reply({"code": 0, "message": "no"}, 503)

    fake.history.append(fake.message("missed"))
    on_history(fake, fail)
    async with connected() as bot:
        assert await settled(bot) == ["kept"]
    del fake.intercept
    async with connected() as bot:
        assert await settled(bot) == ["kept", "missed"]


async def test_an_old_cursor_does_not_hide_newer_messages(fake, connected):
    async def refuse(request):
        return reply({"code": 50001, "message": "no"}, 403) if "before" in request.query else None

    fake.history += [fake.message(f"old {n}") for n in range(150)]
    on_history(fake, refuse)
    async with connected() as bot:
        await run(fake, "may not read", "train", "history")
        del fake.intercept
        fake.history.append(fake.message("new"))
        await run(fake, "Learned 52", "train", "history")
        assert "new" in await settled(bot)


async def test_what_was_hidden_from_the_bot_stays_out(fake, connected, listening):
    async with connected() as bot:
        await settled(bot)
        fake.history.append(fake.message("said while the bot was shut out"))
        await asyncio.sleep(0.01)
        await fake.dispatch("CHANNEL_UPDATE", fake._channel | {"guild_id": GUILD})
        await run(fake, "listen", "settings")
    async with connected() as bot:
        assert await settled(bot) == ["kept"]


async def test_a_channel_that_shuts_someone_out_is_not_public(fake, connected, monkeypatch):
    overwrites = [{"id": "77", "type": 1, "allow": "0", "deny": "1024"}]
    monkeypatch.setattr(
        FakeDiscord, "_channel", fake._channel | {"permission_overwrites": overwrites}
    )
    async with connected() as bot:
        await say(fake, bot, f"<@{BOT}> hello")
        place = (await bot.directory.existing(ROOM)).place
    everyone = Audience((GUILD,), (GUILD,))
    assert not place.may_give_to(Place("discord:2", BOT, place.server, True, audience=everyone))
