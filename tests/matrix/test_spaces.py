"""Spaces, guests' direct chats and leaving, on a real Synapse."""

from burble.testing.harness import eventually
from support.matrix import ENCRYPTION
from support.talk import sentences, texts

VIA = {"via": ["localhost"]}


def space_of(owner, name="Town"):
    return owner.create(name=name, creation_content={"type": "m.space"}, preset="public_chat")


def room_in(owner, space, *more_state, lister=None, names_parent=True):
    """As Element makes one: open to the space's members."""
    allow = [{"type": "m.room_membership", "room_id": space}]
    state = [{"type": "m.room.join_rules", "content": {"join_rule": "restricted", "allow": allow}}]
    state += [{"type": "m.space.parent", "state_key": space, "content": VIA}] * names_parent
    room = owner.create(initial_state=[*state, *more_state])
    (lister or owner).call("PUT", "rooms", space, "state", "m.space.child", room, body=VIA)
    return room


def invite(member, room, user=None):
    member.call("POST", "rooms", room, "invite", body={"user_id": user or member.bot_id})


async def bot_has_left(member, room):
    state = "GET", "rooms", room, "state", "m.room.member", member.bot_id
    await eventually(lambda: member.bot_id in str(member.call("GET", "rooms", room, "members")))
    await eventually(lambda: member.call(*state)["membership"] == "leave")


async def test_a_space_is_trained_pooled_and_moderated_in_five_commands(online, host, network):
    space, spammer = space_of(host), await network.member("spammer")
    hall, garden, vault = (
        room_in(host, space),
        room_in(host, space),
        room_in(host, space, ENCRYPTION),
    )
    for room in (space, garden, hall):
        await spammer.client.join(room)
    for line in sentences(20):
        host.send_raw(garden, {"msgtype": "m.text", "body": line})
    for room in (hall, garden):
        spammer.send_raw(room, {"msgtype": "m.text", "body": "buy my coins"})
    async with online(config={"disabled_plugins": []}) as bot:
        invite(host, space)
        for room in (hall, garden, vault):
            await host.hears("scope=server", room)

        await host.ask(hall, "!train history scope=server", "Learned 22 messages from 2 rooms")
        await host.ask(hall, "!link server", "2 rooms now speak")
        await host.ask(hall, "!listen on scope=server", "leave out 1 private")
        await host.ask(hall, "!block add chess scope=server", "on this server")
        await host.ask(hall, f"!forget user {spammer.id} scope=server", "Erase 2 messages")
        await host.ask(hall, "!confirm", "Erased 2")

        said = (await host.ask(hall, "!speak chess coins"))["content"]["body"]
        assert "know too little" not in said and "chess" not in said and "coins" not in said
        await host.say(vault, "sealed words")
        await host.ask(vault, "!settings", "listen: off (default)")
        assert await texts(bot.directory, f"matrix:{vault}") == []
        assert len(await host.from_bot(vault)) == 2 and await host.from_bot(space) == []
    async with online() as bot:  # a restart changes nothing
        await host.ask(hall, "!settings", "linked rooms: 1")
        await host.ask(garden, "!leave scope=server", "whole server")
        await host.say(garden, "!confirm")
        for room in (hall, garden, vault, space):
            await bot_has_left(host, room)
        invite(host, space)
        await host.bot_is_in(hall)
        await host.ask(hall, "!block list", "whole server")


async def test_a_spaces_rules_outlast_its_upgrade(bot, host):
    space = space_of(host)
    hall = room_in(host, space)
    invite(host, space)
    await host.bot_is_in(hall)
    await host.ask(space, "!set chance 5% scope=server", "for the whole server")
    new = host.call("POST", "rooms", space, "upgrade", body={"new_version": "12"})
    await host.bot_is_in(new["replacement_room"])
    annex = room_in(host, new["replacement_room"])
    await host.bot_is_in(annex)
    for room in (annex, hall):
        await host.ask(room, "!settings", "chance: 5% (set for the server)")


async def test_listing_a_room_gives_no_power_over_it(bot, host, network):
    owner = await network.member()
    space, theirs = space_of(host), await owner.room_with_bot(preset="public_chat")
    await host.client.join(theirs)
    host.call("PUT", "rooms", space, "state", "m.space.child", theirs, body=VIA)
    unwilling = room_in(owner, space, lister=host, names_parent=False)
    own = room_in(host, space, names_parent=False)
    invite(host, space)
    await host.bot_is_in(own)
    await bot_has_left(owner, unwilling)
    await host.ask(own, "!listen on scope=server", "in 1 room")
    await host.ask(theirs, "!set chance 5% scope=server", "not part of a server")
    await host.ask(theirs, "!server Town", "Only a moderator")
    await host.ask(theirs, "!leave", "Only a moderator")

    await owner.ask(theirs, "!server", "Town lists this room")
    await owner.ask(theirs, "!server town", "Go on?")
    await owner.ask(theirs, "!confirm", "part of Town")
    await owner.ask(theirs, "!settings", "listen: on (set for the server)")
    await owner.ask(theirs, "!set chance 5% scope=server", "manages this server")
    await owner.ask(theirs, "!leave scope=server", "manages this server")
    await host.ask(theirs, "!set chance 5% scope=server", "for the whole server")
    host.call("PUT", "rooms", space, "state", "m.space.child", theirs, body={})
    await owner.ask(theirs, "!settings", "listen: off")
    await owner.ask(theirs, "!leave", "Leave this room?")
    await owner.say(theirs, "!confirm")
    await bot_has_left(owner, theirs)


async def test_a_member_may_open_a_direct_chat_and_nothing_more(bot, host, network):
    guest, stranger = await network.member("guest"), await network.member("stranger")
    await host.room_with_bot(others=[guest])
    await bot_has_left(stranger, stranger.create(invite=[network.bot_id], is_direct=True))
    await bot_has_left(guest, guest.create(invite=[network.bot_id]))
    chats = [await guest.room_with_bot(is_direct=True) for _ in range(3)]
    await bot_has_left(guest, guest.create(invite=[network.bot_id], is_direct=True))
    await guest.ask(chats[0], "!listen on", "I am listening")
    invite(guest, chats[0], stranger.id)
    await bot_has_left(guest, chats[0])
    new = guest.call("POST", "rooms", chats[1], "upgrade", body={"new_version": "11"})
    invite(guest, new["replacement_room"])
    await bot_has_left(guest, new["replacement_room"])


async def test_each_private_answer_leaves_a_hint(host, network, bot):
    room = await host.room_with_bot(others=[await network.member("guest")])
    for _ in range(2):
        await host.ask(room, "!privacy show", "My answer is in a direct chat")
    assert len(await host.from_bot(room)) == 2
