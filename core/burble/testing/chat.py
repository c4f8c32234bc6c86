"""A platform of no particular kind, on which tests are written as conversations."""

import asyncio
import json
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import timedelta
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

from burble.brain.brain import Brain
from burble.runtime.runtime import Runtime
from burble.sdk.adapter import Adapter, Bot
from burble.sdk.context import NoSettings
from burble.sdk.plugin import Plugin, Request
from burble.testing.harness import eventually, serving
from burble.types.events import Clock, Event, Invocation, Join, Leave, Message, Reaction
from burble.types.file import Attachment, File
from burble.types.record import new_id
from burble.types.reply import Reply, Respond
from burble.types.room import Place


class Chat(Adapter):
    """Its rooms and people are named "test:NAME". Rooms are public, unless listed in `private`."""

    name = "test"
    settings_model = NoSettings
    has_buttons = has_pings = True
    bot: Runtime

    def __init__(self) -> None:
        super().__init__(NoSettings())
        self.moderators = {"alice"}  # or, for one room, "bob in garden"
        self.private: set[str] = set()
        self.servers: dict[str, str] = {}  # by room
        self.managers = {"alice"}
        self.replies: list[Reply] = []  # to the latest thing said
        self.notices: defaultdict[str, list[str]] = defaultdict(list)  # posted unasked, by room
        self.clock: Clock = time.time  # the bot's, which a test may replace
        self.posts: dict[str, Reply] = {}  # all that the bot has said, by id, as last edited
        self.reactions: list[tuple[str, str]] = []  # the bot's: message id and emoji
        self.whispers: defaultdict[str, list[str]] = defaultdict(list)  # by person
        self._messages: dict[str, Message] = {}
        self._people = {"alice"}
        self.last_id = ""  # of the latest message

    async def run(self, bot: Bot) -> None:
        assert isinstance(bot, Runtime)
        self.bot = bot
        bot.connected(self)
        await asyncio.Future()

    def responder(self, room: str) -> Respond:
        async def post(reply: Reply) -> str:
            self.notices[room.removeprefix("test:")].append(reply.text)
            return self._post(reply)

        return post

    def whisperer(self, user: str) -> Respond:
        async def whisper(reply: Reply) -> None:
            self.whispers[user.removeprefix("test:")].append(reply.text)

        return whisper

    async def retract(self, room: str, reply_id: str) -> bool:
        return self.posts.pop(reply_id, None) is not None

    async def react(self, room: str, message_id: str, emoji: str) -> bool:
        self.reactions.append((message_id, emoji))
        return True

    async def fetch(self, room: str, message_id: str) -> Message | None:
        return self._messages.get(message_id)

    async def moderates(self, room: str, user: str) -> bool:
        return await self._moderates(user.removeprefix("test:"), room.removeprefix("test:"))

    async def manages(self, room: str, user: str) -> bool:
        return user.removeprefix("test:") in self.managers

    async def server_rooms(self, room: str, reader: str | None) -> list[Place]:
        """A private room is read by its moderators."""
        server = self.servers.get(room.removeprefix("test:"))
        places = [self.place(name) for name, its in self.servers.items() if its == server]
        return [p for p in places if p.public or not reader or await self.moderates(p.room, reader)]

    async def public_rooms(self, room: str, moderator: str) -> list[Place]:
        places = await self.server_rooms(room, moderator)
        return [p for p in places if p.public and await self.moderates(p.room, moderator)]

    async def name_of(self, room: str, user: str | None) -> str:
        return (user or room).removeprefix("test:")

    async def users_called(self, room: str, name: str) -> set[str]:
        return {f"test:{person}" for person in self._people if person.lower() == name.lower()}

    async def find_room(self, word: str, user: str) -> str | None:
        return f"test:{word.removeprefix('#').removeprefix('test:')}"

    def place(self, room: str = "lounge") -> Place:
        """A room named "@bob" is the direct chat with bob."""
        partner = f"test:{room[1:]}" if room.startswith("@") else None
        public = not partner and room not in self.private
        server = self.servers.get(room)
        return Place(
            f"test:{room}", "bot", server and f"test:{server}", public, partner, None, room, server
        )

    async def brain(self, room: str = "lounge", by: str = "") -> Brain:
        return await self.bot.directory.brain(self.place(room), by and f"test:{by}", has_asked=True)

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

        async def chunks() -> AsyncGenerator[bytes, None]:
            yield file[1] if file else b""

        async def attachment(_: str) -> Attachment | None:
            return Attachment(file[0], len(file[1]), chunks) if file else None

        place, user = self.place(room), f"test:{by}"
        self._people.add(by)
        if text.startswith(self.prefix) and not text.startswith("/me "):
            moderates = partial(self._moderates, by, room)
            return await self.submit(
                Invocation(place, user, text[1:], moderates, attachment=attachment)
            )
        self.last_id = new_id()
        message = Message(place, self.last_id, user, text.removeprefix("/me "), addressed=addressed)
        message.is_action = message.text != text
        message.attachments = [attached] if (attached := await attachment("")) else []
        self._messages[message.id] = message
        return await self.submit(message)

    async def add_reaction(
        self, emoji: str, to: str = "", by: str = "alice", room: str = "lounge", added: bool = True
    ) -> str:
        """By default to the latest message."""
        return await self.submit(
            Reaction(self.place(room), f"test:{by}", to or self.last_id, emoji, added)
        )

    async def join(self, by: str, room: str = "lounge") -> str:
        self._people.add(by)
        return await self.submit(Join(self.place(room), f"test:{by}"))

    async def leave(self, by: str, room: str = "lounge") -> str:
        return await self.submit(Leave(self.place(room), f"test:{by}"))

    async def press(self, label: str, by: str = "alice", room: str = "lounge") -> str:
        """The latest button with this label."""
        for id_, post in reversed(self.posts.items()):
            if label in (labels := [button.label for button in post.buttons]):
                line, moderates = str(labels.index(label) + 1), partial(self._moderates, by, room)
                return await self.submit(
                    Invocation(self.place(room), f"test:{by}", line, moderates, {}, reply_to=id_)
                )
        raise AssertionError(f"there is no button {label!r}")

    async def advance(self, **duration: float) -> None:
        """Move the clock, as by `minutes=5`. Due jobs run, and dialogs that are over end."""
        before, seconds = self.clock, timedelta(**duration).total_seconds()
        self.clock = lambda: before() + seconds
        if askers := self.bot.dialogs.expire():
            await asyncio.wait(askers, timeout=1)  # one may ask again
        await asyncio.gather(*await self.bot.scheduler.start_due())

    async def call(self, route: str, body: object) -> tuple[int, Any]:
        """Post JSON to PLUGIN/PATH with its secret. Returns the status and the answer."""
        query = {"secret": await self.bot.hooks.secret(route)}
        return await self.bot.hooks.answer(route, Request(json.dumps(body).encode(), {}, query))

    async def submit(self, event: Event) -> str:
        """Any event, such as an Edit or a Deletion."""
        replies = self.replies = []

        async def collect(reply: Reply) -> str:
            if file := reply.file:  # which is closed once it has been sent
                reply = replace(reply, file=File(file.name, BytesIO(file.rewound().read())))
            replies.append(reply)
            return self._post(reply)

        await self.bot.submit(event, collect)
        return replies[-1].text if replies else ""

    def _post(self, reply: Reply) -> str:
        self.posts[id_ := reply.replaces or new_id()] = reply
        return id_

    async def _moderates(self, by: str, room: str) -> bool:
        return bool({by, f"{by} in {room}"} & self.moderators) or room == f"@{by}"


@asynccontextmanager
async def chatting(
    folder: Path, extra: Mapping[str, Plugin[Any]] | None = None, /, **config: Any
) -> AsyncIterator[Chat]:
    chat = Chat()
    async with serving(folder, [chat], extra, lambda: chat.clock(), **config) as bot:
        await eventually(lambda: bot.online)
        yield chat
