"""What connects a platform to the bot. An adapter only translates."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Coroutine, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from textwrap import wrap
from typing import Any, ClassVar, Protocol, TypeVar

from pydantic import BaseModel

from burble.config import Config
from burble.errors import CannotSpeakError, UserError
from burble.sdk.commands import Commands
from burble.types.events import Event, Message
from burble.types.record import HistoryPage
from burble.types.reply import Respond
from burble.types.room import Place, Room, platform_of

T = TypeVar("T")


@dataclass(frozen=True)
class Finding:
    """One line of `burble doctor`. It is a failure if it has a `fix`."""

    text: str
    fix: str | None = None


class Bot(Protocol):
    """What an adapter is handed."""

    config: Config
    commands: Commands
    online: set[str]  # the names of the adapters that are connected
    needs: set[object]  # the event types that loaded plugins handle, and what they `use`

    def submit(self, event: Event, respond: Respond | None = None) -> asyncio.Future[bool]:
        """The future is set once it is dealt with: false if it is worth submitting again."""

    def connected(self, adapter: "Adapter") -> None: ...
    def disconnected(self, adapter: "Adapter") -> None: ...
    async def known_places(self, adapter: "Adapter") -> list[Place]: ...
    async def size_of(self, room: str) -> int: ...
    async def recall(self, key: str) -> Any: ...
    async def memorise(self, key: str, value: object) -> None: ...

    def folder(self, adapter: "Adapter") -> Path:
        """For the adapter's own files. It is private, and part of each backup."""

    def exclusive(self, name: str) -> AbstractAsyncContextManager[bool]:
        """Whether this process, of all on the database, holds the lock of that name."""

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run something until it ends or the bot stops."""

    async def catch_up(self, room: str, pages: AsyncIterator[HistoryPage], since: int, /) -> None:
        """Apply what was said, edited and deleted in a gap. The pages reach back to `since`."""


class Adapter(ABC):
    """Built from its section of the configuration. Its rooms and users are named "NAME:id"."""

    name: ClassVar[str]
    settings_model: ClassVar[type[BaseModel]]
    questions: ClassVar[tuple[str, ...]] = ()  # the settings that `burble init` asks for
    prefix = "/"  # what commands start with
    is_local = False  # whether it talks with the operator, and so may open any room
    room_ids = ".+"  # an expression that every id of a room matches
    joins_servers = False  # whether it is in all of a server or in none of it
    # What its `respond` does itself. Without them, the core puts choices and a name in the text.
    has_buttons = has_pings = False
    client: Any = None  # the platform's own, for plugins that need more than Burble offers

    def __init__(self, settings: Any) -> None:
        self.settings = settings

    @abstractmethod
    async def run(self, bot: Bot) -> None:
        """Connect, call `bot.connected(self)`, and submit events until cancelled.

        Raise ConfigError to stop for good. After any other error it is run again.
        """

    @abstractmethod
    def responder(self, room: str) -> Respond:
        """A way to speak in a room without being asked."""

    def history(self, room: str, cursor: Any, user: str | None) -> AsyncIterator[HistoryPage]:
        """A room's past from `cursor` on (None at first), as far as `user` may read it."""
        raise UserError("There is no history to read here. Train from a file instead.")

    async def is_deleted(self, carrier: str) -> bool:
        """Whether a thread that a history did not show is gone for certain."""
        return False

    async def obstacle(self, room: str) -> str | None:
        """What keeps the bot from hearing a room or speaking in it, as a fix."""
        return None

    @classmethod
    async def suggest(cls, question: str, answers: Mapping[str, str]) -> str | None:
        """An answer for `burble init` to offer, given the earlier ones."""
        return None

    async def public_rooms(self, room: str, moderator: str) -> list[Place]:
        """The rooms on the same server that its members all read and this person moderates."""
        raise UserError("This room is not part of a server.")

    async def server_rooms(self, room: str, reader: str | None) -> list[Place]:
        """The rooms on the same server that the bot can read, and that person too."""
        return []

    async def manages(self, room: str, user: str) -> bool:
        """Whether a person decides for the whole server of a room."""
        return self.is_local

    async def offered_servers(self, room: str) -> dict[str, str]:
        """The servers that a room's moderator may choose between, each with its title."""
        return {}

    async def choose_server(self, room: str, server: str | None) -> Place:
        """Make a room part of one of those, or of none. Returns its place then."""
        raise UserError("A room cannot change its server here.")

    async def depart(self, room: str, whole_server: bool) -> None:
        """Take the bot out of a room, or out of its server."""
        raise UserError("I cannot leave this room.")

    async def moderates(self, room: str, user: str) -> bool:
        """Asked about other rooms than the one in which a person has run a command."""
        return self.is_local

    async def retract(self, room: str, reply_id: str) -> bool:
        """Remove one of the bot's own messages. Returns whether that worked."""
        return False

    async def react(self, room: str, message_id: str, emoji: str) -> bool:
        """Returns whether that worked."""
        return False

    async def fetch(self, room: str, message_id: str) -> Message | None:
        return None

    @asynccontextmanager
    async def typing(self, room: str) -> AsyncIterator[None]:
        yield

    def whisperer(self, user: str) -> Respond:
        """A way to speak to one person alone."""
        raise CannotSpeakError("this platform has no private messages")

    async def private_room(self, room: str, user: str) -> str:
        """Where a private reply goes to someone who has asked in a room."""
        return room

    async def name_of(self, room: str, user: str | None) -> str | None:
        """What a person is called in a room, or without one the room itself."""
        return None

    async def users_called(self, room: str, name: str) -> set[str]:
        """The people in a room who go by a name."""
        return set()

    async def find_room(self, word: str, user: str) -> str | None:
        """The room that a typed word names, if both the bot and the person are in it."""
        return None

    async def refresh(self) -> None:  # noqa: B027
        """Called after a plugin was loaded anew, since its commands may have changed."""

    def spell(self, user: str) -> str:
        """How to show a person in a message."""
        return user.removeprefix(f"{self.name}:")

    def user_id(self, word: str) -> str | None:
        """The person whom a typed word names by their id, if it does."""
        return None

    def serves(self, place: Place) -> bool:
        """Whether a room is this process's to look after."""
        return True

    async def check(self, bot: Bot) -> list[Finding]:
        """Try the login and whatever else can be wrong, without changing anything."""
        return []


