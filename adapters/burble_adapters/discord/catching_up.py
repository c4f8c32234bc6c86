"""Discord replays nothing after a gap, so each server's recent messages are read again."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import datetime, timedelta
from typing import Any

import discord
from burble import Bot, BurbleError, HistoryPage, Place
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
        self._one_at_a_time = asyncio.Lock()

    def hear(self, server: int, event_id: int, at_once: bool = False) -> None:
        """`at_once` for a command, since what was said before it was said under other rules."""
        noted = self._noted.get(server)
        if noted is not None and (at_once or event_id - noted > _NOTE_EVERY):
            self._noted[server] = event_id
            self._bot.spawn(self._bot.memorise(_key(server), event_id))

    def pause(self, server: int) -> None:
        self._noted.pop(server, None)

    async def run(self, server: int, places: list[Place], account: int) -> None:
        self.pause(server)
        now = discord.utils.utcnow()
        began = discord.utils.time_snowflake(now)
        async with self._one_at_a_time:
            last_heard = await self._bot.recall(_key(server)) or began
            for place in places:
                await self._read(place, now - WINDOW, last_heard, account)
            await self._bot.memorise(_key(server), began)
            self._noted[server] = began

    async def _read(self, place: Place, since: datetime, last_heard: int, account: int) -> None:
        async def pages() -> AsyncIterator[HistoryPage]:
            channel = await self._find_channel(snowflake_of(place.room))
            async for page in history.recent(channel, since, last_heard, account):
                yield page

        try:
            await self._bot.catch_up(place.room, pages(), int(since.timestamp()))
        except (BurbleError, discord.HTTPException, OSError) as error:
            cause = error if isinstance(error, BurbleError) else type(error).__name__
            log.warning("Could not catch up with %s (%s); /train history can", place.room, cause)


def _key(server: int) -> str:
    return f"discord heard {server}"
