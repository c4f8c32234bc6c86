"""Consent, moderation and shared voices."""

import gzip
import logging

from burble import Presence
from support.talk import json_lines, texts


async def test_opting_out_binds_live_talk_and_imports(chat):
    await chat.say("/privacy opt-out", "bob")
    await chat.say("said live", "bob")
    file = "a.jsonl", json_lines([{"author": "test:bob", "text": "from a file"}])
    assert "1 from people whose words I may not take" in await chat.say("/train file", file=file)
    await chat.say("/privacy opt-in", "bob")
    await chat.say("welcome back", "bob")
    assert await texts(chat.bot.directory, "test:lounge") == ["welcome back"]


async def test_an_opt_in_room_learns_only_those_who_agreed(chat):
    await chat.say("/set consent opt-in")
    await chat.say("/privacy opt-in", "bob")
    await chat.say("agreed", "bob")
    await chat.say("never asked", "carol")
    assert await texts(chat.bot.directory, "test:lounge") == ["agreed"]


async def test_privacy_shows_and_exports_only_ones_own(conversation):
    chat = await conversation(privacy_policy="https://example.org/policy")
    await chat.say("/listen on")
    await chat.say("mine", "bob")
    await chat.say("hers", "carol")
    shown = await chat.say("/privacy show", "bob")
    assert (
        "1 message of yours" in shown and "example.org/policy" in shown and chat.replies[0].private
    )
    await chat.say("/privacy export", "bob")
    [sent] = chat.replies
    assert (
        sent.private
        and b"mine" in sent.file.stream.getvalue()
        and b"hers" not in sent.file.stream.getvalue()
    )


async def test_a_blocked_phrase_is_neither_learned_nor_spliced(chat):
    await chat.say("/set order 1")
    await chat.say("/set style babble")
    for text in ("big red bus", "small red car"):
        await chat.say(text)
    await chat.say("/block add Big Red Cár")
    await chat.say("a BIG red c\u200bar")
    assert len(await texts(chat.bot.directory, "test:lounge")) == 2
    assert {await chat.say("/speak") for _ in range(40)} == {
        "big red bus",
        "small red car",
        "small red bus",
    }
    assert await chat.say("/block list") == "Blocked:\n• Big Red Cár"
    assert await chat.say("/block remove big red car") == "Unblocked 1 phrase."


async def test_an_ignored_person_keeps_only_their_privacy_rights(chat):
    await chat.say("/ignore add test:bob")
    assert (
        await chat.say("hello there", "bob", addressed=True)
        == await chat.say("/speak", "bob")
        == ""
    )
    assert await texts(chat.bot.directory, "test:lounge") == []
    assert "Erased" in await chat.say("/forget me", "bob")
    assert await chat.say("/ignore list") == "Ignored: bob"


async def test_why_and_forget_reply(chat):
    await chat.say("otters hold hands", "bob")
    await chat.say("nothing related", "carol")
    await chat.say("/speak otters")
    told = await chat.say("/why")
    assert "bob" in told and "related" not in told and chat.replies[0].private
    await chat.say("/forget reply")
    assert (await chat.say("/confirm")).startswith("Erased 1 message.")
    assert await texts(chat.bot.directory, "test:lounge") == ["nothing related"]


async def test_only_the_asker_confirms_in_time_and_while_a_moderator(chat):
    clock = [1_700_000_000]
    chat.clock = lambda: clock[0]
    chat.moderators.add("bob")
    await chat.say("keep this")
    await chat.say("/forget room")
    await chat.say("/confirm", "bob")
    assert "Cancelled" in await chat.say("/cancel")
    await chat.say("/forget room")
    clock[0] += 121
    assert "Nothing is waiting" in await chat.say("/confirm")
    await chat.say("/forget room")
    chat.moderators.clear()
    assert "Only a moderator" in await chat.say("/confirm")
    assert await texts(chat.bot.directory, "test:lounge") == ["keep this"]


async def test_actions_are_logged_without_text(chat, caplog):
    caplog.set_level(logging.DEBUG, "burble")
    await chat.say("a secretword here")
    await chat.say("/block add secretword")
    await chat.say("/forget phrase secretword")
    await chat.say("/confirm")
    assert "test:alice confirmed forget phrase in test:lounge" in caplog.text
    assert "secretword" not in caplog.text


async def test_mimic_needs_leave_and_is_labelled(chat):
    await chat.say("bob talks", "bob")
    await chat.say("carol sings", "carol")
    assert await chat.say("/mimic", "bob") == "Imitation, not a quote: bob talks"
    assert "not allowed" in await chat.say("/mimic test:bob")
    await chat.say("/privacy mimic on", "bob")
    assert "bob talks" in await chat.say("/mimic test:bob")


async def link(chat):
    await chat.say("/listen on", room="garden")
    await chat.say("lounge words")
    await chat.say("garden words", room="garden")
    code = (await chat.say("/link")).split("/link ")[1].split()[0]
    assert chat.replies[0].private
    return code, await chat.say(f"/link {code}", room="garden")


async def voice(chat, room):
    return {await chat.say(f"/speak {topic}", room=room) for topic in ("lounge", "garden")}


async def test_linked_rooms_share_a_voice_but_not_their_records(chat):
    code, _ = await link(chat)
    assert all("now linked" in chat.notices[room][-1] for room in ("lounge", "garden"))
    assert (
        await voice(chat, "lounge")
        == await voice(chat, "garden")
        == {"lounge words", "garden words"}
    )
    assert "1 in garden" in await chat.say("/why")
    await chat.say("/save")
    assert b"garden" not in gzip.decompress(chat.replies[0].file.stream.getvalue())
    assert "unknown, used or expired" in await chat.say(f"/link {code}", room="third")
    await chat.say("/unlink")
    assert [await voice(chat, room) for room in ("lounge", "garden")] == [
        {"lounge words"},
        {"garden words"},
    ]


async def test_a_private_room_takes_but_never_gives(chat):
    chat.private.add("garden")
    await link(chat)
    assert await voice(chat, "lounge") == {"lounge words"}
    assert await voice(chat, "garden") == {"lounge words", "garden words"}


async def test_a_room_that_turns_private_stops_giving(chat):
    await link(chat)
    chat.private.add("garden")
    await chat.submit(Presence(chat.place("garden")))
    assert await voice(chat, "lounge") == {"lounge words"}


async def test_the_parrot_draws_on_its_own_room_alone(chat):
    await link(chat)
    await chat.say("/set style parrot")
    assert {await chat.say("/speak") for _ in range(20)} == {"lounge words"}


async def test_loading_merges_but_leaves_consent_alone(chat):
    await chat.say("saved words")
    await chat.say("/set order 3")
    await chat.say("/set retention 1d")
    await chat.say("/save")
    [sent] = chat.replies
    assert sent.private
    await chat.say("/train file", room="garden", file=("a.txt", b"own words"))
    await chat.say("/load", room="garden", file=("save", sent.file.stream.getvalue()))
    settings = (await chat.brain("garden")).settings
    assert (settings.order, settings.listen, settings.retention) == (3, False, None)
    assert await texts(chat.bot.directory, "test:garden") == ["own words", "saved words"]
