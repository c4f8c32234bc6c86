"""What the core does with each type of event, apart from commands."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any

from burble.brain.directory import Directory
from burble.brain.screening import is_command
from burble.errors import StorageError
from burble.runtime.dispatcher import UNASKED_LIMIT, Dispatcher, Handler
from burble.runtime.outbox import Outbox
from burble.runtime.rate_limits import TOO_FAST, RateLimits
from burble.runtime.registry import Registry
from burble.sdk.context import Context
from burble.sdk.dialogs import Dialogs, Turn
from burble.types.events import Deletion, Edit, Event, Message, Presence, Upgrade
from burble.types.record import Record
from burble.types.reply import Reply
from burble.types.room import Room

log = logging.getLogger(__name__)


@dataclass
class _Allowance:
    """For all that is said in answer to one event, by whichever plugin and in whichever way."""

    room: Room
    user: str
    limits: RateLimits
    is_asked: bool = True
    is_backlog: bool = False
    is_confidential: bool = False
    attempts: int = 0
    _allowed: bool = False

    async def permit(self, reply: Reply) -> Reply | None:
        self.attempts += 1
        if self.attempts == 1 and not self.is_backlog:
            self._allowed = await self.limits.claim(self.room, self.user, self.is_asked)
        if not self._allowed:
            return None
        # Without its sources, it stays out of the room's record.
        return replace(reply, sources=()) if self.is_confidential else reply


@dataclass
class Handlers:
    directory: Directory
    registry: Registry
    outbox: Outbox
    limits: RateLimits
    dispatcher: Dispatcher
    dialogs: Dialogs
    counts: Counter[str]
    cancel_history: Callable[[str], object]

    def by_type(self) -> dict[type, Handler]:
        return {
            Message: self._message,
            Edit: partial(self._stored_first, self._edit),
            Deletion: partial(self._stored_first, self._deletion),
            Presence: partial(self._stored_first, self._presence),
            Upgrade: partial(self._stored_first, self._upgrade),
            object: self._for_plugins,
        }

    async def _message(self, message: Message, turn: Turn) -> None:
        """It goes to every observer, and then to each responder until one answers."""
        if await self.dialogs.take(message, turn):
            return
        brain = await self.directory.brain(message.place, message.author, message.time)
        room = brain.room
        how = message.addressed, message.backlog, message.confidential
        allowance = _Allowance(room, message.author, self.limits, *how)
        self.counts["messages"] += 1
        await self.outbox.announce_if_learning(room)
        if message.is_speech and not message.confidential:
            said_at = message.time or self.directory.clock()
            self.directory.conversations.of(room).hear(message.id, message.text, said_at)
        listeners = [
            (plugin, Context(host, brain, message.author, turn, _permit=allowance.permit))
            for plugin, host in self.registry.listeners
            if host.name not in room.disabled_plugins
        ]
        outage = None
        for plugin, context in listeners:
            for observer in plugin.observers:
                try:
                    await self.registry.guarded(context, observer(context, message), StorageError)
                except StorageError as error:
                    outage = error
        if outage:  # so that an adapter which can deliver the message again does
            raise outage
        attempts = allowance.attempts
        if not message.confidential:
            await self._for_plugins(message, turn, allowance)
        if allowance.attempts > attempts:
            return
        is_live_question = message.addressed and not message.backlog
        if is_live_question and self.limits.is_news(room, message.author):
            await self.outbox.deliver(room.name, turn.respond, Reply(TOO_FAST))
        for plugin, context in listeners if self._may_speak(room, message) else ():
            for responder in plugin.responders:
                if answer := await self.registry.guarded(context, responder(context, message)):
                    await context.say(answer)
                if allowance.attempts > attempts:
                    return

    async def _for_plugins(
        self, event: Event, turn: Turn, allowance: _Allowance | None = None
    ) -> None:
        handlers = self.registry.handlers_of(type(event))
        if not handlers or getattr(event, "backlog", False):
            return
        user = getattr(event, "user", None) or getattr(event, "author", "")
        brain = await self.directory.brain(event.place, user)
        allowance = allowance or _Allowance(brain.room, user, self.limits)
        for host, handle in handlers:
            if host.name not in brain.room.disabled_plugins:
                context = Context(host, brain, user, turn, _permit=allowance.permit)
                if answer := await self.registry.guarded(context, handle(context, event)):
                    await context.say(answer)

    async def _stored_first(
        self, apply: Callable[[Any], Awaitable[None]], event: Event, turn: Turn
    ) -> None:
        """For what must not be lost, and so waits for the database to come back."""
        for attempt in count():
            try:
                await apply(event)
                break
            except StorageError as error:
                log.warning("%s Trying again.", error)
                await asyncio.sleep(min(0.25 * 2 ** min(attempt, 8), 30))
        await self._for_plugins(event, turn)

    def _may_speak(self, room: Room, message: Message) -> bool:
        if message.backlog or not message.is_speech or is_command(message.text):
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
        await self.outbox.announce_if_learning(room)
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
