"""What a plugin's functions are handed."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Generic, cast
from urllib.parse import unquote

from pydantic import BaseModel
from typing_extensions import TypeVar

from burble.brain.brain import Brain
from burble.brain.catalogue import Setting
from burble.brain.directory import Directory
from burble.brain.tracing import Provenance
from burble.config import Config
from burble.errors import BurbleError, CannotSpeakError, UserError
from burble.sdk.adapter import Adapter, Platforms
from burble.sdk.commands import Commands
from burble.sdk.dialogs import Dialogs, Turn
from burble.sdk.jobs import Jobs
from burble.sdk.overview import Overview
from burble.sdk.ports import Backfill, Outbox, Registry, Web
from burble.sdk.servers import Server
from burble.storage.plugin_data import Store
from burble.storage.schema import EVERYWHERE
from burble.text.printing import printable
from burble.types.events import Invocation, Message
from burble.types.reply import Reply, Respond, without_controls
from burble.types.room import Room, platform_of

if TYPE_CHECKING:
    from aiohttp import ClientSession

_PROGRESS_PAUSE = 5  # seconds; some platforms allow one message in five


class NoSettings(BaseModel, extra="forbid"):
    pass


S = TypeVar("S", bound=BaseModel, default=NoSettings)
M = TypeVar("M", bound=BaseModel)


@dataclass
class Host(Generic[S]):
    """A plugin's view of the bot, outside of any room."""

    name: str
    settings: S
    _directory: Directory
    _platforms: Platforms
    _outbox: Outbox
    _backfill: Backfill
    _registry: Registry
    _dialogs: Dialogs
    _web: Web

    @property
    def http(self) -> "ClientSession":
        """An aiohttp client that all plugins share."""
        return self._web.client

    @property
    def config(self) -> Config:
        return self._directory.config

    @property
    def commands(self) -> Commands:
        return self._registry.commands

    @property
    def plugins(self) -> dict[str, bool]:
        """Each loaded plugin's name, and whether it is required."""
        return self._registry.switches()

    @property
    def styles(self) -> list[str]:
        return sorted(self._directory.speech.styles)

    @property
    def overview(self) -> Overview:
        return Overview(self._directory, self._platforms, self._outbox, self._registry)

    @property
    def room_settings(self) -> list[Setting]:
        """Burble's and all plugins', with their defaults."""
        return self._directory.catalogue.listed()

    def store(self, user: str = "") -> Store:
        """Values that belong to no room: the plugin's own, or one person's."""
        return Store(self._directory.database, self.name, EVERYWHERE, user)

    async def rooms(self) -> list[str]:
        """The rooms that this process serves and that have the plugin on."""
        served = filter(self._platforms.serves, await self._directory.rooms())
        return [room.name for room in served if self.name not in room.disabled_plugins]

    def reaches(self, room: str) -> bool:
        """Whether this process can post there, or it is a local room."""
        return platform_of(room) in (None, *self._platforms.adapters)

    async def room(self, name: str) -> "Context[S]":
        brain = await self._directory.brain(name)
        return Context(self, brain, "", Turn(self._platforms.responder(name)))

    async def data_of(self, user: str) -> list[dict[str, Any]]:
        """What all plugins answer to a person's request for their data."""
        return await self._registry.data_of(user)


