"""What the bot can ask of Matrix."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from itertools import count
from typing import Any, NamedTuple
from uuid import uuid4

from burble import (
    Adapter,
    Bot,
    BurbleError,
    Finding,
    HistoryPage,
    Message,
    Place,
    Reply,
    Respond,
    UserError,
)
from burble_adapters.matrix import cross_signing, history, membership
from burble_adapters.matrix.connection import Connection
from burble_adapters.matrix.discovery import find_homeserver
from burble_adapters.matrix.encryption import Encryption
from burble_adapters.matrix.homeserver import Homeserver, MatrixError
from burble_adapters.matrix.inbox import Inbox
from burble_adapters.matrix.login import Login, log_in
from burble_adapters.matrix.rooms import Room, Rooms
from burble_adapters.matrix.sending import Sender
from burble_adapters.matrix.settings import Settings
from burble_adapters.matrix.spaces import Spaces
from burble_adapters.matrix.syncing import Syncer
from burble_adapters.matrix.translating import Translator

_STANDBY_PAUSE = 2  # seconds
_NO_INVITERS = Finding(
    "Nobody may invite the bot to a Matrix room.",
    "Set matrix.inviters (BURBLE_MATRIX__INVITERS) to your own id, such as @me:example.org.",
)
_TYPING_FOR = 30_000  # milliseconds
log = logging.getLogger(__name__)


class _Parts(NamedTuple):
    link: Connection
    translator: Translator
    sender: Sender
    spaces: Spaces


class MatrixAdapter(Adapter):
    name = "matrix"
    settings_model = Settings
    questions = ("user", "homeserver", "password", "inviters")
    has_buttons = has_pings = True
    room_ids = r"![^\s:]+:\S+|![\w-]{43}"
    settings: Settings

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.prefix = settings.prefix
        self._live: _Parts | None = None

    @classmethod
    async def suggest(cls, question: str, answers: Mapping[str, str]) -> str | None:
        return await find_homeserver(answers["user"]) if question == "homeserver" else None

    async def run(self, bot: Bot) -> None:
        async with Homeserver.open(self.settings.homeserver) as server, AsyncExitStack() as locks:
            await locks.enter_async_context(self._alone(bot, self.settings.user))
            login = await log_in(server, self.settings, bot.folder(self))
            if login.user != self.settings.user:  # another process may spell it otherwise
                await locks.enter_async_context(self._alone(bot, login.user))
            await self._serve(bot, server, login)

    def user_id(self, word: str) -> str | None:
        return f"matrix:{word}" if word.startswith("@") and ":" in word else None

    def responder(self, room: str) -> Respond:
        async def respond(reply: Reply) -> str:
            return await self._parts().sender.answer(self._room(room), None, reply)

        return respond

    def history(self, room: str, cursor: Any, user: str | None) -> AsyncIterator[HistoryPage]:
        link, translator, *_ = self._parts()
        return history.pages(link, translator, self._room(room), cursor)

    async def retract(self, room: str, reply_id: str) -> bool:
        with suppress(MatrixError):
            path = "rooms", self._room(room).id, "redact", reply_id, uuid4().hex
            return bool(await self._parts().link.server.put(*path, body={}))
        return False

    async def moderates(self, room: str, user: str) -> bool:
        return await self._is_moderator(self._room(room), user)

    async def manages(self, room: str, user: str) -> bool:
        space = self._room(room).space
        return space is not None and await self._is_moderator(space, user)

    async def server_rooms(self, room: str, reader: str | None) -> list[Place]:
        rooms, space = self._parts().link.rooms, self._space(room)
        user = (reader or "").removeprefix("matrix:")
        is_member = not reader or await rooms.has_joined(space, user)
        return [
            each.place
            for each in self._parts().spaces.rooms_of(space)
            if not reader
            or (is_member and each.place.is_open)
            or await rooms.has_joined(each, user)
        ]

    async def public_rooms(self, room: str, moderator: str) -> list[Place]:
        manages = await self.manages(room, moderator)
        return [
            place
            for place in await self.server_rooms(room, moderator)
            if place.is_open and (manages or await self.moderates(place.room, moderator))
        ]

    async def offered_servers(self, room: str) -> dict[str, str]:
        listing = self._parts().spaces.listing(self._room(room))
        return {space.as_server: space.name or space.id for space in listing}

    async def choose_server(self, room: str, server: str | None) -> Place:
        await self._parts().spaces.choose(self._room(room), server and server.partition(":")[2])
        return self._room(room).place

    async def depart(self, room: str, whole_server: bool) -> None:
        link, left = self._parts().link, [self._room(room)]
        if whole_server:  # the space last, so that its rooms are left as a part of it
            left = [*self._parts().spaces.rooms_of(self._space(room)), self._space(room)]
        for each in left:
            await membership.leave(link, each.id)

    async def react(self, room: str, message_id: str, emoji: str) -> bool:
        return await self._parts().sender.react(self._room(room), message_id, emoji)

    async def fetch(self, room: str, message_id: str) -> Message | None:
        return await self._parts().translator.fetch_message(self._room(room), message_id)

    @asynccontextmanager
    async def typing(self, room: str) -> AsyncIterator[None]:
        link, room_id = self._parts().link, self._room(room).id

        async def tell(**body: object) -> None:
            with suppress(MatrixError):
                await link.server.put("rooms", room_id, "typing", link.account, body=body)

        await tell(typing=True, timeout=_TYPING_FOR)
        try:
            yield
        finally:
            await tell(typing=False)

    def whisperer(self, user: str) -> Respond:
        return partial(self._parts().sender.whisper, user.removeprefix("matrix:"))

    async def private_room(self, room: str, user: str) -> str:
        chat = await self._parts().sender.private_room(
            self._room(room), user.removeprefix("matrix:")
        )
        return chat.place.room

    async def name_of(self, room: str, user: str | None) -> str | None:
        if user is None:
            return self._room(room).name
        return await self._parts().link.rooms.name_of(
            self._room(room), user.removeprefix("matrix:")
        )

    async def users_called(self, room: str, name: str) -> set[str]:
        return {
            f"matrix:{u}" for u in await self._parts().link.rooms.called(self._room(room), name)
        }

    async def find_room(self, word: str, user: str) -> str | None:
        link, room_id = self._parts().link, word.removeprefix("matrix:")
        if word.startswith("#"):
            with suppress(MatrixError):
                room_id = (await link.server.get("directory", "room", word))["room_id"]
        members = await link.rooms.members(link.rooms[room_id]) if room_id in link.rooms else {}
        return f"matrix:{room_id}" if members.get(user.removeprefix("matrix:")) == "join" else None

    def serves(self, place: Place) -> bool:
        return self._live is not None and place.room.partition(":")[2] in self._live.link.rooms

    async def check(self, bot: Bot) -> list[Finding]:
        async with Homeserver.open(self.settings.homeserver) as server:
            login = await log_in(server, self.settings, bot.folder(self))
            findings = [Finding(f"Matrix accepts the login of {login.user}.")]
            async with Encryption.open(server, login) as encryption:
                await encryption.is_published()
            findings.append(await cross_signing.examine(server, login))
            rooms = Rooms(bot, server, login.user)
            for room_id in (await server.get("joined_rooms"))["joined_rooms"]:
                if not await rooms.lets_speak(room_id):
                    findings.append(
                        Finding(f"The bot may not speak in {room_id}.", "Raise its power level.")
                    )
        return findings + self._advice()

    @asynccontextmanager
    async def _alone(self, bot: Bot, user: str) -> AsyncIterator[None]:
        for attempt in count():
            async with bot.exclusive(f"matrix {user}") as alone:
                if alone:
                    yield
                    return
            if not attempt:
                log.warning("Another process serves %s; standing by", user)
            await asyncio.sleep(_STANDBY_PAUSE)

    async def _serve(self, bot: Bot, server: Homeserver, login: Login) -> None:
        async with Encryption.open(server, login) as encryption:
            await encryption.publish()
            findings = [await cross_signing.cross_sign(server, login, self.settings)]
            for finding in findings + self._advice():
                if finding.fix:
                    log.warning("%s %s", finding.text, finding.fix)
            rooms = Rooms(bot, server, login.user)
            await self._sync(Connection(bot, self.settings, login.user, server, encryption, rooms))

    def _advice(self) -> list[Finding]:
        return [] if self.settings.inviters else [_NO_INVITERS]

    async def _sync(self, link: Connection) -> None:
        profile = {}
        with suppress(MatrixError):
            profile = await link.server.get("profile", link.account)
        translator, sender = Translator(link, profile.get("displayname")), Sender(link)
        known = await link.bot.known_places(self)
        spaces = await Spaces.recalled(link)
        self._live, self.client = _Parts(link, translator, sender, spaces), link.server
        try:
            async with asyncio.TaskGroup() as tasks:
                syncer = Syncer(link, Inbox(link, translator, sender), spaces, tasks)
                await syncer.run(known, lambda: link.bot.connected(self))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        finally:
            self._live = None

    def _parts(self) -> _Parts:
        if self._live is None:
            raise BurbleError("Matrix is not connected.")
        return self._live

    async def _is_moderator(self, room: Room, user: str) -> bool:
        rooms, user = self._parts().link.rooms, user.removeprefix("matrix:")
        return await rooms.has_joined(room, user) and await rooms.moderates(user, room)

    def _space(self, room: str) -> Room:
        if space := self._room(room).space:
            return space
        raise UserError(f"This room is not part of a space that I am in. See {self.prefix}server.")

    def _room(self, name: str) -> Room:
        if room := self._parts().link.rooms.get(name.partition(":")[2]):
            return room
        raise UserError("I am not in that room.")
