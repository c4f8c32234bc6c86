"""A whole server, under simcord."""

import pytest

import discord
from burble.sdk.commands import SCOPE
from support.simulated import answer, bot_said, simulated_server
from support.talk import sentences, texts


@pytest.fixture
async def server(tmp_path):
    async with simulated_server(tmp_path, replies_per_minute=1000) as server:
        rights = discord.Permissions(manage_guild=True, manage_messages=True)
        admins = server.guild.create_role("admins", permissions=rights)
        server.admin = server.guild.add_member(server.env.create_user("admin"), roles=[admins])
        yield server


async def agree(person, result):
    question = next(m for m in [result.response, *result.followups] if m and m.components)
    return answer(await person.click(question, label="Confirm"))


async def test_25_channels_are_trained_pooled_and_moderated_in_five_commands(server):
    guild, admin, here = server.guild, server.admin, server.channel
    channels = [here, *(guild.create_text_channel(f"topic-{n}") for n in range(22))]
    hidden = {guild.default_role: discord.PermissionOverwrite(view_channel=False)}
    closed = [guild.create_text_channel("staff", overwrites=hidden)]
    closed.append(guild.create_text_channel("adults"))
    await server.env.settle()
    server.adapter.client.get_channel(closed[1].id).nsfw = True  # which simcord cannot set
    for number, channel in enumerate([*channels[1:], closed[1]]):
        await server.member.send(channel, sentences(1, number)[0])
        await server.mod.send(channel, f"buy my coins {number}")

    assert "from 23 rooms" in answer(await admin.slash(here, "train history", scope="server"))
    assert not (await server.bot.directory.existing(server.room)).own.settings
    assert "23 rooms now" in answer(await admin.slash(here, "link", code="server"))
    listening = answer(await admin.slash(here, "listen", state="on", scope="server"))
    assert "in 23 rooms" in listening and "leave out 1 private" in listening
    await admin.slash(here, "block add", phrase="chess", scope="server")
    question = await admin.slash(here, "forget user", user=server.mod, scope="server")
    assert await agree(admin, question) == "Erased 22 messages."

    said = {answer(await server.member.slash(here, "speak", topic="chess coins")) for _ in range(8)}
    assert len(said) > 1 and not any("chess" in line or "coins" in line for line in said)
    assert [len(bot_said(channel)) for channel in channels[1:]] == [2] * 22  # learning, pooling
    later = guild.create_text_channel("later")
    await server.env.settle()
    for channel in (later, closed[1]):
        await server.member.send(channel, "brand new words")
    await server.bot.dispatcher.drain()
    assert await texts(server.bot.directory, f"discord:{later.id}") == ["brand new words"]
    assert await texts(server.bot.directory, f"discord:{closed[1].id}") == []


async def test_a_channels_moderator_cannot_decide_for_the_server(server):
    examples = {"user": server.member, "file": ("a.txt", b"word"), "state": "on"}
    for command in [c for c in server.bot.commands.values() if SCOPE in c.parameters]:
        options = {p.name: examples.get(p.name, "x") for p in command.parameters if p.required}
        result = await server.mod.slash(server.channel, command.name, scope="server", **options)
        assert "manages this server" in answer(result) and result.ephemeral
    assert "only for someone who manages" in answer(await server.mod.slash(server.channel, "leave"))


async def test_it_leaves_the_whole_server(server):
    question = await server.admin.slash(server.channel, "leave")
    assert "Leave this whole server?" in answer(question)
    await agree(server.admin, question)
    await server.bot.dispatcher.drain()
    assert (await server.bot.directory.existing(server.room)).left_at
    assert not server.adapter.client.guilds


async def test_it_greets_once(server):
    for _ in range(2):
        await server.adapter.client.on_guild_join(server.adapter.client.guilds[0])
        await server.bot.dispatcher.drain()
    [greeting] = bot_said(server.channel)
    assert "/listen on" in greeting.content


async def test_it_serves_only_the_listed_servers(server):
    await server.mod.slash(server.channel, "listen", state="on")
    await server.member.send(server.channel, "learned before")
    server.adapter.settings.servers = [1]
    await server.member.send(server.channel, "said afterwards")
    assert "not chosen" in answer(await server.member.slash(server.channel, "speak"))
    assert "Erased 1 message" in answer(await server.member.slash(server.channel, "forget me"))
    joined = server.env.create_guild("uninvited")
    await server.env.settle()
    client = server.adapter.client
    await client.on_guild_join(client.get_guild(joined.id))  # simcord reports no joins
    await server.env.settle()
    assert [guild.id for guild in client.guilds] == [server.guild.id]
