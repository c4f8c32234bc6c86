"""What a plugin's functions are handed."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic
from urllib.parse import unquote

from burble.bot.commands import Commands
from burble.bot.history import History
from burble.bot.plugin import Plugin, S
from burble.bot.updating import Updating
from burble.brain.brain import Brain
from burble.brain.speech import Provenance
from burble.config import Config
from burble.errors import UserError
from burble.events import Invocation, Reply, Respond
from burble.identities import Place
from burble.storage.plugin_data import Store
from burble.storage.schema import EVERYWHERE

if TYPE_CHECKING:
    from burble.bot.bot import Bot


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
        return [
            room.name
            for room in await self._bot.served_rooms()
            if self.name not in room.disabled_plugins
        ]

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
    _permit: Callable[[Reply], Awaitable[Reply | None]] | None = None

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
        return await self._updating.say(Reply(reply) if isinstance(reply, str) else reply)

    async def progress(self, text: str) -> None:
        """Show how a long command is going, in one message. Too frequent updates are dropped."""
        await self._updating.progress(text)

    async def notify(self, room: str, text: str) -> None:
        """Post for everyone in a room to see."""
        await self.host._bot.notify(room, text)

    async def announce(self) -> None:
        """Post the notice that listening needs, if it is not out yet. Raises if that fails."""
        bot, room = self.host._bot, self.brain.room
        if not room.settings.listen:
            return
        if cause := await bot.adapter(room.name).obstacle(room.name):
            raise UserError(f"I cannot listen here yet: {cause}.")
        if cause := await bot.announce(self.brain):
            raise UserError(f"I learn nothing here until I can post a notice about it: {cause}.")

    async def public_rooms(self) -> list[Place]:
        """The public rooms on this server that the person who asked moderates."""
        room = self.brain.room.name
        return await self.host._bot.adapter(room).public_rooms(room, self.user)

    def spell(self, user: str) -> str:
        """A person as this platform shows them. It pings nobody."""
        return self.host._bot.adapter(self.brain.room.name).spell(user)

    async def trace(self, message: str | None) -> Provenance:
        """The origin of a reply: the one named by id or link, replied to, or else the latest."""
        named = message and unquote(message.partition("?")[0].rpartition("/")[2])
        replied_to = self.invocation.reply_to if self.invocation else None
        return await self.brain.speech.trace(named or replied_to)

    async def retract(self, reply_id: str) -> bool:
        """Remove one of the bot's messages from the room. Returns whether that worked."""
        room = self.brain.room.name
        return await self.host._bot.adapter(room).retract(room, reply_id)

    @cached_property
    def _updating(self) -> Updating:
        return Updating(self._send)

    async def _send(self, reply: Reply) -> str | None:
        reply = replace(reply, private=reply.private or self._private)
        permitted = await self._permit(reply) if self._permit else reply
        if permitted is None:
            return None
        return await self.host._bot.send(self.brain, self._respond, permitted)
