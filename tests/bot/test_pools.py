"""Moderating rooms that speak from each other's messages."""

import pytest

from support.talk import sentences, texts


@pytest.fixture
async def pooled(chat):
    """All that the lounge says comes from the garden."""
    lines = "\n".join(sentences(60)).encode()
    await chat.say("/train file", room="garden", file=("a.txt", lines))
    code = (await chat.say("/link", room="garden")).split("/link ")[1].split()[0]
    await chat.say(f"/link {code}")
    return chat


async def says_chess(chat):
    return any(["chess" in await chat.say("/speak chess") for _ in range(10)])


async def test_what_a_room_blocks_is_not_said_from_its_text(pooled):
    assert await says_chess(pooled)
    await pooled.say("/block add chess", room="garden")
    assert not await says_chess(pooled)


async def test_but_may_be_said_from_another_rooms(pooled):
    await pooled.say("/block add walrus", room="garden")
    for line in ("walrus naps twice", "walrus swims daily", "seal naps daily"):
        await pooled.say(line)
    assert "walrus" in await pooled.say("/speak walrus")


async def test_sources_are_reached_where_the_asker_moderates(pooled):
    pooled.moderators.add("bob in lounge")
    await pooled.say("/speak chess")
    assert "in garden, which only its moderators" in (told := await pooled.say("/why", by="bob"))
    assert "•" not in told and "in garden:\n•" in await pooled.say("/why")
    refused = await pooled.say("/forget reply", by="bob")
    assert "Erase 0 messages" in refused and "sources in garden stay" in refused
    before = len(await texts(pooled.bot.directory, "test:garden"))
    await pooled.say("/forget reply")
    erased = int((await pooled.say("/confirm")).split()[1])
    assert 0 < erased == before - len(await texts(pooled.bot.directory, "test:garden"))


async def test_asking_for_help_gives_help(chat):
    assert await chat.say("Help?", addressed=True) == await chat.say("/help")
