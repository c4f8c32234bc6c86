"""Talking in rooms, on a real Synapse."""

import gzip

import pytest

from burble import Role
from burble.testing.harness import eventually
from burble_adapters.matrix.rooms import Room
from support.talk import stored, texts


def edit(original, text):
    relation = {"rel_type": "m.replace", "event_id": original}
    return {"m.new_content": {"msgtype": "m.text", "body": text}, "m.relates_to": relation}


async def test_only_configured_inviters_are_accepted(bot, network, caplog):
    stranger = await network.member("stranger")
    room = stranger.create(invite=[network.bot_id])
    state = "GET", "rooms", room, "state", "m.room.member", network.bot_id
    await eventually(lambda: stranger.call(*state)["membership"] == "leave")
    assert "BURBLE_MATRIX__INVITERS" in caplog.text


async def test_replies_are_quiet_notices_in_the_askers_thread(bot, host, room):
    root = await host.say(room, "otters hold hands")
    thread = {"m.relates_to": {"rel_type": "m.thread", "event_id": root}}
    said = await host.ask(room, "otters?", to_bot=True, **thread)
    content = said["content"]
    assert (content["msgtype"], content["m.mentions"], said["was_encrypted"]) == (
        "m.notice",
        {},
        True,
    )
    assert content["m.relates_to"]["event_id"] == root
    reply = {"m.relates_to": {"m.in_reply_to": {"event_id": said["event_id"]}}}
    await host.ask(room, f"> <{host.bot_id}> quoted\n\nreally now", **reply)
    assert await texts(bot.directory, f"matrix:{room}") == [
        "otters hold hands",
        "otters?",
        "really now",
    ]


async def test_edits_and_redactions(bot, host, network):
    guest = await network.member("guest")
    room = await host.room_with_bot(others=[guest])
    await host.ask(room, "!listen on", "I am listening")
    first, second, third = [await host.say(room, text) for text in ("frist", "second", "third")]
    await host.say(room, "* first", **edit(first, "first"))
    await guest.say(room, "* forged", **edit(second, "forged"))
    await host.client.room_redact(room, third)
    assert await bot.comes_to_hold(room, ["second", "first"])


async def test_history_is_read_whole_with_its_edits(bot, host):
    room = host.create()
    ids = [host.send_raw(room, {"msgtype": "m.text", "body": f"line {n}"}) for n in range(210)]
    await host.say(room, "* changed", **edit(ids[0], "changed"))
    await host.say(room, "* zombie", **edit(ids[1], "zombie"))
    await host.client.room_redact(room, ids[1])
    await host.client.room_invite(room, host.bot_id)
    await host.bot_is_in(room)
    summary = await host.ask(room, "!train history", "Learned 209")
    assert summary["content"]["m.relates_to"]["rel_type"] == "m.replace"
    learned = await stored(bot.directory, f"matrix:{room}")
    assert {said.text for said in learned} == {"changed", *(f"line {n}" for n in range(2, 210))}
    assert {said.id: said.previous for said in learned if said.id != ids[0]} == dict(
        zip(ids[2:], ids[1:], strict=False)
    )
    await host.ask(room, "!listen off", "stopped")
    await host.say(room, "said meanwhile")
    await host.ask(room, "!train history", "Learned 1 message")
    await host.ask(room, "!train history", "Learned 0")


async def test_every_moderator_command_refuses_a_member(bot, host, network):
    guest = await network.member("guest")
    room = await host.room_with_bot(others=[guest])
    guarded = [name for name, command in bot.commands.items() if command.role is Role.MODERATOR]
    for name in guarded:
        guest.send_raw(room, {"msgtype": "m.text", "body": f"!{name} x"})
    await guest.hears(f"!{guarded[-1]}.")
    answers = [event["content"]["body"] for event in await guest.from_bot()]
    assert answers == [f"Only a moderator can use !{name}." for name in guarded]


