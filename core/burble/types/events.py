"""What happens in a room, in terms that fit any platform.

`backlog` marks what happened while the bot was away. `raw` is the platform's own event.
"""

from collections.abc import Awaitable, Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from burble.errors import UserError
from burble.types.file import Attachment
from burble.types.room import Place

Clock = Callable[[], float]  # seconds since 1970


@dataclass(slots=True)
class Message:
    """Something that a person said. Adapters drop what bots, webhooks and the platform say."""

    place: Place
    id: str
    author: str  # with its platform, such as discord:1234
    text: str
    time: int | None = None
    reply_to: str | None = None
    carrier: str | None = None  # the id of a thread whose deletion erases it too
    addressed: bool = False  # a mention, a reply to the bot, or a direct chat
    backlog: bool = False  # said while the bot was away: learned, but not answered
    confidential: bool = False  # from a private corner of the room: answered, but not learned
    attachments: Sequence[Attachment] = ()
    is_action: bool = False  # said with /me
    raw: Any = field(default=None, repr=False, compare=False)

    @property
    def is_speech(self) -> bool:
        return not self.is_action and bool(self.text or not self.attachments)


@dataclass(frozen=True)
class Edit:
    place: Place
    id: str  # of the message that was edited
    author: str
    text: str
    edit_id: str | None = None  # where an edit has an id of its own, and can be deleted
    backlog: bool = False
    raw: Any = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Deletion:
    place: Place
    ids: Sequence[str]
    backlog: bool = False
    raw: Any = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Reaction:
    place: Place
    user: str
    message_id: str
    emoji: str
    added: bool = True
    backlog: bool = False
    raw: Any = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Join:
    place: Place
    user: str
    backlog: bool = False
    raw: Any = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Leave:
    place: Place
    user: str
    backlog: bool = False
    raw: Any = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Presence:
    """The bot is in a room that may have changed, or has been removed from it."""

    place: Place
    present: bool = True


@dataclass(frozen=True)
class Arrival:
    """The bot has just joined a room, or the server that shows this room to newcomers."""

    place: Place


@dataclass(frozen=True)
class Upgrade:
    """A room has replaced an older one."""

    place: Place
    old_room: str


async def _no_attachment(_: str) -> Attachment | None:
    return None


@dataclass(frozen=True)
class Invocation:
    """A command, either as typed (without its prefix) or as a name with `options`."""

    place: Place
    user: str
    line: str
    is_moderator: Callable[[], Awaitable[bool]]
    options: Mapping[str, Any] | None = None
    prefix: str = "/"
    # For typed commands: finds the file, given the word that was typed in its position.
    attachment: Callable[[str], Awaitable[Attachment | None]] = _no_attachment
    mentioned: Sequence[str] = ()
    reply_to: str | None = None
    time: int | None = None  # by the platform's clock
    raw: Any = field(default=None, repr=False, compare=False)
    confidential: bool = False  # as a message can be


class Event(Protocol):
    """Anything that happens in a room. It goes to the handler of its type, if there is one."""

    @property
    def place(self) -> Place: ...


@dataclass(frozen=True)
class Erased:
    """Tells a plugin what to forget. A field that is None does not narrow it down."""

    room: str | None = None
    user: str | None = None
    phrase: str | None = None
    message_ids: tuple[str, ...] | None = None


class Asker(NamedTuple):
    """For whom something is done, and when. The shell and timers act for nobody."""

    user: str
    time: int  # by their platform's clock, as their messages' times are
    now: int  # by the bot's
    has_asked: bool = False  # with a command, and did not merely speak
    readable: Container[str] | None = None  # of a server's rooms; None for all

    @property
    def person(self) -> str:
        if not (self.user and self.has_asked):
            raise UserError("Only a person's own command can do that.")
        return self.user
