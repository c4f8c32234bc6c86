"""Which space a room is part of. Anyone can list any room, so the room's side must agree."""

from typing import Self

from burble.formats.matrix import field
from burble_adapters.matrix import membership
from burble_adapters.matrix.connection import Connection
from burble_adapters.matrix.rooms import Room

LISTED = "listed"  # as a reason to join
_MOST_JOINED = 500  # rooms of one space


class Spaces:
    def __init__(self, link: Connection, chosen: dict[str, str | None]) -> None:
        self._link = link
        self._chosen = chosen  # by room: what its moderator has said

    @classmethod
    async def recalled(cls, link: Connection) -> Self:
        return cls(link, await link.bot.recall(f"matrix spaces {link.account}") or {})

    def listing(self, room: Room) -> list[Room]:
        """The bot's spaces that list a room."""
        rooms = self._link.rooms.values()
        return [] if room.is_space else [s for s in rooms if room.id in s.children and s.is_space]

    def rooms_of(self, space: Room) -> list[Room]:
        listed = filter(None, map(self._link.rooms.get, space.children))
        return [room for room in listed if room.space is space]

    def assign(self, room: Room) -> None:
        """A moderator's word goes first, then the room's main parent, then the oldest listing."""

        def rank(space: Room) -> tuple[bool, bool, int]:
            is_main = field(room.parents.get(space.id), "content", "canonical") is True
            listed_at = space.children[room.id]["origin_server_ts"]
            return not is_main, space.id not in room.parents, listed_at

        agreed = [space for space in self.listing(room) if self._agrees(room, space)]
        room.space = min(agreed, key=rank, default=None)

    async def choose(self, room: Room, space_id: str | None) -> None:
        self._chosen[room.id] = space_id
        await self._link.bot.memorise(f"matrix spaces {self._link.account}", dict(self._chosen))
        self.assign(room)

    async def join_rooms(self, space: Room) -> None:
        """Once for each listing, so that it stays out of a room that has sent it away."""
        link, key = self._link, f"matrix listed {space.id}"
        seen = await link.bot.recall(key) or []
        listed = dict(list(space.children.items())[:_MOST_JOINED])
        for room_id, listing in listed.items():
            if room_id not in seen and room_id not in link.rooms:
                await membership.join(link, room_id, str(listing["content"]["via"][0]), LISTED)
        if list(listed) != seen:
            await link.bot.memorise(key, list(listed))

    async def has_misled(self, room: Room) -> bool:
        """Whether it has just joined a room for a listing that the room does not agree with."""
        return room.space is None and await membership.joining(self._link, room.id) == LISTED

    def _agrees(self, room: Room, space: Room) -> bool:
        if room.id in self._chosen:
            return self._chosen[room.id] == space.id
        lister = space.children[room.id]["sender"]
        return space.id in room.parents or room.is_moderated_by(lister)
