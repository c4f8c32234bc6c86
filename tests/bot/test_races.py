"""Erasure while other things go on."""

import asyncio
import gzip

import pytest

from burble import Context, Deletion, Edit, Invocation, Message, Plugin
from burble.storage import erasure, gate
from support.talk import json_lines, sentences, texts

notes = Plugin()


@notes.job
async def ring(ctx: Context, text: str) -> str:
    return text


@notes.command()
async def profile(ctx: Context) -> None:
    """Ask two questions, and keep the answers."""
    await ctx.store(ctx.user).set("profile", [await ctx.ask("Town?"), await ctx.ask("Job?")])


@notes.command()
async def later(ctx: Context) -> None:
    """Say something in a minute."""
    await ctx.jobs(ctx.user).cron("* * * * *", ring, "secret")


async def saved(chat):
    await chat.say("/save")
    return "save.jsonl.gz", chat.replies[-1].file.rewound().read()


async def test_forget_me_waits_for_what_is_being_stored(chat, monkeypatch):
    storing, store = asyncio.Event(), gate._store

    async def slowly(*arguments):
        storing.set()
        await asyncio.sleep(0.3)
        await store(*arguments)

    monkeypatch.setattr(gate, "_store", slowly)
    speaking = asyncio.create_task(chat.say("in flight", "bob"))
    await storing.wait()
    await chat.say("/forget me", "bob", "@bob")
    await speaking
    assert await texts(chat.bot.directory, "test:lounge") == []


async def test_forgetting_in_linked_rooms_that_keep_speaking(chat):
    chat.servers = dict.fromkeys(rooms := ["lounge", "garden", "hall"], "town")
    await chat.say("/listen on scope=server")
    await chat.say("/link server")

    async def come_and_go(number):
        for text in sentences(3, number):
            await chat.say(text, f"p{number}", rooms[number % 3])
            await chat.say("/speak", f"p{number}", rooms[number % 2])
        await chat.say("/forget me", f"p{number}", f"@p{number}")

    await asyncio.gather(*map(come_and_go, range(12)))
    assert not chat.bot.counts["failures"]
    assert [await texts(chat.bot.directory, f"test:{room}") for room in rooms] == [[]] * 3


async def test_a_waiting_question_erases_no_later_row(chat, monkeypatch):
    monkeypatch.setattr(erasure, "_COMPACT_ABOVE", 1)
    rows = [{"author": "test:eve", "text": text} for text in sentences(5)]
    await chat.say("/train file", "eve", "@eve", file=("a.jsonl", json_lines(rows)))
    await chat.say("/forget room", "eve", "@eve")
    await chat.say("/forget me", "eve", "@eve")
    await chat.bot.directory.expire()
    await chat.say("still here", "bob")
    await chat.say("/confirm", "eve", "@eve")
    assert await texts(chat.bot.directory, "test:lounge") == ["still here"]


async def test_a_save_brings_back_no_reply_from_edited_words(chat):
    await chat.say("shingles again", "bob")
    edit = Edit(chat.place(), chat.last_id, "test:bob", "never mind")
    assert "shingles" in await chat.say("/speak")
    await chat.say("oh dear", "carol")
    older = await saved(chat)
    await chat.submit(edit)
    await chat.say("/load", file=older)
    assert b"shingles" not in gzip.decompress((await saved(chat))[1])


async def test_a_save_remembers_threads(chat):
    await chat.submit(Message(chat.place(), "1a", "test:bob", "in a thread", carrier="thread"))
    await chat.say("/load", room="garden", file=await saved(chat))
    await chat.submit(Deletion(chat.place("garden"), ["thread"]))
    assert await texts(chat.bot.directory, "test:garden") == []


@pytest.mark.parametrize(
    ("asker", "room", "kept"), [("alice", "lounge", None), ("eve", "@eve", ["Zanzibar", "baker"])]
)
async def test_an_erasure_stops_the_dialogs_of_its_room(conversation, asker, room, kept):
    chat = await conversation({"notes": notes})
    await chat.say("/profile", "bob")
    await chat.say("Zanzibar", "bob")
    await chat.say("/forget user test:bob", asker, room)
    await chat.say("/confirm", asker, room)
    await chat.say("baker", "bob")
    there = await chat.bot.registry.plugins["notes"].host.room("test:lounge")
    assert await there.store("test:bob").get("profile") == kept


async def test_no_job_is_planned_from_a_private_thread(conversation):
    chat = await conversation({"notes": notes})
    asked = Invocation(chat.place(), "test:bob", "later", None, confidential=True)
    assert "private thread" in await chat.submit(asked)


async def test_imitation_is_taken_back_from_a_direct_chat(chat):
    await chat.say("/privacy mimic on", "bob")
    await chat.say("/privacy mimic off", "bob", "@bob")
    assert "may not have me imitate" in await chat.say("/privacy show", "bob")
