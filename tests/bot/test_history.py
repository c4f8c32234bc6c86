"""The history job, on a platform whose pages the test hands out."""

import asyncio

import pytest

from burble import HistoryPage, Record, Skip
from burble.testing.chat import Chat
from burble.testing.harness import eventually, serving
from support.talk import texts


class Archive(Chat):
    def __init__(self, pages, stall_at=None):
        super().__init__()
        self.pages, self.stall_at, self.fetched = pages, stall_at, []
        self.go_on = asyncio.Event()

    async def history(self, room, cursor, user):
        for number in range(cursor or 0, self.pages):
            self.fetched.append(number)
            if number == self.stall_at:
                await self.go_on.wait()
            said = Record(f"page {number}", f"id{number}", "test:bob")
            yield HistoryPage([said, Skip("from bots")], number + 1)


async def test_it_summarises_turns_listening_on_and_later_fetches_only_the_new(tmp_path):
    chat = Archive(3)
    async with serving(tmp_path, [chat]) as bot:
        await eventually(lambda: bot.online)
        summary = await chat.say("/train history")
        assert summary == "Learned 3 messages from the history.\nSkipped: 3 from bots."
        assert [bool(reply.replaces) for reply in chat.replies] == [False, True]
        assert (await chat.brain()).settings.listen and len(chat.notices["lounge"]) == 1
        chat.pages = 4
        assert "Learned 1 message" in await chat.say("/train history")
        assert chat.fetched == [0, 1, 2, 3]


async def test_the_bot_answers_meanwhile_and_can_cancel(tmp_path):
    chat = Archive(3, stall_at=2)
    async with serving(tmp_path, [chat]) as bot:
        await eventually(lambda: bot.online)
        job = asyncio.create_task(chat.say("/train history"))
        await eventually(lambda: 2 in chat.fetched)
        assert (await chat.say("/speak")).startswith("page")
        assert "already" in await chat.say("/train history")
        await chat.say("/train cancel")
        assert (await job).startswith("Cancelled. Learned 2 messages")
        assert "stopped" in await chat.say("/train list")


async def test_it_resumes_after_a_restart(tmp_path, monkeypatch):
    monkeypatch.setattr("burble.runtime.running._JOB_TIME", 0.01)
    chat = Archive(4, stall_at=2)
    async with serving(tmp_path, [chat]) as bot:
        await eventually(lambda: bot.online)
        job = asyncio.create_task(chat.say("/train history"))
        await eventually(lambda: 2 in chat.fetched)
    await job
    chat = Archive(4)
    async with serving(tmp_path, [chat]) as bot:
        await eventually(lambda: any("Learned 2" in notice for notice in chat.notices["lounge"]))
        assert chat.fetched == [2, 3]
        assert await texts(bot.directory, "test:lounge") == [f"page {n}" for n in range(4)]


@pytest.mark.parametrize(
    ("commands", "kept"),
    [
        (["/listen off"], 2),
        (["/forget room", "/confirm"], 0),
        (["/forget import 1", "/confirm"], 0),
    ],
)
async def test_it_stops_with_listening_and_when_undone(tmp_path, commands, kept):
    chat = Archive(4, stall_at=2)
    async with serving(tmp_path, [chat]) as bot:
        await eventually(lambda: bot.online)
        job = asyncio.create_task(chat.say("/train history"))
        await eventually(lambda: 2 in chat.fetched)
        for command in commands:
            await chat.say(command)
        chat.go_on.set()
        assert "has stopped" in await job
        await bot.backfill.resume("test")
        assert len(await texts(bot.directory, "test:lounge")) == kept
        assert (await chat.brain()).settings.listen == (commands != ["/listen off"])
        assert f"Learned {4 - kept} messages" in await chat.say("/train history")
