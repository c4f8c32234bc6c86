"""What becomes of a room's rules when it changes its server. Nothing ends or is erased unseen."""

from typing import Any

from burble.storage import consent, rooms, state
from burble.storage.database import Connection
from burble.types.room import Room
from burble.types.rules import layered


def note_key(room: Room) -> str:
    return f"parted {room.id}"


async def change_server(connection: Connection, before: Room) -> None:
    """Called once the room's row names its new server, or none."""
    if before.place.server:
        await _keep_inherited(connection, before)
    room = await rooms.reread(connection, before)
    if room.place.server is None:
        return
    parting = await state.pop(connection, note_key(room))
    if parting and parting["server"] == room.place.server:
        await _give_back(connection, room, parting)
    elif room.size and room.settings.retention != before.settings.retention:
        retention = {"retention": before.settings.as_text()["retention"]}
        await rooms.change(connection, room.id, settings={**room.own.settings, **retention})


async def _keep_inherited(connection: Connection, room: Room) -> None:
    """All but listening becomes its own, with a note of what that was."""
    own, inherited = room.own, room.inherited
    settings = layered({k: v for k, v in inherited.settings.items() if k != "listen"}, own.settings)
    ignored = await consent.ignored(connection, room.server_id) if room.server_id else []
    parting = {
        "server": room.place.server,
        "pooled": room.shares_server,
        "settings": dict(settings.items() - own.settings.items()),
        "plugins": {k: v for k, v in inherited.plugins.items() if k not in own.plugins},
        "blocked": [*{*inherited.blocked.phrases} - {*own.blocked.phrases}],
        "ignored": [*{*ignored} - {*await consent.ignored(connection, room.id)}],
    }
    await state.put(connection, note_key(room), parting)
    await rooms.change(
        connection,
        room.id,
        settings=settings,
        blocked=room.blocked.phrases,
        plugins={**inherited.plugins, **own.plugins},
        shares_server=False,
    )
    for author in ignored:
        await consent.change(connection, author, room.id, ignored=True)


async def _give_back(connection: Connection, room: Room, parting: dict[str, Any]) -> None:
    """It is back, and inherits again whatever it has not changed meanwhile."""
    await rooms.change(
        connection,
        room.id,
        settings=dict(room.own.settings.items() - parting["settings"].items()),
        plugins=dict(room.own.plugins.items() - parting["plugins"].items()),
        blocked=[phrase for phrase in room.own.blocked.phrases if phrase not in parting["blocked"]],
        shares_server=parting["pooled"],
    )
    for author in parting["ignored"]:
        await consent.change(connection, author, room.id, ignored=False)
