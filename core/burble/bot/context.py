"""What a plugin's functions are handed."""

import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Generic

from burble.bot.commands import Commands
from burble.bot.history import History
from burble.bot.plugin import Plugin, S
from burble.brain.brain import Brain
from burble.config import Config
from burble.events import Invocation, Reply, Respond
from burble.identities import Place
from burble.storage.plugin_data import Store
from burble.storage.schema import EVERYWHERE

if TYPE_CHECKING:
    from burble.bot.bot import Bot

_PROGRESS_PAUSE = 5  # seconds; Synapse allows one event in five, by default


@dataclass
class Host(Generic[S]):
    """A plugin's view of the bot, outside of any room."""

    _bot: "Bot"
    name: str
    plugin: Plugin[S]
    settings: S

    @property
    def config(self) -> Config:
        return self._bot.config

    @property
    def commands(self) -> Commands:
        return self._bot.commands

    @property
    def plugins(self) -> dict[str, bool]:
        """Each loaded plugin's name, and whether it is required."""
        return {name: host.plugin.required for name, host in self._bot.hosts.items()}

    def store(self, user: str = "") -> Store:
        """Values that belong to no room: the plugin's own, or one person's."""
        return Store(self._bot.database, self.name, EVERYWHERE, user)

    async def rooms(self) -> list[str]:
        """The rooms that this process serves and that have the plugin on."""
        return [room.name for room in await self._bot.served_rooms() if self.name not in room.disabled_plugins]

    async def room(self, name: str) -> "Context[S]":
        return Context(self, await self._bot.brains.room(name), "", self._bot.responder(name))

    async def data_of(self, user: str) -> list[dict[str, Any]]:
        """What all plugins answer to a person's request for their data."""
        return await self._bot.data_of(user)


@dataclass
class Context(Generic[S]):
    """A plugin's view of one room, while it handles a message or a command."""

    host: Host[S]
    brain: Brain
    user: str
    _respond: Respond
    invocation: Invocation | None = None
    _private: bool = False
    _progress_id: str | None = None
    _progress_time: float | None = None

    @property
    def settings(self) -> S:
        return self.host.settings

    @property
    def prefix(self) -> str:
        """What commands start with here."""
        return self.host._bot.prefix(self.brain.room.name)

    @property
    def history(self) -> History:
        return self.host._bot.history

    def store(self, user: str = "") -> Store:
        """Values that belong to this room, or to one person in it."""
        return Store(self.host._bot.database, self.host.name, self.brain.room.id, user)

    async def say(self, reply: str | Reply) -> str | None:
        """Send something now. It takes the place of the progress message, if there is one."""
        reply = Reply(reply) if isinstance(reply, str) else reply
        replaces, self._progress_id = self._progress_id, None
        private = reply.private or self._private
        reply = replace(reply, private=private, replaces=reply.replaces or replaces)
        return await self.host._bot.send(self.brain, self._respond, reply)

    async def progress(self, text: str) -> None:
        """Show how a long command is going, in one message. Too frequent updates are dropped."""
        now = time.monotonic()
        if self._progress_time is None or now - self._progress_time >= _PROGRESS_PAUSE:
            self._progress_time = now
            self._progress_id = await self.say(text)

    async def notify(self, room: str, text: str) -> None:
        """Post for everyone in a room to see."""
        await self.host._bot.notify(room, text)

    async def public_rooms(self) -> list[Place]:
        """The public rooms on this server that the person who asked moderates."""
        room = self.brain.room.name
        return await self.host._bot.adapter(room).public_rooms(room, self.user)

    async def retract(self, reply_id: str) -> bool:
        """Remove one of the bot's messages from the room. Returns whether that worked."""
        room = self.brain.room.name
        return await self.host._bot.adapter(room).retract(room, reply_id)
