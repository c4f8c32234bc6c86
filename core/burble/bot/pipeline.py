"""The way of one event: a message goes to every observer, then to the first responder."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from typing import TYPE_CHECKING, Any

from burble.bot.context import Context
from burble.bot.invoking import Invoker
from burble.bot.manners import Manners
from burble.bot.queues import UNASKED_LIMIT
from burble.brain.brain import Brain
from burble.errors import StorageError
from burble.events import (
    Deletion,
    Edit,
    Event,
    Invocation,
    Message,
    Presence,
    Reply,
    Respond,
    Upgrade,
)
from burble.screening import is_command

if TYPE_CHECKING:
    from burble.bot.bot import Bot

log = logging.getLogger(__name__)


@dataclass
class _Turn:
    """What is said in answer to one message, by whichever plugin and in whichever way."""

    brain: Brain
    message: Message
    manners: Manners
    clock: Callable[[], float]
    attempts: int = 0
    _allowed: bool = False

    async def permit(self, reply: Reply) -> Reply | None:
        self.attempts += 1
        if self.attempts == 1:
            self._allowed = await self._claim()
        if not self._allowed:
            return None
        # Without its sources, it stays out of the room's record.
        return replace(reply, sources=()) if self.message.confidential else reply

    async def _claim(self) -> bool:
        room, author, now = self.brain.room, self.message.author, self.clock()
        if self.message.backlog or not self.manners.may_answer(room, author, now):
            return False
        if (await self.brain.members.standing(author)).ignored:
            return False
        self.manners.spoke(room, author, now, self.message.addressed)
        return True


class Pipeline:
    def __init__(self, bot: "Bot") -> None:
        self._bot = bot
        self._manners = Manners(bot.config.replies_per_minute)
        self._invoker = Invoker(bot, self._manners)

    async def handle(self, event: Event, respond: Respond) -> asyncio.Task[None] | None:
        if isinstance(event, Message):
            await self._on_message(event, respond)
        elif isinstance(event, Invocation):
            return await self._invoker.start(event, respond)
        elif isinstance(event, Edit | Deletion | Presence | Upgrade):
            await self._insist(event)
        else:
            log.warning("Ignored an event of the unknown type %s", type(event).__name__)
        return None

    async def _on_message(self, message: Message, respond: Respond) -> None:
        bot = self._bot
        brain = (await bot.brains.room(message.place)).asked_by(message.author, message.time)
        bot.counts["messages"] += 1
        await bot.announce(brain)
        brain.hear(message)
        turn = _Turn(brain, message, self._manners, bot.now)
        contexts = [
            Context(host, brain, message.author, respond, _permit=turn.permit)
            for host in bot.listeners
            if host.name not in brain.room.disabled_plugins
        ]
        outage = None
        for context in contexts:
            for observer in context.host.plugin.observers:
                try:
                    await bot.guarded(context.host, observer(context, message), StorageError)
                except StorageError as error:
                    outage = error
        if outage:  # so that an adapter which can deliver the message again does
            raise outage
        if self._may_speak(brain, message):
            await self._answer(contexts, message, turn)

    def _may_speak(self, brain: Brain, message: Message) -> bool:
        bot, now = self._bot, self._bot.now()
        if message.backlog or is_command(message.text):
            return False
        if not self._manners.may_answer(brain.room, message.author, now):
            return False
        if message.addressed:
            return True
        if bot.queues.exceeds(message.place.room, UNASKED_LIMIT):
            bot.counts["dropped_unasked_replies"] += 1
            return False
        return self._manners.may_chime_in(brain.room, now)

    async def _answer(self, contexts: list[Context[Any]], message: Message, turn: _Turn) -> None:
        attempts = turn.attempts
        for context in contexts:
            for responder in context.host.plugin.responders:
                if answer := await self._bot.guarded(context.host, responder(context, message)):
                    await context.say(answer)
                if turn.attempts > attempts:
                    return

    async def _insist(self, event: Edit | Deletion | Presence | Upgrade) -> None:
        """A deletion must not be lost, so these wait for the database to come back."""
        for attempt in count():
            try:
                return await self._apply(event)
            except StorageError as error:
                log.warning("%s Trying again.", error)
                await asyncio.sleep(min(0.25 * 2 ** min(attempt, 8), 30))

    async def _apply(self, event: Edit | Deletion | Presence | Upgrade) -> None:
        brains, room = self._bot.brains, event.place.room
        if isinstance(event, Upgrade):
            return await brains.move(event.old_room, room)
        if isinstance(event, Presence) and not event.present:
            self._bot.history.cancel(room)
            return await brains.leave(room)
        if isinstance(event, Presence):
            if await brains.existing(room):
                await brains.room(event.place)
            return None
        # Also in a room that knows nothing yet, since a later import must heed these.
        brain = await brains.existing(room) or await brains.room(event.place)
        if isinstance(event, Edit):
            await self._bot.announce(brain)
            await brain.forget.edit(event.id, event.author, event.text, event.edit_id)
        else:
            deleted = await brain.forget.by_ids(event.ids)
            await deleted.run(scrub=False)
        return None
