"""The way of one event: a message goes to every observer, then to the first responder."""

import asyncio
import logging
from dataclasses import replace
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
        else:
            await self._insist(event)
        return None

    async def _on_message(self, message: Message, respond: Respond) -> None:
        bot = self._bot
        brain = await bot.brains.room(message.place)
        bot.counts["messages"] += 1
        await bot.announce(brain)
        brain.hear(message)
        contexts = [
            Context(host, brain, message.author, respond)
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
            await self._answer(contexts, message)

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

    async def _answer(self, contexts: list[Context[Any]], message: Message) -> None:
        for context in contexts:
            brain = context.brain
            for responder in context.host.plugin.responders:
                answer = await self._bot.guarded(context.host, responder(context, message))
                if not answer:
                    continue
                if not (await brain.members.standing(message.author)).ignored:
                    self._manners.spoke(
                        brain.room, message.author, self._bot.now(), message.addressed
                    )
                    if message.confidential and isinstance(answer, Reply):
                        answer = replace(answer, sources=())  # keeps it out of the room's record
                    await context.say(answer)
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
        if (brain := await brains.existing(room)) is None:
            return None
        if isinstance(event, Presence):
            await brains.room(event.place)
        elif isinstance(event, Edit):
            await brain.forget.edit(event.id, event.author, event.text, event.edit_id)
        elif brain.room.additions or brain.settings.listen:
            await (await brain.forget.by_ids(event.ids)).run(scrub=False)
        return None
