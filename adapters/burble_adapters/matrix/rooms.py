"""What the bot knows of each room: who is in it, who may read it, and who moderates it."""

import math
from contextlib import suppress
from typing import Any, NamedTuple

from burble import Audience, Bot, Place
from burble.formats.matrix import field, text_field
from burble_adapters.matrix.homeserver import Homeserver, Json

MODERATOR_LEVEL = 50
_FOLLOWED = {
    f"m.room.{kind}": kind
    for kind in (
        *("create", "encryption", "join_rules", "history_visibility", "tombstone"),
        *("name", "canonical_alias", "power_levels"),
    )
}
_VERSIONS_WITH_PLAIN_CREATORS = {str(version) for version in range(1, 12)}


class Rotation(NamedTuple):
    milliseconds: int = 7 * 86_400_000
    messages: int = 100


class Room:
    def __init__(self, room_id: str, account: str) -> None:
        self.id, self._account = room_id, account
        self.members: dict[str, str] | None = None  # those joined or invited; None if not known
        self.names: dict[str, str] = {}  # of the members, when those were last known
        self.member_changes = 0
        self.partner: str | None = None  # as `Rooms.partner` last found
        # As `Spaces` last found: its space, and its own ids from now back through its upgrades.
        self.space: Room | None = None
        self.lineage = [room_id]
        # The events by which it lists rooms, and names spaces. Each is by the other's id.
        self.children: dict[str, Json] = {}
        self.parents: dict[str, Json] = {}
        self._state: dict[str, Json] = {}

    def apply(self, event: Json) -> None:
        kind = event.get("type")
        if kind == "m.room.member":
            self.doubt_members()
        elif kind in _FOLLOWED and event.get("state_key") == "":
            self._state[_FOLLOWED[kind]] = event
        elif kind in ("m.space.child", "m.space.parent") and "state_key" in event:
            relations = self.children if kind == "m.space.child" else self.parents
            relations.pop(event["state_key"], None)
            if isinstance(via := field(event, "content", "via"), list) and via:  # or it is undone
                relations[event["state_key"]] = event

    def doubt_members(self) -> None:
        self.members, self.member_changes = None, self.member_changes + 1

    @property
    def encrypted(self) -> bool:
        return "encryption" in self._state

    @property
    def rotation(self) -> Rotation:
        """How long the room lets one key be used."""
        asked = (self._content("encryption", f"rotation_period_{unit}") for unit in ("ms", "msgs"))
        return Rotation(
            *(
                value if type(value) is int and value > 0 else default
                for value, default in zip(asked, Rotation(), strict=True)
            )
        )

    @property
    def place(self) -> Place:
        history = self._content("history_visibility", "history_visibility") or "shared"
        is_readable = history in ("shared", "world_readable") and not self.encrypted
        public = is_readable and self._content("join_rules", "join_rule") == "public"
        partner = self.partner and f"matrix:{self.partner}"
        place = Place(f"matrix:{self.id}", self._account, None, public, partner, None, self.name)
        if self.space is None or partner:
            return place
        ids, server = self.space.lineage, self.space.as_server
        admitted = {server if id_ in ids else f"matrix:{id_}" for id_ in self._admitted()}
        if is_readable and server in admitted:
            groups = tuple(sorted(admitted))
            may_see = ("anyone",) if history == "world_readable" else groups
            place = place._replace(audience=Audience(may_see, groups))
        return place._replace(server=server, server_title=self.space.name)

    @property
    def name(self) -> str | None:
        name = text_field(self._state.get("name"), "content", "name")
        return name or text_field(self._state.get("canonical_alias"), "content", "alias")

    @property
    def as_server(self) -> str:
        """A space keeps its first id, and so its rules outlast an upgrade."""
        return f"matrix:{self.lineage[-1]}"

    @property
    def is_space(self) -> bool:
        return bool(self._content("create", "type") == "m.space")

    def is_moderated_by(self, user: str) -> bool:
        """As of the last sync."""
        return self.power_of(user, self._content("power_levels")) >= MODERATOR_LEVEL

    @property
    def predecessor(self) -> str:
        return str(self._content("create", "predecessor", "room_id"))

    @property
    def successor(self) -> str | None:
        return text_field(self._state.get("tombstone"), "content", "replacement_room")

    def power_of(self, user: str, levels: Json | None) -> float:
        creators = [field(self._state.get("create"), "sender")]
        version = self._content("create", "room_version") or "1"
        supreme = (
            [*creators, *(self._content("create", "additional_creators") or ())]
            if version not in _VERSIONS_WITH_PLAIN_CREATORS
            else []
        )
        if user in supreme:
            return math.inf
        if levels is None:
            return 100 if user in creators else 0
        level = field(levels, "users", user)
        with suppress(TypeError, ValueError):  # old rooms may spell levels as strings
            return int(levels.get("users_default", 0) if level is None else level)
        return 0

    def _admitted(self) -> list[str]:
        """The rooms whose members may join without an invitation."""
        allowed = self._content("join_rules", "allow")
        is_restricted = self._content("join_rules", "join_rule") in (
            "restricted",
            "knock_restricted",
        )
        return [
            str(field(rule, "room_id"))
            for rule in (allowed if is_restricted and isinstance(allowed, list) else ())
            if field(rule, "type") == "m.room_membership"
        ]

    def _content(self, kind: str, *path: str) -> Any:
        return field(self._state.get(kind), "content", *path)


