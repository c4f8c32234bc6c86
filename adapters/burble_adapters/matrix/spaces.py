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
        self._closed: set[str] = set()  # rooms that it could not join; a restart tries again

    @classmethod
    async def recalled(cls, link: Connection) -> Self:
        return cls(link, await link.bot.recall(f"matrix spaces {link.account}") or {})

    def listing(self, room: Room) -> list[Room]:
        """The bot's spaces that list a room."""
        listers = (each for each in self._link.rooms.values() if room.id in each.children)
        return [each for each in listers if each.is_space and not self._is_replaced(each)]

    def rooms_of(self, space: Room) -> list[Room]:
        listed = filter(None, map(self._link.rooms.get, space.children))
        return [room for room in listed if room.space is space and room is not space]

    def assign(self, room: Room) -> None:
        """A moderator's word goes first, then the room's main parent, then the oldest listing."""

        def rank(space: Room) -> tuple[bool, bool, int]:
            claims = [room.parents[id_] for id_ in space.lineage if id_ in room.parents]
            is_main = any(field(claim, "content", "canonical") is True for claim in claims)
            return not is_main, not claims, space.children[room.id]["origin_server_ts"]

        listing = self.listing(room)
        for each in (room, *listing):
            each.lineage = self._lineage(each)
        agreed = [space for space in listing if self._agrees(room, space)]
        room.space = room if room.is_space else min(agreed, key=rank, default=None)

    async def choose(self, room: Room, space_id: str | None) -> None:
        self._chosen[room.id] = space_id
        await self._link.bot.memorise(f"matrix spaces {self._link.account}", dict(self._chosen))
        self.assign(room)

    async def join_rooms(self, space: Room) -> None:
        """Each once, so that it stays out of a room that has sent it away, until invited anew."""
        link, key = self._link, f"matrix listed {space.id}"
        before = await link.bot.recall(key) or []
        is_invited = await membership.joining(link, space.id)
        listed = dict(list(space.children.items())[:_MOST_JOINED])
        if is_invited:
            self._closed -= listed.keys()
        for room_id, listing in listed.items():
            is_due = (is_invited or room_id not in before) and room_id not in self._closed
            if is_due and room_id not in link.rooms:
                via = str(listing["content"]["via"][0])
                if not await membership.join(link, room_id, via, LISTED):
                    self._closed.add(room_id)
        entered = [id_ for id_ in listed if id_ in link.rooms or id_ not in self._closed]
        if entered != before:
            await link.bot.memorise(key, entered)

    async def has_misled(self, room: Room) -> bool:
        """Whether it has just joined a room for a listing that the room does not agree with."""
        is_apart = room.space is None or room.is_space
        return is_apart and await membership.joining(self._link, room.id) == LISTED

    def _agrees(self, room: Room, space: Room) -> bool:
        for id_ in room.lineage:
            if id_ in self._chosen:
                return self._chosen[id_] in space.lineage
        lister = space.children[room.id]["sender"]
        return not room.parents.keys().isdisjoint(space.lineage) or room.is_moderated_by(lister)

    def _lineage(self, room: Room) -> list[str]:
        ids = [room.id]
        while (old := self._link.rooms.get(room.predecessor)) and old.successor == room.id:
            if old.id in ids:
                break
            ids.append((room := old).id)
        return ids

    def _is_replaced(self, space: Room) -> bool:
        new = self._link.rooms.get(space.successor or "")
        return new is not None and new.predecessor == space.id
