"""Lets rooms speak from each other's messages. Text flows only to those who can read it anyway."""

from collections.abc import Sequence
from secrets import token_hex

from burble.errors import UserError
from burble.storage import pools, rooms, snapshots, state
from burble.storage.database import Connection, Database
from burble.types.room import Room

CODE_LIFETIME = 600  # seconds


class Links:
    def __init__(self, database: Database, room: Room, now: int) -> None:
        self._database, self._room, self._now = database, room, now

    async def offer(self) -> str:
        """A one-time code with which another room can link to this one."""
        code = f"{self._room.id}-{token_hex(6)}"
        async with self._database.write() as connection:
            expires = self._now + CODE_LIFETIME
            await state.put(connection, f"link {self._room.id}", [code, expires])
        return code

    async def offering(self, code: str) -> Room:
        """The room that gave a code."""
        async with self._database.write() as connection:
            return (await self._pair(connection, code))[1]

    async def accept(self, code: str) -> Room:
        """Link to the room that gave a code, and return it."""
        async with self._database.write() as connection:
            own, other = await self._pair(connection, code)
            await state.pop(connection, f"link {other.id}")
            await pools.link(connection, own, other)
            await pools.link(connection, other, own)
        return other

    async def share(self, names: Sequence[str]) -> list[Room]:
        """Pool rooms of this one's server. Returns those that are new to the pool."""
        async with self._database.write() as connection:
            found = await rooms.by_name(connection, names)
            joining = [
                room
                for room in found.values()
                if room.place.server == self._room.place.server and not room.shares_server
                if room.place.public or room.place.audience
            ]
            for room in joining:
                await rooms.change(connection, room.id, shares_server=True)
        return joining

    async def linked(self) -> list[Room]:
        """The other rooms that this one speaks from or to."""
        async with self._database.read() as connection:
            both = await pools.of(connection, self._room.id)
            both += await pools.takers(connection, self._room.id)
        return list({room.id: room for room in both if room.id != self._room.id}.values())

    async def unlink(self) -> list[Room]:
        """Separate this room from all others, and return them."""
        others = await self.linked()
        async with self._database.write() as connection:
            await pools.unlink(connection, self._room)
            await snapshots.taint(connection, [self._room.id])
        return others

    async def _pair(self, connection: Connection, code: str) -> tuple[Room, Room]:
        code = code.strip().lower()
        number = code.partition("-")[0]
        other_id = int(number) if number.isdecimal() and len(number) < 10 else 0
        locked = await rooms.lock(connection, [self._room.id, other_id])
        offered, expires = await state.get(connection, f"link {other_id}") or ("", 0)
        if offered != code or expires < self._now or other_id not in locked:
            raise UserError(
                "That code is unknown, used or expired. Get a new one in the other room."
            )
        if other_id == self._room.id:
            raise UserError("Use the code in the other room.")
        own, other = locked[self._room.id], locked[other_id]
        if not (own.place.may_give_to(other.place) or other.place.may_give_to(own.place)):
            raise UserError(
                "Neither room is public, and text from a private, age-restricted or encrypted "
                "room goes only where all readers can read it already."
            )
        return own, other
