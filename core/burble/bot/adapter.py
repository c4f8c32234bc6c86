"""What connects a platform to the bot. An adapter only translates."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterator, Mapping
from dataclasses import dataclass
from textwrap import wrap
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel

from burble.errors import UserError
from burble.events import HistoryPage, Respond
from burble.identities import Place

if TYPE_CHECKING:
    from burble.bot.bot import Bot


@dataclass(frozen=True)
class Finding:
    """One line of `burble doctor`. It is a failure if it has a `fix`."""

    text: str
    fix: str | None = None


class Adapter(ABC):
    """Built from its section of the configuration. Its rooms and users are named "NAME:id"."""

    name: ClassVar[str]
    settings_model: ClassVar[type[BaseModel]]
    questions: ClassVar[tuple[str, ...]] = ()  # the settings that `burble init` asks for
    prefix = "/"  # what commands start with

    def __init__(self, settings: Any) -> None:
        self.settings = settings

    @abstractmethod
    async def run(self, bot: "Bot") -> None:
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

    async def retract(self, room: str, reply_id: str) -> bool:
        """Remove one of the bot's own messages. Returns whether that worked."""
        return False

    def spell(self, user: str) -> str:
        """How to show a person in a message."""
        return user.removeprefix(f"{self.name}:")

    def serves(self, place: Place) -> bool:
        """Whether a room is this process's to look after."""
        return True

    async def check(self, bot: "Bot") -> list[Finding]:
        """Try the login and whatever else can be wrong, without changing anything."""
        return []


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
