"""Unmodified discord.py under simcord."""

import asyncio
from itertools import permutations

import pytest
import simcord

import discord
from burble import File, Role, User
from burble_adapters.discord.translating import place_of
from support.simulated import answer, bot_said, simulated_server
from support.talk import sentences, texts

LINES = "lines.txt", "\n".join(sentences(100)).encode()


@pytest.fixture
async def server(tmp_path):
    async with simulated_server(tmp_path) as server:
        server.learned = lambda channel=server.channel: texts(
            server.bot.directory, f"discord:{channel.id}"
        )
        yield server


@pytest.fixture
async def listening(server):
    await server.mod.slash(server.channel, "listen", state="on")
    return server


async def thread_of(server, channel, kind=discord.ChannelType.public_thread):
    """Made through the bot's own client, since simcord's people cannot make threads."""
    parent = server.adapter.client.get_channel(channel.id)
    if isinstance(parent, discord.ForumChannel):
        made = (await parent.create_thread(name="post", content="opening")).thread
    else:
        made = await parent.create_thread(name="thread", type=kind)
    await server.env.settle()
    return next(thread for thread in channel.threads if thread.id == made.id), made


def denied(server, name, who, **permissions):
    overwrite = discord.PermissionOverwrite(**dict.fromkeys(permissions, False))
    return server.guild.create_text_channel(name, overwrites={who: overwrite})


async def test_every_moderator_command_refuses_a_member(server):
    examples = {File: LINES, User: server.mod, int: 1, str: "x"}
    guarded = [
        command for command in server.bot.commands.values() if command.role is Role.MODERATOR
    ]
    for registered in await server.adapter.client.tree.fetch_commands():
        # As an administrator may: show it to everyone.
        server.guild.set_command_permissions(registered, {server.guild.default_role: True})
    for command in guarded:
        needed = [parameter for parameter in command.parameters if parameter.required]
        options = {p.name: p.choices[0] if p.choices else examples[p.kind] for p in needed}
        result = await server.member.slash(server.channel, command.name, **options)
        assert answer(result) == f"Only a moderator can use /{command.name}." and result.ephemeral
    assert len(guarded) > 20


async def test_it_ignores_bots_webhooks_notices_forwards_and_commands(listening):
    s = listening
    await s.guild.add_member(s.env.create_user("other", bot=True)).send(
        s.channel, f"{s.mention} beep"
    )
    await s.guild.create_webhook(s.channel).send("from a hook")
    s.guild.create_system_message(s.channel, simcord.enums.MessageType(7), author=s.member)
    original = await s.member.send(s.channel, f"I saw {s.mod.mention} today")
    await s.mod.forward(original, s.channel)
    await s.member.send(s.channel, "!play a song")
    assert await s.learned() == ["I saw moderator today"]


async def test_it_answers_mentions_replies_and_direct_chats_and_pings_nobody(listening):
    s = listening
    await s.mod.slash(s.channel, "train file", file=LINES)
    await s.member.send(s.channel, f"{s.mention} chess?")
    first = s.channel.last_message
    assert "chess" in first.content and first.author.bot
    await s.member.send(s.channel, "and the moon?", reply_to=first)
    assert "moon" in s.channel.last_message.content and s.channel.last_message.author.bot
    person = s.env.create_user("stranger")
    await person.send_dm("hello")
    assert "/listen on" in person.dm_channel.last_message.content
    assert "I am listening" in answer(await person.slash("listen", state="on"))
    sent = [request.json for request in s.env.http_requests if "content" in (request.json or ())]
    assert len(sent) > 4 and all(body["allowed_mentions"]["parse"] == [] for body in sent)


async def test_edits_replace_and_deletions_unlearn(listening):
    s = listening
    kept, dropped = [await s.member.send(s.channel, text) for text in ("frist", "oops")]
    await s.member.edit(kept, "first")
    await s.member.delete(dropped)
    assert await s.learned() == ["first"]


