"""A room's place on its server, as one person may see and change it."""

import asyncio
from dataclasses import dataclass

from burble.brain.brain import Brain
from burble.brain.directory import Directory
from burble.errors import UserError
from burble.sdk.adapter import Adapter


@dataclass
class Server:
    _directory: Directory
    _adapter: Adapter
    _brain: Brain
    _user: str

    @property
    def is_indivisible(self) -> bool:
        """Whether the bot can only leave all of it."""
        return self._adapter.joins_servers and self._brain.room.place.server is not None

    async def brain(self) -> Brain:
        """It holds the server's rules, and forgets in all of its rooms."""
        room, adapter = self._brain.room.name, self._adapter
        places = await adapter.server_rooms(room, None)
        await asyncio.gather(*map(self._directory.brain, places))  # which stores them
        readable = {place.room for place in await adapter.server_rooms(room, self._user)}
        return await self._directory.server_of(self._brain, None if adapter.is_local else readable)

    async def is_managed(self) -> bool:
        """Whether the person decides for all of it."""
        return await self._adapter.manages(self._brain.room.name, self._user)

    async def offers(self) -> dict[str, str]:
        """The servers that the room could be part of, each with its title."""
        return await self._adapter.offered_servers(self._brain.room.name)

    async def choose(self, server: str | None) -> None:
        """Make the room part of one of those, or of none."""
        place = await self._adapter.choose_server(self._brain.room.name, server)
        self._brain.room = (await self._directory.brain(place)).room

    async def leave(self, whole: bool) -> None:
        """Leave the room, or all of the server."""
        if (whole or self.is_indivisible) and not await self.is_managed():
            raise UserError("Only someone who manages this server can have me leave it.")
        await self._adapter.depart(self._brain.room.name, whole or self.is_indivisible)