class Rooms(dict[str, Room]):
    """The joined rooms by id."""

    def __init__(self, bot: Bot, server: Homeserver, account: str) -> None:
        self._bot, self._server, self._account = bot, server, account
        self._partners: dict[str, str | None] = {}

    def enter(self, room_id: str) -> Room:
        if room_id not in self:
            self[room_id] = Room(room_id, self._account)
        return self[room_id]

    async def members(self, room: Room, fresh: bool = False) -> dict[str, str]:
        if room.members is not None and not fresh:
            return room.members
        changes = room.member_changes
        answer = await self._server.get("rooms", room.id, "members", not_membership="leave")
        members = {e["state_key"]: field(e, "content", "membership") for e in answer["chunk"]}
        members = {user: how for user, how in members.items() if how in ("join", "invite")}
        room.names = {
            e["state_key"]: name
            for e in answer["chunk"]
            if (name := text_field(e, "content", "displayname"))
        }
        if changes == room.member_changes:
            room.members = members
        return members

    async def has_joined(self, room: Room, user: str) -> bool:
        return (await self.members(room)).get(user) == "join"

    async def name_of(self, room: Room, user: str) -> str | None:
        await self.members(room)
        return room.names.get(user) or localpart(user)

    async def called(self, room: Room, name: str) -> set[str]:
        members, name = await self.members(room), name.casefold()
        return {
            user
            for user in members
            if name in (localpart(user), room.names.get(user, "").casefold())
        }

    async def is_encrypted(self, room: Room) -> bool:
        """Asks, if need be, since encryption may have been turned on after the last sync."""
        if not room.encrypted:
            content = await self._server.state(room.id, "m.room.encryption")
            if content is not None:
                room.apply({"type": "m.room.encryption", "state_key": "", "content": content})
        return room.encrypted

    async def mark_direct(self, room_id: str, partner: str) -> None:
        await self._bot.memorise(f"matrix direct {room_id}", partner)
        self._partners[room_id] = partner

    async def first_partner(self, room: Room) -> str | None:
        """With whom it began as a direct chat."""
        if room.id not in self._partners:
            self._partners[room.id] = await self._bot.recall(f"matrix direct {room.id}")
        return self._partners[room.id]

    async def partner(self, room: Room, fresh: bool = False) -> str | None:
        """The same, as long as nobody else is in it."""
        partner = await self.first_partner(room)
        alone = partner and (await self.members(room, fresh)).keys() <= {partner, self._account}
        room.partner = partner if alone else None
        return room.partner

    async def moderates(self, user: str, room: Room) -> bool:
        levels = await self._server.state(room.id, "m.room.power_levels")
        is_ranked = room.power_of(user, levels) >= MODERATOR_LEVEL
        return is_ranked or await self.partner(room, fresh=True) == user

    async def lets_speak(self, room_id: str) -> bool:
        room = Room(room_id, self._account)
        state = await self._server.get("rooms", room_id, "state")
        for event in state:
            room.apply(event)
        levels = next((e["content"] for e in state if e["type"] == "m.room.power_levels"), None)
        kind = "m.room.encrypted" if room.encrypted else "m.room.message"
        needed = field(levels, "events", kind)
        needed = field(levels, "events_default") if needed is None else needed
        return bool(room.successor) or room.power_of(self._account, levels) >= int(needed or 0)


def localpart(user: str) -> str:
    return user[1:].partition(":")[0] if user.startswith("@") else ""
