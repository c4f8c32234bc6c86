"""The whole installation, as its operator sees it."""

from dataclasses import dataclass

from burble.brain.brain import Brain
from burble.brain.directory import Directory
from burble.brain.importing import Running
from burble.sdk.adapter import Finding, Platforms
from burble.sdk.ports import Outbox, Registry
from burble.storage import listing, rooms
from burble.storage.listing import Listed, Totals
from burble.types.room import Room

_MUTE_NAMED = 5


@dataclass
class Overview:
    _directory: Directory
    _platforms: Platforms
    _outbox: Outbox
    _registry: Registry

    async def totals(self) -> Totals:
        async with self._directory.database.read() as connection:
            return await listing.totals(connection)

    async def rooms(
        self, search: str = "", server: Room | None = None, offset: int = 0, count: int = 50
    ) -> list[Listed]:
        """Servers and rooms by name, without direct chats."""
        async with self._directory.database.read() as connection:
            return await listing.page(connection, search, server, offset, count)

    async def brain(self, room_id: int) -> Brain | None:
        """Of a room or a server, by the `id` of its `Room`."""
        async with self._directory.database.read() as connection:
            room = (await rooms.by_id(connection, [room_id])).get(room_id)
        return room and self._directory.brain_of(room)

    def running(self) -> list[Running]:
        """The files and histories that this process is reading."""
        return list(self._directory.importer.active.values())

    async def findings(self) -> list[Finding]:
        """How each platform is, and whatever else is wrong."""
        platforms = self._platforms
        found = [
            platforms.state_of(name) for name, a in platforms.adapters.items() if not a.is_local
        ]
        if not found:
            fix = "Set one up with burble init, and start it with burble run."
            found.append(Finding("No platform runs in this process.", fix))
        for name, cause in self._registry.broken.items():
            found.append(Finding(f"The plugin {name} is skipped: {cause}", "Repair or remove it."))
        for name in sorted(self._outbox.mute_rooms)[:_MUTE_NAMED]:
            if (room := await self._directory.existing(name)) and not room.is_direct:
                found.append(
                    Finding(f"The bot cannot speak in {room.full_title}.", "Let it post there.")
                )
        return found
