"""Which rooms the bot enters."""

import logging
from contextlib import suppress

from burble.formats.matrix import field
from burble_adapters.matrix.connection import Connection
from burble_adapters.matrix.homeserver import Json, MatrixError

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
    is_upgrade = any(room.successor == room_id for room in link.rooms.values())
    if link.settings.may_invite(inviter) or is_upgrade:
        if own and field(own[-1], "content", "is_direct") is True:
            await link.rooms.mark_direct(room_id, inviter)
        await join(link, room_id, inviter)
        return
    log.warning(
        "Refused an invitation from %s. To allow it, add them to matrix.inviters "
        "(BURBLE_MATRIX__INVITERS), restart, and have them invite again.",
        inviter,
    )
    with suppress(MatrixError):
        await link.server.post("rooms", room_id, "leave")


async def join(link: Connection, room_id: str, through: str) -> None:
    """`through` is a user whose server is in the room."""
    await link.bot.memorise(f"matrix joining {room_id}", True)
    try:
        await link.server.post("join", room_id, via=through.partition(":")[2])
    except MatrixError as error:
        log.warning("Could not join %s (%s). Invite the bot to it.", room_id, error)
    else:
        log.info("Joined %s", room_id)


async def is_joining(link: Connection, room_id: str) -> bool:
    """Whether the bot has asked to join, and has not yet come to its join in the timeline."""
    return bool(await link.bot.recall(f"matrix joining {room_id}"))


async def arrived(link: Connection, room_id: str) -> None:
    await link.bot.memorise(f"matrix joining {room_id}", False)