class Platforms:
    """The adapters of one process, and which of them a room belongs to."""

    def __init__(self, adapters: Sequence[Adapter]) -> None:
        self.adapters = {adapter.name: adapter for adapter in adapters}
        self.online: set[str] = set()
        self.faults: dict[str, Finding] = {}  # why each last stopped
        self._local = next((adapter for adapter in adapters if adapter.is_local), None)

    def adapter(self, room: str) -> Adapter:
        if adapter := self.adapters.get(platform_of(room) or "") or self._local:
            return adapter
        raise UserError("That room's platform is not connected to this process.")

    def state_of(self, name: str) -> Finding:
        if name in self.online:
            return Finding(f"{name.title()} is connected.")
        waiting = Finding(
            f"{name.title()} is not connected yet.", "If that lasts, run burble doctor."
        )
        return self.faults.get(name, waiting)

    def responder(self, room: str) -> Respond:
        return lambda reply: self.adapter(room).responder(room)(reply)

    def serves(self, room: Room) -> bool:
        adapter = self._local if room.is_local else self.adapters.get(str(platform_of(room.name)))
        return bool(adapter and not room.left_at and adapter.serves(room.place))


def split_message(text: str, limit: int) -> Iterator[str]:
    """Pieces that fit a platform's limit, broken between lines where possible."""
    piece = ""
    for line in text.split("\n"):
        for part in [line] if len(line) <= limit else wrap(line, limit):
            if piece and len(piece) + len(part) >= limit:
                yield piece
                piece = ""
            piece = f"{piece}\n{part}" if piece else part
    yield piece
