"""Reads a room's past from new to old: only so does a homeserver fetch it from the others."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any, NamedTuple

from burble import HistoryPage, Record, Skip, UserError
from burble.formats.matrix import edited_event, field, time_of
from burble_adapters.matrix.connection import Connection
from burble_adapters.matrix.homeserver import Json, MatrixError
from burble_adapters.matrix.rooms import Room
from burble_adapters.matrix.translating import Translator

_PAGE = 100  # as many as Synapse asks another server for
_MESSAGES = ("m.room.message", "m.room.encrypted")


class Page(NamedTuple):
    events: list[Json]
    start: str
    end: str | None  # None at the last page


async def timeline(
    link: Connection, room: Room, direction: str, start: str | None, stop: str | None
) -> AsyncIterator[Page]:
    """`direction` is "f" or "b". Pages midway can be empty: only a missing token marks the end."""
    while True:
        query: Json = {"dir": direction, "limit": _PAGE, "from": start, "to": stop}
        page = await link.server.get("rooms", room.id, "messages", **query)
        end = None if page.get("end") == start else page.get("end")
        yield Page(page["chunk"], start or page["start"], end)
        if end is None:
            return
        start = end


async def pages(
    link: Connection, translator: Translator, room: Room, cursor: Any
) -> AsyncIterator[HistoryPage]:
    """The cursor has the token of the newest event read, and the gaps below that, newest first.

    The lowest gap is never closed: another server may only have been out of reach.
    """
    known = cursor or {"top": None, "gaps": []}
    top, gaps = known["top"], [[None, known["top"]], *known["gaps"]]
    reading = _Reading(link, translator, room)
    try:
        for gap in list(gaps):
            async for page, items in reading.descend(*gap):
                top = top if gap[0] else page.start
                gap[0] = page.end or page.start
                if page.end is None and gap[1]:
                    gaps.remove(gap)
                yield HistoryPage(items, {"top": top, "gaps": gaps})
    except MatrixError as error:
        if error.code == "M_FORBIDDEN":
            raise UserError("I may not read this room's history.") from error
        raise


class _Reading:
    def __init__(self, link: Connection, translator: Translator, room: Room) -> None:
        self._link, self._translator, self._room = link, translator, room
        self._edits: dict[tuple[str, str], Json] = {}  # the latest, by message and sender

    async def descend(
        self, start: str | None, stop: str | None
    ) -> AsyncIterator[tuple[Page, list[Record | Skip]]]:
        """A page waits for the next, which holds the turn before its first."""
        waiting: tuple[Page, list[Json]] | None = None
        async for page in timeline(self._link, self._room, "b", start, stop):
            said = await self._messages(page.events)
            if waiting:
                yield waiting[0], await asyncio.to_thread(self._items, waiting[1], said[-1:])
            waiting = page, said
        if waiting:
            yield waiting[0], await asyncio.to_thread(self._items, waiting[1], [])

    async def _messages(self, newest_first: list[Json]) -> list[Json]:
        """In spoken order, without the edits, which are kept for their messages."""
        sealed = [event for event in newest_first if event.get("type") in _MESSAGES]
        bundled = (field(event, "unsigned", "m.relations", "m.replace") for event in sealed)
        latest_edits = [edit for edit in bundled if field(edit, "content")]
        events = await self._link.encryption.decrypt(self._room.id, latest_edits + sealed)
        for event in events:
            target = edited_event(event)
            if target and isinstance(field(event, "content", "m.new_content"), dict):
                self._edits.setdefault((target, event["sender"]), event)
        return [e for e in events[len(latest_edits) :] if not edited_event(e)][::-1]

    def _items(self, events: list[Json], before: list[Json]) -> list[Record | Skip]:
        items: list[Record | Skip] = []
        for above, event in zip([*(before or [{}]), *events], events, strict=False):
            edit = self._edits.pop((event["event_id"], event["sender"]), None)
            said = self._translator.speech(event, edit)
            if isinstance(said, Record):
                said.follow(above.get("event_id"), time_of(above))
            items.append(said)
        return items
