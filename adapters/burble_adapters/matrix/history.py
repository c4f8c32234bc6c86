"""Pages through a room's timeline, from old to new."""

import asyncio
import json
from collections.abc import AsyncIterator

from burble import CONVERSATION_GAP, Edit, HistoryPage, Record, Skip, UserError, matrix_events
from burble_adapters.matrix.connection import Connection
from burble_adapters.matrix.homeserver import Json, MatrixError
from burble_adapters.matrix.rooms import Room
from burble_adapters.matrix.translating import Translator

_PAGE = 200
_ONLY_MESSAGES = json.dumps(
    {"types": ["m.room.message", "m.room.encrypted"], "lazy_load_members": True}
)


async def timeline(
    link: Connection,
    room: Room,
    start: str | None,
    stop: str | None = None,
    only: str | None = None,
) -> AsyncIterator[tuple[list[Json], str | None]]:
    """Each page's events, and the token to go on from. Only a missing token marks the end."""
    while True:
        query = {"dir": "f", "limit": _PAGE, "from": start, "to": stop, "filter": only}
        page = await link.server.get("rooms", room.id, "messages", **query)  # type: ignore[arg-type]
        yield page["chunk"], page.get("end") or start
        if page.get("end") in (None, start):
            return
        start = page["end"]


async def pages(
    link: Connection, translator: Translator, room: Room, cursor: str | None
) -> AsyncIterator[HistoryPage]:
    above: Json = {}
    try:
        async for sealed, token in timeline(link, room, cursor, only=_ONLY_MESSAGES):
            events = await link.encryption.decrypt(room.id, sealed)
            items = await asyncio.to_thread(_items, translator, room, events, above)
            above = events[-1] if events else above
            yield HistoryPage(items, token)
    except MatrixError as error:
        if error.code == "M_FORBIDDEN":
            raise UserError("I may not read this room's history.") from error
        raise


def _items(
    translator: Translator, room: Room, events: list[Json], above: Json
) -> list[Record | Skip | Edit]:
    items: list[Record | Skip | Edit] = []
    for event in events:
        said = matrix_events.speech(event)
        if matrix_events.edited_event(event):
            items += filter(None, [translator.edit(room, event)])
            continue
        if isinstance(said, Record) and translator.is_command(event):
            said = Skip("commands")
        if isinstance(said, Record):
            said.text = translator.text(event)
            if (
                event["origin_server_ts"] - above.get("origin_server_ts", 0)
                < 1000 * CONVERSATION_GAP
            ):
                said.previous = above.get("event_id")
        items.append(said)
        above = event
    return items