@pytest.mark.parametrize("version", ["10", "12"])
async def test_moderators_follow_the_current_power_levels(bot, host, network, version):
    guest = await network.member("guest")
    room = await host.room_with_bot(others=[guest], room_version=version)
    await host.ask(room, "!set order 3", "order is now 3")
    creator = {host.id: 100} if version == "10" else {}
    host.set_power(room, users=creator | {guest.id: 50})
    await guest.ask(room, "/set order 4", "order is now 4")
    host.set_power(room, users=creator)
    await guest.ask(room, "!set order 5", "Only a moderator")
    assert (await bot.directory.brain(f"matrix:{room}")).settings.order == 4


async def test_a_direct_chat_needs_no_mention_and_has_no_ranks(bot, host):
    room = await host.room_with_bot(is_direct=True, room_version="10")
    host.set_power(room, users={host.id: 0})
    assert "!listen on" in (await host.ask(room, "hello"))["content"]["body"]
    await host.ask(room, "!listen on", "I am listening")


async def test_the_prefix_is_configurable_and_others_commands_are_ignored(online, host):
    async with online(prefix="b.") as bot:
        room = await host.room_with_bot(is_direct=True)
        await host.ask(room, "b.listen on", "b.train history")
        before = await host.from_bot()
        for text in ("!help", "b.unknown", "/giphy cat"):
            await host.say(room, text)
        await host.send(room, {"msgtype": "m.notice", "body": "b.help"})
        await host.ask(room, "b.settings", "listen: on")
        assert len(await host.from_bot()) == len(before) + 1
        assert await texts(bot.directory, f"matrix:{room}") == []


async def test_files_come_by_caption_reply_or_just_before(bot, host, room):
    await host.upload(room, "a.txt", b"by caption", caption="!train file")
    await bot.comes_to_hold(room, ["by caption"])
    older = await host.upload(room, "b.txt", b"by reply")
    await host.upload(room, "c.txt", b"just before")
    await host.ask(
        room, "!train file", "Learned", **{"m.relates_to": {"m.in_reply_to": {"event_id": older}}}
    )
    await host.say(room, "!train file")
    assert await bot.comes_to_hold(room, ["by caption", "by reply", "just before"])


@pytest.mark.parametrize("encrypted", [False, True])
async def test_a_file_that_lies_about_its_size_is_cut_off(online, host, encrypted):
    async with online(config={"upload_limit_mb": 1}):
        room = await host.room_with_bot(encrypted)
        await host.upload(room, "a.txt", b"a\n" * (1 << 20), "!train file", info={"size": 5})
        assert await host.hears("over 1 MB")


async def test_private_answers_go_only_where_two_can_read_them(bot, host, network):
    guest = await network.member("guest")
    room = await host.room_with_bot(others=[guest])
    await host.ask(room, "!listen on", "I am listening")
    await host.say(room, "worth saving")
    save = await host.ask(room, "!save", ".jsonl.gz")
    assert save["room_id"] != room and save["was_encrypted"]
    assert b"worth saving" in gzip.decompress(await host.download(save))
    await host.client.room_leave(save["room_id"])
    again = await host.ask(room, "!privacy show", "I hold")
    assert again["room_id"] not in (room, save["room_id"])
    assert not any("I hold" in event["content"]["body"] for event in await guest.from_bot())


async def test_an_upgrade_carries_the_model_but_a_false_claim_does_not(bot, host, room):
    await host.ask(room, "!set order 3", "order")
    await host.say(room, "carried over")
    thief = await host.room_with_bot(
        room_version="10", creation_content={"predecessor": {"room_id": room, "event_id": "$x"}}
    )
    await host.ask(thief, "!stats", "Nothing has been learned")
    new = host.call("POST", "rooms", room, "upgrade", body={"new_version": "12"})[
        "replacement_room"
    ]
    await host.client.room_invite(new, host.bot_id)
    await bot.comes_to_hold(new, ["carried over"])
    assert "order: 3" in (await host.ask(new, "!settings", "listen: on"))["content"]["body"]


