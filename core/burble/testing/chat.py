"""A platform of no particular kind, on which tests are written as conversations."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

from burble.brain.brain import Brain
from burble.runtime.runtime import Runtime
from burble.sdk.adapter import Adapter, Bot
from burble.sdk.context import NoSettings
from burble.sdk.plugin import Plugin
from burble.testing.harness import eventually, serving
from burble.types.events import Clock, Event, Invocation, Message, Reply, Respond
from burble.types.file import Attachment, File
from burble.types.record import new_id
from burble.types.room import Place


class Chat(Adapter):
    """Its rooms and people are named "test:NAME". Rooms are public, unless listed in `private`."""

    name = "test"
    settings_model = NoSettings
    bot: Runtime

    def __init__(self) -> None:
        super().__init__(NoSettings())
        self.moderators = {"alice"}
        self.private: set[str] = set()
        self.replies: list[Reply] = []  # to the latest thing said
        self.notices: defaultdict[str, list[str]] = defaultdict(list)  # posted unasked, by room
        self.clock: Clock = time.time  # the bot's, which a test may replace
        self.last_id = ""  # of the latest message

    async def run(self, bot: Bot) -> None:
        assert isinstance(bot, Runtime)
        self.bot = bot
        bot.connected(self)
        await asyncio.Future()

    def responder(self, room: str) -> Respond:
        async def post(reply: Reply) -> str:
            self.notices[room.removeprefix("test:")].append(reply.text)
            return new_id()

        return post

    def place(self, room: str = "lounge") -> Place:
        """A room named "@bob" is the direct chat with bob."""
        partner = f"test:{room[1:]}" if room.startswith("@") else None
        public = not partner and room not in self.private
        return Place(f"test:{room}", "bot", public=public, partner=partner)

    async def brain(self, room: str = "lounge", by: str = "") -> Brain:
        return await self.bot.directory.brain(self.place(room), by and f"test:{by}")

    async def say(
        self,
        text: str,
        by: str = "alice",
        room: str = "lounge",
        *,
        addressed: bool = False,
        file: tuple[str, bytes] | None = None,
    ) -> str:
        """Say something, or run a /command. Returns the bot's last answer, or ""."""

        async def is_moderator() -> bool:
            return by in self.moderators or room == f"@{by}"

        async def chunks() -> AsyncGenerator[bytes, None]:
            yield file[1] if file else b""

        async def attachment(_: str) -> Attachment | None:
            return Attachment(file[0], len(file[1]), chunks) if file else None

        place, user = self.place(room), f"test:{by}"
        if text.startswith(self.prefix):
            return await self.submit(
                Invocation(place, user, text[1:], is_moderator, attachment=attachment)
            )
        self.last_id = new_id()
        return await self.submit(Message(place, self.last_id, user, text, addressed=addressed))

    async def submit(self, event: Event) -> str:
        """Any event, such as an Edit or a Deletion."""
        replies = self.replies = []

        async def collect(reply: Reply) -> str:
            if file := reply.file:  # which is closed once it has been sent
                reply = replace(reply, file=File(file.name, BytesIO(file.rewound().read())))
            replies.append(reply)
            return new_id()

        await self.bot.submit(event, collect)
        return replies[-1].text if replies else ""


@asynccontextmanager
async def chatting(
    folder: Path, extra: Mapping[str, Plugin[Any]] | None = None, /, **config: Any
) -> AsyncIterator[Chat]:
    chat = Chat()
    async with serving(folder, [chat], extra, lambda: chat.clock(), **config) as bot:
        await eventually(lambda: bot.online)
        yield chat
