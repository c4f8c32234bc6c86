"""What a plugin's functions are handed."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol
from urllib.parse import unquote

from pydantic import BaseModel
from typing_extensions import TypeVar

from burble.brain.brain import Brain
from burble.brain.directory import Directory
from burble.brain.reply import Provenance
from burble.config import Config
from burble.errors import UserError
from burble.sdk.adapter import Adapter, Platforms
from burble.sdk.commands import Commands
from burble.storage.plugin_data import Store
from burble.storage.schema import EVERYWHERE
from burble.types.events import Invocation, Reply, Respond
from burble.types.room import Room

_PROGRESS_PAUSE = 5  # seconds; some platforms allow one message in five


class NoSettings(BaseModel, extra="forbid"):
    pass


S = TypeVar("S", bound=BaseModel, default=NoSettings)


class Outbox(Protocol):
    async def send(self, room: Room, respond: Respond, reply: Reply) -> str | None: ...
    async def notify(self, room: str, text: str) -> None: ...
    async def announce(self, room: Room) -> str | None: ...


class Registry(Protocol):
    commands: Commands

    def switches(self) -> dict[str, bool]: ...
    def learns(self, room: Room) -> bool: ...
    async def data_of(self, user: str) -> list[dict[str, Any]]: ...


class Backfill(Protocol):
    """Reads rooms' histories."""

    async def read(
        self,
        room: str,
        rooms: Sequence[str],
        user: str | None,
        progress: Callable[[str], Awaitable[None]],
    ) -> str: ...
    def cancel(self, room: str) -> bool: ...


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

    def store(self, user: str = "") -> Store:
        """Values that belong to no room: the plugin's own, or one person's."""
        return Store(self._directory.database, self.name, EVERYWHERE, user)

    async def rooms(self) -> list[str]:
        """The rooms that this process serves and that have the plugin on."""
        served = filter(self._platforms.serves, await self._directory.rooms())
        return [room.name for room in served if self.name not in room.disabled_plugins]

    async def room(self, name: str) -> "Context[S]":
        brain = await self._directory.brain(name)
        return Context(self, brain, "", self._platforms.responder(name))

    async def data_of(self, user: str) -> list[dict[str, Any]]:
        """What all plugins answer to a person's request for their data."""
        return await self._registry.data_of(user)


@dataclass
class Context(Generic[S]):
    """A plugin's view of one room, while it handles a message or a command."""

    host: Host[S]
    brain: Brain
    user: str
    _respond: Respond
    invocation: Invocation | None = None
    _private: bool = False
    _permit: Callable[[Reply], Awaitable[Reply | None]] | None = None
    _progress_id: str | None = None
    _progress_at: float = -math.inf

    @property
    def settings(self) -> S:
        return self.host.settings

    @property
    def prefix(self) -> str:
        """What commands start with here."""
        return self._adapter.prefix if self.host._platforms.adapters else Adapter.prefix

    def store(self, user: str = "") -> Store:
        """Values that belong to this room, or to one person in it."""
        return Store(self.host._directory.database, self.host.name, self.brain.room.id, user)

    async def say(self, reply: str | Reply) -> str | None:
        """Send something now. It takes the place of the progress message, if there is one."""
        reply = Reply(reply) if isinstance(reply, str) else reply
        replaces, self._progress_id = reply.replaces or self._progress_id, None
        reply = replace(reply, replaces=replaces, private=reply.private or self._private)
        permitted = await self._permit(reply) if self._permit else reply
        if permitted is None:
            return None
        return await self.host._outbox.send(self.brain.room, self._respond, permitted)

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
        return await self._adapter.retract(self.brain.room.name, reply_id)

    def spell(self, user: str) -> str:
        """A person as this platform shows them. It pings nobody."""
        return self._adapter.spell(user)

    async def announce(self) -> None:
        """Post the notice that listening needs, if it is not out. Raises if nothing is learned."""
        room = self.brain.room
        if not self.host._registry.learns(room):
            raise UserError("I learn nothing here while the learn plugin is switched off.")
        if cause := await self._adapter.obstacle(room.name):
            raise UserError(f"I cannot listen here yet: {cause}.")
        if cause := await self.host._outbox.announce(room):
            raise UserError(f"I learn nothing here until I can post a notice about it: {cause}.")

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
        return await self.brain.trace(named or answered)

    @property
    def _adapter(self) -> Adapter:
        return self.host._platforms.adapter(self.brain.room.name)
