"""What the core does with each type of event, apart from commands."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from burble.brain.directory import Directory
from burble.brain.screening import is_command
from burble.errors import StorageError
from burble.runtime.dispatcher import UNASKED_LIMIT, Dispatcher, Handler
from burble.runtime.outbox import Outbox
from burble.runtime.rate_limits import RateLimits
from burble.runtime.registry import Registry
from burble.sdk.context import Context
from burble.types.events import Deletion, Edit, Event, Message, Presence, Reply, Respond, Upgrade
from burble.types.record import Record
from burble.types.room import Room

log = logging.getLogger(__name__)


@dataclass
class _Turn:
    """What is said in answer to one message, by whichever plugin and in whichever way."""

    room: Room
    message: Message
    limits: RateLimits
    attempts: int = 0
    _allowed: bool = False

    async def permit(self, reply: Reply) -> Reply | None:
        message, self.attempts = self.message, self.attempts + 1
        if self.attempts == 1 and not message.backlog:
            self._allowed = await self.limits.claim(self.room, message.author, message.addressed)
        if not self._allowed:
            return None
        # Without its sources, it stays out of the room's record.
        return replace(reply, sources=()) if message.confidential else reply


@dataclass
class Handlers:
    directory: Directory
    registry: Registry
    outbox: Outbox
    limits: RateLimits
    dispatcher: Dispatcher
    counts: Counter[str]
    cancel_history: Callable[[str], object]

    def by_type(self) -> dict[type, Handler]:
        return {
            Message: self._message,
            Edit: _insisting(self._edit),
            Deletion: _insisting(self._deletion),
            Presence: _insisting(self._presence),
            Upgrade: _insisting(self._upgrade),
        }

    async def _message(self, message: Message, respond: Respond) -> None:
        """It goes to every observer, and then to each responder until one answers."""
        brain = await self.directory.brain(message.place, message.author, message.time)
        room, turn = brain.room, _Turn(brain.room, message, self.limits)
        self.counts["messages"] += 1
        await self._announce(room)
        if not message.confidential:
            said_at = message.time or self.directory.clock()
            self.directory.conversations.of(room).hear(message.id, message.text, said_at)
        listeners = [
            (plugin, Context(host, brain, message.author, respond, _permit=turn.permit))
            for plugin, host in self.registry.listeners
            if host.name not in room.disabled_plugins
        ]
        outage = None
        for plugin, context in listeners:
            for observer in plugin.observers:
                try:
                    await self.registry.guarded(
                        context.host, observer(context, message), StorageError
                    )
                except StorageError as error:
                    outage = error
        if outage:  # so that an adapter which can deliver the message again does
            raise outage
        attempts = turn.attempts
        for plugin, context in listeners if self._may_speak(room, message) else ():
            for responder in plugin.responders:
                if answer := await self.registry.guarded(context.host, responder(context, message)):
                    await context.say(answer)
                if turn.attempts > attempts:
                    return

    def _may_speak(self, room: Room, message: Message) -> bool:
        if message.backlog or is_command(message.text):
            return False
        if not self.limits.may_answer(room, message.author):
            return False
        return message.addressed or (
            not self.dispatcher.sheds(room.name, UNASKED_LIMIT, "dropped_unasked_replies")
            and self.limits.may_chime_in(room)
        )

    async def _edit(self, edit: Edit) -> None:
        """Like a deletion, it counts in a room that knows nothing yet: an import must heed it."""
        room = (await self.directory.brain(edit.place.room)).room
        await self._announce(room)
        edited = Record(edit.text, edit.id, edit.author, carrier=edit.edit_id)
        await self.directory.learner.edit(room, edited)

    async def _deletion(self, deletion: Deletion) -> None:
        brain = await self.directory.brain(deletion.place.room)
        deleted = await brain.forget.messages(deletion.ids)
        await deleted.run(scrub=False)

    async def _presence(self, presence: Presence) -> None:
        if not presence.present:
            self.cancel_history(presence.place.room)
            await self.directory.leave(presence.place.room)
        elif await self.directory.existing(presence.place.room):
            await self.directory.brain(presence.place)

    async def _upgrade(self, upgrade: Upgrade) -> None:
        await self.directory.move(upgrade.old_room, upgrade.place.room)

    async def _announce(self, room: Room) -> None:
        if room.needs_notice and self.registry.learns(room):
            await self.outbox.announce(room)


def _insisting(apply: Callable[[Any], Awaitable[None]]) -> Handler:
    """For what must not be lost, and so waits for the database to come back."""

    async def handle(event: Event, _: Respond) -> None:
        for attempt in count():
            try:
                return await apply(event)
            except StorageError as error:
                log.warning("%s Trying again.", error)
                await asyncio.sleep(min(0.25 * 2 ** min(attempt, 8), 30))

    return handle
