"""What adapters tell the bot, and what it answers, in terms that fit any platform."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from burble.identities import Place
from burble.readers.unpacking import File
from burble.records import Record, Skip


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


@dataclass(frozen=True)
class Edit:
    place: Place
    id: str  # of the message that was edited
    author: str
    text: str
    edit_id: str | None = None  # where an edit has an id of its own, and can be deleted


@dataclass(frozen=True)
class Deletion:
    place: Place
    ids: Sequence[str]


@dataclass(frozen=True)
class Presence:
    """The bot is in a room that may have changed, or has been removed from it."""

    place: Place
    present: bool = True


@dataclass(frozen=True)
class Upgrade:
    """A room has replaced an older one."""

    place: Place
    old_room: str


@dataclass(frozen=True)
class Attachment:
    """A file that has not been downloaded yet. `size` is what the platform claims."""

    name: str
    size: int | None
    chunks: Callable[[], AsyncGenerator[bytes, None]]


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


Event = Message | Edit | Deletion | Presence | Upgrade | Invocation


@dataclass(frozen=True)
class Reply:
    text: str
    file: File | None = None
    picture: File | None = None  # an illustration, which a platform may leave out
    private: bool = False  # for the person who asked, and nobody else
    replaces: str | None = None  # the id of an earlier reply to edit
    confirmation: str | None = None  # offer to submit "confirm TOKEN" or "cancel TOKEN"
    sources: Sequence[int] = field(default=(), repr=False)


# Sends a reply to where an event came from, and returns the id that it got there.
Respond = Callable[[Reply], Awaitable[str | None]]


@dataclass(frozen=True)
class Stretch:
    """A part of a room or of one of its threads that has been read without a gap."""

    carrier: str | None
    first_time: int
    last_time: int
    lacks: Callable[[str], bool]  # whether an id belongs within it, but is not there


@dataclass(frozen=True)
class HistoryPage:
    """Part of a room's past, in its current words. `cursor` is JSON: where to go on from."""

    items: Sequence[Record | Skip]
    cursor: Any
    stretch: Stretch | None = None  # shows what has been deleted
    only_compared: Sequence[Record] = ()  # which show edits, but are not to be learned
