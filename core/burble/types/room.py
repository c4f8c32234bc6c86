"""A room, as its platform describes it and as it is stored. "NAME:id" names it, or a local word."""

import re
from typing import NamedTuple

from burble.errors import UserError
from burble.text.phrases import Phrases
from burble.types.rules import Rules
from burble.types.settings import RoomSettings

WHOLE_SERVER = "/*"  # after a server's id, it names the room that holds the server's rules
_ROOM_NAME = re.compile(r"[^\x00-\x1f\x7f\ud800-\udfff]{1,280}").fullmatch


class Audience(NamedTuple):
    """Groups of people on one server, named as the adapter likes. Each is sorted."""

    may_see: tuple[str, ...]  # nobody outside these sees what is said there
    can_read: tuple[str, ...]  # everybody in these can read its past, if they meet the conditions
    conditions: tuple[str, ...] = ()  # such as being of age

    def includes(self, other: "Audience") -> bool:
        """Whether everyone who sees the other room can read this one."""
        return {*other.may_see} <= {*self.can_read} and {*self.conditions} <= {*other.conditions}


class Place(NamedTuple):
    """A room as its platform sees it."""

    room: str
    account: str | None = None  # the bot's own id there; without it, the rest counts as unknown
    server: str | None = None  # what the room belongs to
    public: bool = False  # whether anyone may read it: not private, encrypted or age-restricted
    partner: str | None = None  # the person, if it is a direct chat
    audience: Audience | None = None  # lets its text flow within the server, if it is not public
    title: str | None = None  # what people call it
    server_title: str | None = None

    @property
    def is_open(self) -> bool:
        """Whether every member of its server may read it."""
        audience = self.audience
        return self.public or bool(
            audience and self.server in audience.can_read and not audience.conditions
        )

    @property
    def whole_server(self) -> "Place":
        return Place(f"{self.server}{WHOLE_SERVER}", self.account, title=self.server_title)

    def may_give_to(self, taker: "Place") -> bool:
        """Whether everyone who would see its text in the other room can read it here."""
        if self.public or self.server is None or self.server != taker.server:
            return self.public
        return bool(self.audience and taker.audience and self.audience.includes(taker.audience))


class Room(NamedTuple):
    """A room as it was when it was read."""

    id: int
    name: str
    place: Place
    settings: RoomSettings  # these three are what holds in it, whoever decided that
    blocked: Phrases
    disabled_plugins: tuple[str, ...]
    own: Rules
    inherited: Rules  # from its server
    server_id: int | None
    shares_server: bool
    announced: bool
    left_at: int | None
    size: int
    text_bytes: int
    additions: int
    erasures: int
    compactions: int
    old_filters_until: int
    listening_since: int

    @property
    def is_local(self) -> bool:
        return platform_of(self.name) is None

    @property
    def is_server(self) -> bool:
        return self.name.endswith(WHOLE_SERVER) and not self.is_local

    @property
    def title(self) -> str:
        return self.place.title or self.name

    @property
    def full_title(self) -> str:
        server = self.place.server_title
        return f"{server} / {self.title}" if server and self.place.title else self.title

    @property
    def where(self) -> str:
        """As an answer says it."""
        return "on this server" if self.is_server else "here"

    @property
    def is_direct(self) -> bool:
        return self.place.partner is not None

    @property
    def needs_notice(self) -> bool:
        return self.settings.listen and not self.announced and not self.is_local

    @property
    def is_unused(self) -> bool:
        """Whether it is a local room that exists only because its name was typed."""
        return self.is_local and not (self.additions or self.own.settings or self.blocked.phrases)


def platform_of(name: str) -> str | None:
    """Of a room or a person."""
    platform, colon, _ = name.partition(":")
    return platform if colon else None


def check_room_name(name: str) -> None:
    if not _ROOM_NAME(name):
        raise UserError("A room's name has 1 to 280 printable characters.")
