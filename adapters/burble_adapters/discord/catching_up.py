"""Discord replays nothing after a gap, so each server's recent messages are read again."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import datetime, timedelta
from typing import Any

import aiohttp

import discord
from burble import Bot, BurbleError, HistoryPage, Place, UserError
from burble_adapters.discord import history
from burble_adapters.discord.translating import snowflake_of

WINDOW = timedelta(days=7)
DIRECT_CHATS = 0  # in the place of a server's id
_NOTE_EVERY = 60_000 << 22  # a minute, as a difference of ids
log = logging.getLogger(__name__)


class CatchUp:
    """Keeps the id of the last event heard from each server. What follows it was missed."""

    def __init__(self, bot: Bot, find_channel: Callable[[int], Awaitable[Any]]) -> None:
        self._bot, self._find_channel = bot, find_channel
        self._noted: dict[int, int] = {}  # only for the servers that are caught up
        self._unnoted: dict[int, int] = {}  # later ones, which are not stored yet
        self._gaps: Counter[int] = Counter()  # by server
        self._one_at_a_time = asyncio.Lock()

    def hear(self, server: int, event_id: int, at_once: bool = False) -> None:
        """`at_once` for a command, since what was said before it was said under other rules."""
        if (noted := self._noted.get(server)) is not None:
            self._unnoted[server] = event_id
        if at_once or (noted is not None and event_id - noted > _NOTE_EVERY):
            self._bot.spawn(self.note(None if at_once else server))

    async def note(self, only: int | None = None) -> None:
        """Store how far one server, or each, has been heard."""
        for server in list(self._unnoted) if only is None else [only]:
            if event_id := self._unnoted.pop(server, None):
                if server in self._noted:
                    self._noted[server] = event_id
                await self._bot.memorise(_key(server), event_id)

    def note_new_rules(self, server: int) -> None:
        """What was said until now may have been hidden from the bot on purpose."""
        self.hear(server, discord.utils.time_snowflake(discord.utils.utcnow()), at_once=True)

    def pause(self, server: int) -> None:
        self._noted.pop(server, None)
        self._gaps[server] += 1

    async def run(self, server: int, places: list[Place], account: int) -> None:
        self.pause(server)
        now, gap = discord.utils.utcnow(), self._gaps[server]
        began = discord.utils.time_snowflake(now)
        async with self._one_at_a_time:
            await self.note(server)
            last_heard = await self._bot.recall(_key(server)) or began
            owed_key = f"discord owed {server}"  # rooms that failed, each with its own last event
            owed_before, owed = await self._bot.recall(owed_key) or {}, {}
            for place in places:
                since = owed_before.get(place.room, last_heard)
                if not await self._read(place, now - WINDOW, since, account):
                    owed[place.room] = since
            if owed != owed_before:
                await self._bot.memorise(owed_key, owed)
            await self._bot.memorise(_key(server), began)
            if gap == self._gaps[server]:  # or else another gap has opened meanwhile
                self._noted[server] = began

    async def _read(self, place: Place, since: datetime, last_heard: int, account: int) -> bool:
        """Returns false if it is worth trying again. What the bot may not read is not for it."""

        async def pages() -> AsyncIterator[HistoryPage]:
            channel = await self._find_channel(snowflake_of(place.room))
            async for page in history.recent(channel, since, last_heard, account):
                yield page

        try:
            await self._bot.catch_up(place.room, pages(), int(since.timestamp()))
        except (BurbleError, discord.HTTPException, aiohttp.ClientError, OSError) as error:
            cause = error if isinstance(error, BurbleError) else type(error).__name__
            log.warning("Could not catch up with %s (%s); /train history can", place.room, cause)
            return isinstance(error, UserError | discord.Forbidden | discord.NotFound)
        return True


def _key(server: int) -> str:
    return f"discord heard {server}"
