"""Delivers what the bot says, and keeps the record of it."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from weakref import WeakValueDictionary

from burble.brain.directory import Directory
from burble.errors import BurbleError, CannotSpeakError
from burble.runtime.menus import Menus
from burble.sdk.adapter import Platforms
from burble.storage import replies, rooms
from burble.types.markdown import Markdown
from burble.types.record import Record, new_id
from burble.types.reply import Reply, Respond, without_controls
from burble.types.room import Room, platform_of

_SEND_TIMEOUT = 600  # seconds: enough for a large upload or a long rate limit
_NOTICE = (
    "I now learn from this room: I store each message's text, author and time, and mix them into "
    "my replies. To stay out, use {0}privacy opt-out; to erase what I have of yours, {0}forget me."
)
log = logging.getLogger(__name__)


class Outbox:
    def __init__(
        self,
        directory: Directory,
        platforms: Platforms,
        learns: Callable[[Room], bool],
        counts: Counter[str],
    ) -> None:
        self._learns = learns
        self._directory, self._platforms, self._counts = directory, platforms, counts
        self.menus = Menus(directory.database, directory.clock)
        self.withdraw_buttons = self.menus.withdraw
        self.mute_rooms: set[str] = set()
        self._announcing = WeakValueDictionary[str, asyncio.Lock]()

    async def send(
        self, room: Room, respond: Respond, reply: Reply, plugin: str, user: str, pressed: str
    ) -> str | None:
        """Deliver a reply, and record it if the model made it."""
        reply_id = await self.deliver(room.name, respond, self._fitted(room, reply))
        if reply.buttons and room.name not in self.mute_rooms:
            await self.menus.offer(room, reply_id or new_id(), reply, plugin, user, pressed)
        if reply.sources and not reply.private and room.name not in self.mute_rooms:
            self._counts["replies"] += 1
            talk, now = self._directory.conversations.of(room), int(self._directory.clock())
            turn = Record(str(reply.text), reply_id or new_id(), time=now, previous=talk.last_id())
            talk.say(turn.id, turn.text)
            async with self._directory.database.write(durable=False) as connection:
                await replies.record(connection, room.id, turn, reply.sources)
        return reply_id

    async def deliver(self, room: str, respond: Respond, reply: Reply) -> str | None:
        try:
            async with asyncio.timeout(_SEND_TIMEOUT):
                reply_id = await respond(without_controls(reply))
        except CannotSpeakError as error:
            self._report_mute(room, error)
            return None
        self.mute_rooms.discard(room)
        return reply_id

    async def notify(self, room: str, text: str) -> None:
        try:
            await self.deliver(room, self._platforms.responder(room), Reply(text))
        except BurbleError as error:
            log.warning("Cannot post a notice in %s: %s", room, error)

    async def announce_if_learning(self, room: Room) -> None:
        if room.needs_notice and self._learns(room):
            await self.announce(room)

    async def announce(self, room: Room) -> str | None:
        """Tell a room that it is learned from, once. Returns why that failed, if it did."""
        adapter = self._platforms.adapters.get(platform_of(room.name) or "")
        async with self._announcing.setdefault(room.name, asyncio.Lock()):
            current = await self._directory.existing(room.name)
            if not (adapter and current and current.needs_notice):
                return None
            notice = _NOTICE.format(adapter.prefix)
            if policy := self._directory.config.privacy_policy:
                notice += f" Policy: {policy}"
            try:
                await asyncio.wait_for(adapter.responder(room.name)(Reply(notice)), _SEND_TIMEOUT)
            except Exception as error:
                cause = str(error) if isinstance(error, BurbleError) else type(error).__name__
                self._report_mute(room.name, cause)
                return cause
            async with rooms.changing(self._directory.database, room) as (connection, current):
                now, listens = int(self._directory.clock()), current.settings.listen
                await rooms.change(connection, room.id, announced=listens, listening_since=now)
        return None

    def _fitted(self, room: Room, reply: Reply) -> Reply:
        """With words for what the platform cannot show."""
        if not (reply.buttons or reply.ping):
            return reply
        adapter, text = self._platforms.adapter(room.name), reply.text
        if reply.ping and not adapter.has_pings:
            text = Markdown("{}: {}", adapter.spell(reply.ping), text)
        if reply.buttons and not adapter.has_buttons and not reply.confirmation:
            text = Markdown.lines([text, *reply.choices(adapter.prefix)])
        return replace(reply, text=text)

    def _report_mute(self, room: str, cause: object) -> None:
        if room not in self.mute_rooms:
            log.warning("Cannot speak in %s: %s", room, cause)
        self.mute_rooms.add(room)