async def test_threads_feed_their_parent_unless_private_and_take_their_text_along(listening):
    s = listening
    public, made = await thread_of(s, s.channel)
    private, hidden = await thread_of(s, s.channel, discord.ChannelType.private_thread)
    await hidden.add_user(discord.Object(s.member.id))
    await s.member.send(public, f"{s.mention} open words")
    await s.member.send(private, f"{s.mention} secret words")
    assert public.last_message.author.bot and private.last_message.author.bot
    await s.mod.slash(s.channel, "train history")
    assert await s.learned() == ["open words"]
    await made.delete()
    await s.env.settle()
    assert await s.learned() == []


async def test_a_whole_server_trains_in_one_command(server):
    s, guild = server, server.guild
    forum, staff = (
        guild.create_forum_channel("forum"),
        denied(s, "staff", guild.default_role, view_channel=1),
    )
    post, made = await thread_of(s, forum)
    await s.member.send(post, "in an archived post")
    await made.edit(archived=True)
    for number in range(230):
        await s.member.send(s.channel, f"line {number}")
    result = await s.mod.slash(s.channel, "train history", scope="server")
    assert answer(result).startswith("Learned 231 messages from 2 rooms")
    assert await s.learned(forum) == ["in an archived post"]
    assert await s.bot.directory.existing(f"discord:{staff.id}") is None
    assert answer(await s.mod.slash(s.channel, "train history")).startswith("Learned 0")


@pytest.mark.parametrize(("who", "told"), [("me", "I need"), ("mod", "You need")])
async def test_unreadable_history_is_an_error(server, who, told):
    target = server.adapter.client.user if who == "me" else server.mod
    channel = denied(server, "closed", target, read_message_history=1)
    assert f"{told} View Channel and Read Message History" in answer(
        await server.mod.slash(channel, "train history")
    )
    assert not (await server.bot.directory.brain(f"discord:{channel.id}")).settings.listen


async def test_buttons_confirm_and_forget_reply_removes_the_reply(listening):
    s = listening
    await s.member.send(s.channel, "rude words")
    assert answer(await s.member.slash(s.channel, "speak")) == "rude words"
    asked = await s.mod.slash(s.channel, "forget reply")
    await s.mod.click(asked.response, label="Cancel")
    assert asked.ephemeral and await s.learned()
    await s.mod.click((await s.mod.slash(s.channel, "forget reply")).response, label="Confirm")
    assert await s.learned() == []
    assert "rude words" not in [message.content for message in bot_said(s.channel)]


async def test_autocomplete(server):
    names = await server.mod.autocomplete(server.channel, "set", "name", "sty")
    assert [choice["value"] for choice in names] == ["style"]


async def test_files_that_are_too_large(tmp_path, monkeypatch):
    async with simulated_server(tmp_path, upload_limit_mb=1) as s:
        assert "over 1 MB" in answer(
            await s.mod.slash(s.channel, "train file", file=("a.txt", bytes(2 << 20)))
        )
        monkeypatch.setattr(
            discord.Interaction, "filesize_limit", property(lambda _: 10, lambda *_: None)
        )
        assert f"burble save FILE --room '{s.room}'" in answer(await s.mod.slash(s.channel, "save"))


async def test_a_room_where_it_cannot_speak_costs_no_request(server, caplog):
    channel = denied(server, "muted", server.adapter.client.user, send_messages=1)
    for _ in range(2):
        await server.member.send(channel, f"{server.mention} hello")
    assert caplog.text.count("Cannot speak") == 1
    assert not [request for request in server.env.http_requests if str(channel.id) in request.path]


async def test_a_server_links_in_one_step_and_a_channel_that_closes_drops_out(listening):
    s = listening
    other = s.guild.create_text_channel("other")
    await s.env.settle()
    await s.member.send(s.channel, "general words")
    await s.mod.slash(s.channel, "link", code="server")
    assert answer(await s.member.slash(other, "speak")) == "general words"
    closed = {
        "id": str(s.guild.id),
        "type": 0,
        "allow": "0",
        "deny": str(discord.Permissions(view_channel=True).value),
    }
    channel = s.adapter.client.get_channel(s.channel.id)
    raw = {
        "id": str(channel.id),
        "guild_id": str(s.guild.id),
        "type": 0,
        "name": "general",
        "position": 0,
    }
    s.adapter.client._connection.parse_channel_update(raw | {"permission_overwrites": [closed]})
    await s.env.settle()
    await s.bot.dispatcher.drain()
    assert "general words" not in answer(await s.member.slash(other, "speak"))


