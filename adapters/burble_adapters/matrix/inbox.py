"""Submits each room's timeline to the bot: whole, in order, and from the bot's join on."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from burble import Arrival, Deletion, Edit, Event, Message, Presence, StorageError, Upgrade
from burble.formats.matrix import edited_event, field
from burble_adapters.matrix import history, membership
from burble_adapters.matrix.connection import Connection
from burble_adapters.matrix.homeserver import Json
from burble_adapters.matrix.rooms import Room
from burble_adapters.matrix.sending import Sender
from burble_adapters.matrix.translating import Translator

STALE = 120  # seconds after which a message is learned, but no longer answered
MOST_UNREADABLE = 1000
log = logging.getLogger(__name__)
Receipts = list[asyncio.Future[bool]]


class Inbox:
    def __init__(self, link: Connection, translator: Translator, sender: Sender) -> None:
        self._link, self._translator, self._sender = link, translator, sender
        # Events whose keys may yet come, by id: the room, the event, and until when to answer it.
        self.unreadable: dict[str, tuple[str, Json, float]] = {}

    async def read(
        self, room: Room, timeline: Json, since: str | None, new: bool, backlog: bool
    ) -> Receipts:
        """One sync's part of a room, after the gap before it. `new` is a room not seen before."""
        link, events = self._link, timeline.get("events", [])
        has_join = any(membership.is_own_join(event, link.account) for event in events)
        outside = has_join or (new and bool(await membership.joining(link, room.id)))
        if since and timeline.get("limited") and not has_join:
            async for page in history.timeline(link, room, "f", since, timeline.get("prev_batch")):
                missed, outside = await self._after_join(room, page.events, outside)
                await settled(await self._submit(room, missed, backlog))
        events, _ = await self._after_join(room, events, has_join)
        return await self._submit(room, events, backlog)

    async def retry_unreadable(self) -> Receipts:
        receipts = []
        for event_id, (room_id, sealed, fresh_until) in list(self.unreadable.items()):
            [event] = await self._link.encryption.decrypt(room_id, [sealed])
            if self._must_wait(event, sealed) or event_id not in self.unreadable:
                continue
            del self.unreadable[event_id]
            if room := self._link.rooms.get(room_id):
                receipts += await self._submit_one(room, event, time.time() > fresh_until)
        return receipts

    async def _after_join(
        self, room: Room, events: list[Json], outside: bool
    ) -> tuple[list[Json], bool]:
        """The events that the bot was present for, and whether it is still outside after them."""
        # From the last join, since a timeline can reach back to before the bot was removed.
        for index, event in reversed([*enumerate(events if outside else ())]):
            if membership.is_own_join(event, self._link.account):
                await settled(self._carry_over(self._link.rooms.get(room.predecessor), room))
                await self._arrive(room)
                return events[index:], False
        return ([] if outside else events), outside

    async def _arrive(self, room: Room) -> None:
        link = self._link
        was_invited = await membership.joining(link, room.id)  # or else it made the room itself
        await membership.arrived(link, room.id)
        if was_invited and not room.is_space and room.predecessor not in link.rooms:
            await link.rooms.partner(room)  # which its place then names
            link.bot.submit(Arrival(room.place))

    async def _submit(self, room: Room, events: Sequence[Json], backlog: bool) -> Receipts:
        receipts = []
        decrypted = await self._link.encryption.decrypt(room.id, events)
        for event, sealed in zip(decrypted, events, strict=True):
            age = field(event, "unsigned", "age")
            fresh_for = 0 if backlog else STALE - (age / 1000 if isinstance(age, int) else 0)
            if self._must_wait(event, sealed):
                self.unreadable[event["event_id"]] = room.id, sealed, time.time() + fresh_for
                if len(self.unreadable) > MOST_UNREADABLE:
                    del self.unreadable[next(iter(self.unreadable))]
            elif event["type"] == "m.room.tombstone" and room.successor and "state_key" in event:
                if successor := self._link.rooms.get(room.successor):
                    receipts += self._carry_over(room, successor)
                elif not await membership.is_guest_chat(self._link, room):
                    via = event["sender"].partition(":")[2]
                    await membership.join(self._link, room.successor, via)
            else:
                receipts += await self._submit_one(room, event, fresh_for <= 0)
        return receipts

    async def _submit_one(self, room: Room, event: Json, backlog: bool) -> Receipts:
        try:
            translated = await self._translator.translate(room, event, backlog)
        except (LookupError, TypeError, ValueError, AttributeError):
            log.exception("Skipped a malformed event in %s", room.id)
            return []
        return [r for each in translated for r in await self._hand_over(room, event, each)]

    async def _hand_over(self, room: Room, event: Json, translated: Event) -> Receipts:
        bot = self._link.bot
        receipts = [bot.submit(translated, partial(self._sender.answer, room, event))]
        if isinstance(translated, Message) and receipts[0].done():  # shed, but a backlog never is
            await settled([bot.submit(replace(translated, backlog=True))])
            return []
        if isinstance(translated, Deletion):
            self.unreadable.pop(translated.ids[0], None)
            if successor := self._link.rooms.get(room.successor or ""):  # which has its messages
                receipts.append(
                    bot.submit(replace(translated, place=successor.place, backlog=True))
                )
        # Nothing else is run again, so the sync token need not wait for it.
        return receipts if isinstance(translated, Message | Edit | Deletion) else []

    def _must_wait(self, event: Json, sealed: Json) -> bool:
        """Whether its key is missing, or that of the message which it edits."""
        if sealed["type"] != "m.room.encrypted" or not sealed["content"]:
            return False
        return event is sealed or edited_event(event) in self.unreadable

    def _carry_over(self, old: Room | None, new: Room) -> Receipts:
        """Both rooms must name each other: anyone can create a room that claims a predecessor."""
        if old is None or old.successor != new.id or new.predecessor != old.id:
            return []
        bot = self._link.bot
        return [bot.submit(Upgrade(new.place, old.place.room)), bot.submit(Presence(new.place))]


async def settled(receipts: Receipts) -> None:
    for receipt in receipts:
        if not await asyncio.shield(receipt):
            raise StorageError("an event could not be stored")