@dataclass
class Context(Generic[S]):
    """A plugin's view of one room, while it handles a message or a command."""

    host: Host[S]
    brain: Brain
    user: str
    _turn: Turn
    invocation: Invocation | None = None
    _private: bool = False
    _permit: Callable[[Reply], Awaitable[Reply | None]] | None = None
    _time_limit: asyncio.Timeout | None = None
    _progress_id: str | None = None
    _progress_at: float = -math.inf

    def __post_init__(self) -> None:
        self._first_turn = self._turn
        self._server: Brain | None = None
        self._private_ids: set[str | None] = set()  # of the messages that only the person sees

    @property
    def settings(self) -> S:
        return self.host.settings

    def room_settings(self, model: type[M]) -> M:
        """The plugin's, as they are in this room. `model` is the one that it declares."""
        catalogue = self.host._directory.catalogue
        if catalogue.models.get(self.host.name) is not model:
            raise TypeError(f"Declare it first, as Plugin(room_settings={model.__name__}).")
        return cast(M, catalogue.of_plugin(self.host.name, self.brain.room))

    @property
    def scope(self) -> Brain:
        """What a command is for: the server's brain if it runs for all of that, or the room's."""
        return self._server or self.brain

    @property
    def server(self) -> Server:
        """This room's place on its server."""
        return Server(self.host._directory, self._adapter, self.brain, self.user)

    @property
    def prefix(self) -> str:
        """What commands start with here."""
        return self._adapter.prefix if self.host._platforms.adapters else Adapter.prefix

    @property
    def pressed(self) -> str:
        """In a button's function: the id of the message that has the button."""
        return (self.invocation.reply_to if self.invocation else None) or ""

    def store(self, user: str = "") -> Store:
        """Values that belong to this room, or to one person in it."""
        return Store(self.host._directory.database, self.host.name, self.brain.room.id, user)

    def jobs(self, user: str = "") -> Jobs:
        """Work for later that belongs to this room, or to one person in it."""
        directory, name = self.host._directory, self.host.name
        names = self.host._registry.job_names(name)
        return Jobs(
            directory.database,
            directory.clock,
            name,
            names,
            self.brain.room.id,
            user,
            self._first_turn.is_confidential,
        )

    async def say(self, reply: str | Reply) -> str | None:
        """Send something now. It takes the place of the progress message, if there is one."""
        reply = Reply.of(reply)
        replaces, self._progress_id = reply.replaces or self._progress_id, None
        reply = replace(reply, replaces=replaces, private=reply.private or self._private)
        permitted = await self._permit(reply) if self._permit else reply
        if permitted is None:
            return None
        return await self._send(self._turn.respond, permitted)

    async def edit(self, message_id: str, reply: str | Reply) -> str | None:
        """Replace one of the bot's messages in this room. Returns None if it is gone."""
        reply = Reply.of(reply)
        reply = replace(
            reply, replaces=message_id, private=reply.private or message_id in self._private_ids
        )
        in_public = self.host._platforms.responder(self.brain.room.name)
        if not reply.buttons:
            await self.host._outbox.withdraw_buttons(self.brain.room, message_id)
        return await self._send(self._turn.respond if reply.private else in_public, reply)

    async def whisper(self, user: str, reply: str | Reply) -> bool:
        """Write to one person alone. Returns whether that worked."""
        if (reply := without_controls(Reply.of(reply))).buttons:
            raise TypeError("A whisper belongs to no room, and so can have no buttons.")
        try:
            await self.host._platforms.adapter(user).whisperer(user)(reply)
        except (CannotSpeakError, UserError):
            return False
        return True

    async def ask(self, question: str | Reply, timeout: float = 60) -> str | None:  # noqa: ASYNC109
        """The person's next message here, or None. The handler's time limit waits meanwhile."""
        if not self.user:
            raise TypeError("There is nobody to ask here.")
        dialogs, limit = self.host._dialogs, self._time_limit
        room = self.brain.room.name
        if self._private or Reply.of(question).private:  # and so is all that follows
            self._private = self._first_turn.is_private = True
            room = await self._adapter.private_room(room, self.user)
        with dialogs.expecting(
            self.brain.room.name, room, self.user, timeout, self._private
        ) as dialog:
            await self.say(question)
            self._turn.end()
            if is_limited := limit is not None and limit.when() is not None:
                limit.reschedule(None)
            heard = await dialog.answer(timeout)
        if limit and is_limited:
            limit.reschedule(asyncio.get_running_loop().time() + self.host.config.handler_timeout)
        if heard is None:
            return None
        if self._private:  # so that what follows stays as private as the question was
            heard.turn.respond, heard.turn.knows_asker = self._turn.respond, self._turn.knows_asker
        self._turn = heard.turn
        return heard.text

    async def react(self, message_id: str, emoji: str) -> bool:
        """Returns whether that worked."""
        return await self._adapter.react(self.brain.room.name, message_id, emoji)

    async def fetch(self, message_id: str) -> Message | None:
        """A person's message in this room, from the platform."""
        message = await self._adapter.fetch(self.brain.room.name, message_id)
        return None if message is None or message.confidential else message

    def typing(self) -> AbstractAsyncContextManager[None]:
        """Show that the bot is typing, within `async with`."""
        return self._adapter.typing(self.brain.room.name)

    async def name(self, user: str) -> str:
        """What a person is called here."""
        name = await self._adapter.name_of(self.brain.room.name, user)
        return printable(name or user.removeprefix(f"{self._adapter.name}:"))

    async def room_name(self, room: str | None = None) -> str:
        """Of this room or another. One that has no name goes by its id."""
        room, name = room or self.brain.room.name, None
        with suppress(BurbleError):
            name = await self.host._platforms.adapter(room).name_of(room, None)
        if not name and (stored := await self.host._directory.existing(room)):
            name = stored.title
        return printable(name or room)

    @property
    def raw_client(self) -> Any:
        """The platform's own client, or None. What uses it works on that platform alone."""
        return self._adapter.client

    async def progress(self, text: str) -> None:
        """Show how a long command is going, in one message. Too frequent updates are dropped."""
        if time.monotonic() - self._progress_at >= _PROGRESS_PAUSE:
            self._progress_at = time.monotonic()
            self._progress_id = await self.say(text)

    async def notify(self, room: str, text: str) -> None:
        """Post for everyone in a room to see."""
        await self.host._outbox.notify(room, text)

    async def retract(self, reply_id: str) -> bool:
        """Remove one of the bot's messages from the room. Returns whether that worked."""
        await self.host._outbox.withdraw_buttons(self.brain.room, reply_id)
        return await self._adapter.retract(self.brain.room.name, reply_id)

    def spell(self, user: str) -> str:
        """A person as this platform shows them. It pings nobody."""
        return self._adapter.spell(user)

    async def listen(self) -> None:
        """Start learning in the scope, and post the notices. Raises if a lone room cannot."""
        if not self.host._registry.learns(self.scope.room):
            raise UserError("I learn nothing here while the learn plugin is switched off.")
        await self.scope.set({"listen": "on"})
        listening = [r for r in await self.scope.rooms() if r.settings.listen and not r.left_at]
        troubles = [await self._announce(room) for room in listening]
        if any(troubles) and not self.scope.room.is_server:
            raise UserError(*troubles)

    async def _announce(self, room: Room) -> str | None:
        """Returns why nothing can be learned there, if that is so."""
        where = "here" if room.id == self.brain.room.id else f"in {room.title}"
        if not self.host._registry.learns(room):
            return f"I learn nothing {where} while the learn plugin is switched off."
        if cause := await self._adapter.obstacle(room.name):
            return f"I cannot listen {where} yet: {cause}."
        if cause := await self.host._outbox.announce(room):
            return f"I learn nothing {where} until I can post a notice about it: {cause}."
        return None

    async def public_rooms(self) -> list[str]:
        """The rooms on this server that its members all read, and that the asker moderates."""
        places = await self._adapter.public_rooms(self.brain.room.name, self.user)
        await asyncio.gather(*map(self.host._directory.brain, places))  # which stores them
        return [place.room for place in places]

    async def read_history(self, rooms: Sequence[str]) -> str:
        """Learn the past of these rooms, as far as the asker may read it. Returns a summary."""
        return await self.host._backfill.read(self.brain.room.name, rooms, self.user, self.progress)

    def cancel_history(self) -> bool:
        """Returns whether this room's was being read."""
        return self.host._backfill.cancel(self.brain.room.name)

    async def trace(self, message: str | None) -> Provenance:
        """The origin of a reply: the one named by id or link, replied to, or else the latest."""
        named = message and unquote(message.partition("?")[0].rpartition("/")[2])
        answered = self.invocation.reply_to if self.invocation else None
        return await self.brain.trace(named or answered, self._moderates)

    async def _widen_to_server(self) -> None:
        self._server = await self.server.brain()

    async def _moderates(self, room: str) -> bool:
        with suppress(BurbleError):  # as when another process serves that room
            return await self.host._platforms.adapter(room).moderates(room, self.user)
        return False

    async def _send(self, respond: Respond, reply: Reply) -> str | None:
        host, user = self.host, self.user
        if reply.private and not self._turn.knows_asker:
            if not user:
                raise TypeError("There is nobody here to answer privately.")
            respond = self._adapter.whisperer(user)
        sent = await host._outbox.send(
            self.brain.room, respond, reply, host.name, user, self.pressed
        )
        if reply.private:
            self._private_ids.add(sent)
        return sent

    @property
    def _adapter(self) -> Adapter:
        return self.host._platforms.adapter(self.brain.room.name)