def gated(server, name, *roles, **more):
    overwrites = {role: discord.PermissionOverwrite(view_channel=True) for role in roles}
    overwrites[server.guild.default_role] = discord.PermissionOverwrite(view_channel=False)
    overwrites[server.adapter.client.user] = discord.PermissionOverwrite(view_channel=True)
    return server.guild.create_text_channel(name, overwrites=overwrites | more.get("also", {}))


async def test_a_gated_server_trains_and_pools_but_its_staff_gives_nothing(server):
    s, guild = server, server.guild
    verified = guild.create_role("verified")
    staff = guild.create_role("staff", permissions=discord.Permissions(manage_messages=True))
    boss = guild.add_member(s.env.create_user("boss"), roles=[verified, staff])
    lobby, games = (gated(s, name, verified, staff) for name in ("lobby", "games"))
    office = gated(s, "office", staff)
    await boss.send(games, "games words")
    await boss.send(office, "office words")
    assert "from 3 rooms" in answer(await boss.slash(lobby, "train history", scope="server"))
    await boss.slash(office, "train history", scope="server")
    assert (await s.learned(games), await s.learned(office)) == (["games words"], [])
    await boss.slash(office, "train history")
    await boss.slash(lobby, "link", code="server")
    code = answer(await boss.slash(office, "link")).split("/link ")[1].split()[0]
    await boss.slash(games, "link", code=code)
    assert answer(await boss.slash(lobby, "speak")) == "games words"
    assert answer(await boss.slash(office, "speak", topic="games")) == "games words"
    assert answer(await boss.slash(games, "speak", topic="office")) == "games words"
    assert "words" not in answer(await boss.slash(s.channel, "speak"))


async def test_text_flows_only_to_those_who_can_read_it(server):
    s, guild, hide = server, server.guild, discord.PermissionOverwrite(view_channel=False)
    role, banned = guild.create_role("role"), guild.create_role("banned")
    made = {
        "plain": gated(s, "a", role),
        "with a ban": gated(s, "b", role, also={banned: hide}),
        "with a guest": gated(s, "c", role, s.member),
        "voice": guild.create_voice_channel("d"),
    }
    await s.env.settle()
    voice = s.adapter.client.get_channel(made["voice"].id)
    await voice.set_permissions(voice.guild.default_role, connect=False)
    await s.env.settle()
    places = {n: place_of(s.adapter.client.get_channel(c.id), 1) for n, c in made.items()}
    assert not any(place.public for place in places.values())
    assert {
        (giver, taker)
        for giver, taker in permutations(places, 2)
        if places[giver].audience.includes(places[taker].audience)
    } == {("plain", "with a ban"), ("with a guest", "plain"), ("with a guest", "with a ban")}


@pytest.mark.parametrize(
    ("permission", "title"), [("view_channel", "View Channel"), ("send_messages", "Send Messages")]
)
async def test_listening_names_what_the_bot_lacks(server, permission, title):
    channel = denied(server, "closed", server.adapter.client.user, **{permission: 1})
    told = answer(await server.mod.slash(channel, "listen", state="on"))
    assert title in told and "I am listening" not in told


async def test_roles_channels_and_times_cost_no_message(listening):
    s, role = listening, listening.guild.create_role("gardeners")
    await s.member.send(s.channel, f"ask <@&{role.id}> in <#{s.channel.id}> at <t:1700000000:R> ok")
    assert await s.learned() == ["ask gardeners in general at <t:1700000000:R> ok"]


async def test_a_thread_that_was_deleted_unseen_is_unlearned(listening):
    s = listening
    thread, made = await thread_of(s, s.channel)
    await s.member.send(thread, "in a thread")
    s.adapter.client.on_raw_thread_delete = lambda _: asyncio.sleep(0)
    await made.delete()
    await s.env.settle()
    assert await s.learned() == ["in a thread"]
    assert "1 deletion" in answer(await s.mod.slash(s.channel, "train history"))
    assert await s.learned() == []
