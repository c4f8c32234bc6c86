"""Which rooms the bot enters."""

import logging
import time
from contextlib import suppress

from burble.formats.matrix import field
from burble_adapters.matrix.connection import Connection
from burble_adapters.matrix.homeserver import Json, MatrixError
from burble_adapters.matrix.rooms import Room

_MOST_GUEST_CHATS, _MONTH = 3, 30 * 86400
log = logging.getLogger(__name__)


def is_own_join(event: Json, account: str) -> bool:
    """A change of name is a join too, but not from outside."""
    is_own = event.get("type") == "m.room.member" and event.get("state_key") == account
    was_inside = field(event, "unsigned", "prev_content", "membership") == "join"
    return is_own and field(event, "content", "membership") == "join" and not was_inside


async def answer_invitation(link: Connection, room_id: str, invitation: Json) -> None:
    events = field(invitation, "invite_state", "events") or ()
    own = [
        e for e in events if e.get("type") == "m.room.member" and e.get("state_key") == link.account
    ]
    inviter = str(own[-1].get("sender")) if own else "somebody"
    is_direct = bool(own) and field(own[-1], "content", "is_direct") is True
    is_allowed = link.settings.may_invite(inviter) or await _is_upgrade(link, room_id)
    if is_allowed or (is_direct and await _admit_guest(link, room_id, inviter)):
        if is_direct:
            await link.rooms.mark_direct(room_id, inviter)
        await join(link, room_id, inviter.partition(":")[2])
        return
    log.warning(
        "Refused an invitation from %s. To allow it, add them to matrix.inviters "
        "(BURBLE_MATRIX__INVITERS), restart, and have them invite again.",
        inviter,
    )
    with suppress(MatrixError):
        await leave(link, room_id)


async def _is_upgrade(link: Connection, room_id: str) -> bool:
    replaced = [room for room in link.rooms.values() if room.successor == room_id]
    return any([not await is_guest_chat(link, room) for room in replaced])


async def _admit_guest(link: Connection, room_id: str, inviter: str) -> bool:
    """Whoever shares a room with the bot may open a few direct chats. Each has a quota."""
    if not (link.settings.direct_chats and await _shares_a_room(link, inviter)):
        return False
    key, now = f"matrix guest chats {inviter}", time.time()
    opened = await link.bot.recall(key) or {}
    opened = {id_: at for id_, at in opened.items() if id_ in link.rooms or now - at < _MONTH}
    if len(opened.keys() - {room_id}) >= _MOST_GUEST_CHATS:
        return False
    await link.bot.memorise(key, opened | {room_id: now})
    return True


async def _shares_a_room(link: Connection, user: str) -> bool:
    for room in list(link.rooms.values()):
        with suppress(MatrixError):
            if not await link.rooms.first_partner(room) and await link.rooms.has_joined(room, user):
                return True
    return False


async def is_guest_chat(link: Connection, room: Room) -> bool:
    """Whether it began as a direct chat with somebody who may not invite the bot."""
    partner = await link.rooms.first_partner(room)
    return partner is not None and not link.settings.may_invite(partner)


async def may_stay(link: Connection, room: Room) -> bool:
    """A guest cannot turn a direct chat into a room, unless an inviter is there too."""
    if not await is_guest_chat(link, room):
        return True
    if await link.rooms.partner(room):
        return not room.is_space
    members = await link.rooms.members(room)
    joined = (user for user, how in members.items() if how == "join" and user != link.account)
    return any(map(link.settings.may_invite, joined))


async def join(link: Connection, room_id: str, via: str, why: str = "invited") -> bool:
    """`via` is a homeserver that is in the room."""
    await link.bot.memorise(f"matrix joining {room_id}", why)
    try:
        await link.server.post("join", room_id, via=via)
    except MatrixError as error:
        log.warning("Could not join %s (%s). Invite the bot to it.", room_id, error)
        return False
    log.info("Joined %s", room_id)
    return True


async def leave(link: Connection, room_id: str) -> None:
    await link.server.post("rooms", room_id, "leave")


async def joining(link: Connection, room_id: str) -> object:
    """Why the bot has asked to join, until it has come to its join in the timeline."""
    return await link.bot.recall(f"matrix joining {room_id}")


async def arrived(link: Connection, room_id: str) -> None:
    await link.bot.memorise(f"matrix joining {room_id}", False)
