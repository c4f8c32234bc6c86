"""Lets rooms speak from each other's messages. Text flows only to those who can read it anyway."""

from collections.abc import Sequence
from secrets import token_hex

from sqlalchemy.ext.asyncio import AsyncConnection

from burble.brain.services import Facet
from burble.errors import UserError
from burble.identities import Place
from burble.storage import chains, rooms, state
from burble.storage.rooms import Room

CODE_LIFETIME = 600  # seconds


class Links(Facet):
    async def offer(self) -> str:
        """A one-time code with which another room can link to this one."""
        code = f"{self._room.id}-{token_hex(6)}"
        async with self._database.write() as connection:
            expires = self._services.now() + CODE_LIFETIME
            await state.put(connection, f"link {self._room.id}", [code, expires])
        return code

    async def accept(self, code: str) -> Room:
        """Link to the room that gave a code, and return it."""
        async with self._database.write() as connection:
            own, other = await self._pair(connection, code)
            await state.pop(connection, f"link {other.id}")
            await rooms.link(connection, own, other)
            await rooms.link(connection, other, own)
        return other

    async def share(self, places: Sequence[Place]) -> list[Room]:
        """Pool rooms of one server. Returns those that are new to the pool."""
        async with self._database.write() as connection:
            await rooms.create(connection, places)
            found = await rooms.by_name(connection, [place.room for place in places])
            return [
                await rooms.change(
                    connection, found[p.room].id, shares_server=True, **rooms.columns_of(p)
                )
                for p in places
                if (p.public or p.audience) and not found[p.room].shares_server
            ]

    async def linked(self) -> list[Room]:
        """The other rooms that this one speaks from or to."""
        async with self._database.read() as connection:
            both = await rooms.pool(connection, self._room.id)
            both += await rooms.takers(connection, self._room.id)
        return list({room.id: room for room in both if room.id != self._room.id}.values())

    async def unlink(self) -> list[Room]:
        """Separate this room from all others, and return them."""
        others = await self.linked()
        async with self._database.write() as connection:
            await rooms.unlink(connection, self._room)
            await chains.taint(connection, [self._room.id])
        return others

    async def _pair(self, connection: AsyncConnection, code: str) -> tuple[Room, Room]:
        code = code.strip().lower()
        number = code.partition("-")[0]
        other_id = int(number) if number.isdecimal() and len(number) < 10 else 0
        locked = await rooms.lock(connection, [self._room.id, other_id])
        offered, expires = await state.get(connection, f"link {other_id}") or ("", 0)
        if offered != code or expires < self._services.now() or other_id not in locked:
            raise UserError(
                "That code is unknown, used or expired. Get a new one in the other room."
            )
        if other_id == self._room.id:
            raise UserError("Use the code in the other room.")
        own, other = locked[self._room.id], locked[other_id]
        if not (own.may_give_to(other) or other.may_give_to(own)):
            raise UserError(
                "Neither room is public, and text from a private, age-restricted or encrypted "
                "room goes only where all readers can read it already."
            )
        return own, other
