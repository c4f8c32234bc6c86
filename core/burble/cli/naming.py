"""Rooms as the operator names them."""

import re
from collections import Counter
from collections.abc import Sequence

from burble.brain.directory import Directory
from burble.errors import ConfigError, UserError
from burble.types.room import Room, platform_of

_SHOWN = 5  # of the rooms that a name could mean


def labels(rooms: Sequence[Room]) -> dict[int, str]:
    """By room: its title after its server's, or its id if that would mean another one too."""
    uses = Counter(_plain(room.full_title) for room in rooms)
    return {r.id: r.full_title if uses[_plain(r.full_title)] == 1 else r.name for r in rooms}


async def room_meant(
    directory: Directory, typed: str, create: bool = False, or_server: bool = False
) -> str:
    """The id of the room that a word names. With `create`, that may be a new one."""
    exact = await directory.existing(typed)
    if not exact and typed == "default":
        return typed
    rooms = [] if exact else await directory.rooms(with_servers=True)
    meant = [exact] if exact else _titled(rooms, typed)
    if len(meant) > 1:
        label = labels(meant)
        choices = " or ".join(sorted(f"'{label[room.id]}'" for room in meant)[:_SHOWN])
        raise UserError(f"{typed} could be {choices}.")
    if meant and meant[0].is_server and not or_server:
        raise UserError(f"{typed} is a whole server. Name one of its rooms.")
    if meant:
        return meant[0].name
    servers = [room for room in rooms if room.is_server]
    if not create or _titled(servers, typed.partition("/")[0]):
        raise UserError(f"There is no room {typed}. burble rooms lists the rooms.")
    _check_id(typed)
    return typed


def _titled(rooms: Sequence[Room], typed: str) -> list[Room]:
    named, wanted = [room for room in rooms if room.place.title], _plain(typed)
    in_full = [
        room
        for room in named
        if (room.place.server or room.is_server) and _plain(room.full_title) == wanted
    ]
    return in_full or [room for room in named if _plain(room.title) == wanted]


def _plain(title: str) -> str:
    return re.sub(r"\s*/\s*#?", "/", title.strip().removeprefix("#")).casefold()


def _check_id(name: str) -> None:
    from burble.runtime.loading import adapter_class  # slow to import

    if (platform := platform_of(name)) is None:
        return
    try:
        pattern = adapter_class(platform).room_ids
    except ConfigError:
        raise UserError(f"There is no platform {platform}. A local name has no colon.") from None
    if not re.fullmatch(pattern, name.partition(":")[2]):
        raise UserError(f"No {platform} room can have that id. burble rooms lists the rooms.")
