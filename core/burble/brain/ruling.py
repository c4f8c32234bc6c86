"""Changes the rules of a room or a server: its settings, blocked phrases, people and plugins."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from burble.brain.blocklist import MOST_BLOCKED, too_many
from burble.brain.catalogue import Catalogue
from burble.errors import UserError
from burble.storage import consent, imports, rooms
from burble.storage.database import Connection, Database
from burble.types.record import counted
from burble.types.room import Room

_FOR_THE_SERVER = "for the whole server, and only scope=server changes that."


@dataclass
class Ruling:
    database: Database
    catalogue: Catalogue

    async def set(self, scope: Room, changes: Mapping[str, object]) -> list[str]:
        """Returns what to tell of each."""
        names = list(map(self.catalogue.full_name, changes))
        async with rooms.changing(self.database, scope) as (connection, before):
            own = self.catalogue.changed(before, changes)
            await rooms.change(connection, scope.id, settings=own)
            scope = await rooms.reread(connection, scope)
            if "listen" in names:
                await _heed_listening(connection, scope)
            affected = await rooms.within(connection, scope) if scope.is_server else []
        return [self._told(name, before, scope, affected) for name in names]

    async def block(self, scope: Room, phrases: Sequence[str], blocked: bool) -> int:
        """Returns for how many that is a change."""
        async with rooms.changing(self.database, scope) as (connection, scope):
            own, inherited = scope.own.blocked, scope.inherited.blocked
            if not blocked and await asyncio.to_thread(inherited.has_one_of, phrases):
                raise UserError(f"That is blocked {_FOR_THE_SERVER}")
            kept = await asyncio.to_thread(own.other_than, phrases)
            if blocked:
                kept += phrases
            if len(kept) > MOST_BLOCKED and blocked:
                raise too_many()
            await rooms.change(connection, scope.id, blocked=kept)
        return abs(len(kept) - len(own.phrases))

    async def ignore(self, scope: Room, user: str, ignored: bool) -> bool:
        """Returns whether that is a change."""
        async with rooms.changing(self.database, scope) as (connection, scope):
            standings = await consent.standings(connection, [user])
            if not ignored and standings.is_ignored(user, scope.server_id):
                raise UserError(f"They are ignored {_FOR_THE_SERVER}")
            await consent.change(connection, user, scope.id, ignored=ignored)
        return standings.is_ignored(user, scope.id) != ignored

    async def switch_plugin(self, scope: Room, name: str, on: bool) -> None:
        async with rooms.changing(self.database, scope) as (connection, scope):
            switches = {**scope.own.plugins, name: on}
            if on and scope.inherited.plugins.get(name, True):
                del switches[name]
            await rooms.change(connection, scope.id, plugins=switches)

    def _told(self, name: str, before: Room, scope: Room, affected: Sequence[Room]) -> str:
        setting = next(each for each in self.catalogue.listed(scope) if each.name == name)
        told = f"{name} is now {setting.value}"
        if name not in scope.own.settings:
            is_change = name in before.own.settings
            told = told if is_change else f"{name} was not set here, and stays {setting.value}"
            told += f" ({setting.source})"
        elif scope.is_server:
            told += " for the whole server"
        told += f", with order {scope.settings.order}." if name == "unit" else "."
        if name == "style" and self.catalogue.quotes(setting.value):
            told += " It quotes this room word for word: the copy guard is off."
        if apart := sum(
            room.own.settings.get(name, setting.value) != setting.value for room in affected
        ):
            told += f" That leaves out {counted(apart, 'room')} with another value set."
        return told


async def _heed_listening(connection: Connection, scope: Room) -> None:
    """When a server's listening is switched off, all of its rooms stop, whatever each has set."""
    is_off = scope.own.settings.get("listen") == "off"
    stopped = [r for r in await rooms.within(connection, scope) if is_off or not r.settings.listen]
    for room in stopped:
        if room.own.settings.get("listen") == "on":
            others = {name: value for name, value in room.own.settings.items() if name != "listen"}
            await rooms.change(connection, room.id, settings=others)
        await rooms.change(connection, room.id, announced=False)
    await imports.stop_histories(connection, [room.name for room in stopped])