async def test_no_event_stops_the_loop(bot, host, network):
    room = await host.room_with_bot()
    await host.ask(room, "!listen on", "I am listening")
    sealed = {"algorithm": "m.megolm.v1.aes-sha2", "ciphertext": "x", "device_id": "d"}
    deep = {}
    for _ in range(100):
        deep = {"a": deep}
    for content in [sealed | {"sender_key": "", "session_id": ""}, {"algorithm": 5}, {"a": deep}]:
        host.send_raw(room, content, "m.room.encrypted")
    odd = [
        {"formatted_body": None},
        {"m.relates_to": "x"},
        {"m.new_content": 5},
        {"url": 1, "file": []},
    ]
    for number, extra in enumerate(odd):
        host.send_raw(room, {"msgtype": "m.text", "body": f"odd {number}", **extra})
    for content in (
        {"algorithm": "m.olm.v1.curve25519-aes-sha2", "sender_key": "", "ciphertext": {}},
        {"a": 1},
    ):
        host.call(
            "PUT",
            "sendToDevice",
            "m.room.encrypted",
            str(len(content)),
            body={"messages": {network.bot_id: {"*": content}}},
        )
    host.send_raw(room, {"msgtype": "m.text", "body": "still here"})  # nio's own sync has died
    assert await bot.comes_to_hold(room, [*(f"odd {n}" for n in range(4)), "still here"])
    assert not bot.counts["adapter_restarts"]


async def test_rate_limits_are_waited_out_and_a_mute_is_reported_once(
    bot, host, network, room, caplog
):
    network.synapse.throttle(network.bot_id, per_second=2)
    for order in "345":
        await host.say(room, f"!set order {order}")
    await host.hears("order is now 5")
    host.set_power(room, events_default=50)
    for text in ("one", "two", "three"):
        await host.say(room, text, to_bot=True)
    await bot.comes_to_hold(room, ["one", "two", "three"])
    await bot.dispatcher.drain()
    assert caplog.text.count("Cannot speak") == 1
    findings = await bot.platforms.adapters["matrix"].check(bot)
    assert [finding.text for finding in findings if finding.fix] == [
        f"The bot may not speak in {room}."
    ]


async def test_what_the_homeserver_cannot_see_is_not_trusted(bot, host, network):
    guest = await network.member("guest")
    room = await host.room_with_bot(encrypted=True, others=[guest])
    await host.ask(room, "!listen on", "I am listening")
    target = await host.say(room, "kept")
    await guest.say(room, "hello")

    def send_sealed(kind, content):
        sealed = guest.client.olm.group_encrypt(room, {"type": kind, "content": content})
        guest.send_raw(room, sealed, "m.room.encrypted")

    send_sealed("m.room.redaction", {"redacts": target})
    no_thread = {"m.relates_to": {"rel_type": "m.thread", "event_id": "$none"}}
    send_sealed("m.room.message", {"msgtype": "m.text", "body": f"{host.bot_id}: hi", **no_thread})
    await host.ask(room, "!stats", "3 messages")
    assert not bot.counts["adapter_restarts"]


async def test_a_direct_chat_is_not_inherited(bot, host, network):
    guest = await network.member("guest")
    room = await host.room_with_bot(is_direct=True)
    await host.client.room_invite(room, guest.id)
    await guest.client.join(room)
    await host.client.room_leave(room)
    assert await guest.ask(room, "!save", "Only a moderator")


async def test_a_command_for_somebody_else_and_an_endless_link_are_passed_over(bot, host, room):
    before = await host.from_bot()
    link = '<a href="https://matrix.to/#/@'
    await host.say(room, "Other: !stats", formatted_body=f'{link}other:x">Other</a>: !stats')
    await host.say(room, "odd", formatted_body=link + "a" * 40_000)
    await host.ask(
        room,
        "Bot: !settings",
        "listen: on",
        formatted_body=f'{link}{host.bot_id[1:]}">Bot</a>: !settings',
    )
    assert len(await host.from_bot()) == len(before) + 1


def test_only_real_state_makes_a_room_public():
    room = Room("!a", "@bot:x")
    for kind, public in {
        "join_rules": False,
        "m.room.join_rules": True,
        "m.room.encryption": False,
    }.items():
        room.apply({"type": kind, "state_key": "", "content": {"join_rule": "public"}})
        assert room.place.public == public
