"""When the bot holds its tongue, whichever plugin wants to speak."""

import math
from collections import deque
from dataclasses import dataclass

from cachetools import LRUCache

from burble.storage import consent
from burble.storage.database import Database
from burble.types.events import Clock
from burble.types.room import Room

# Another bot that does not say it is one would talk to this one for ever. People pause.
LONGEST_EXCHANGE = 50
_EXCHANGE_PAUSE = 120  # seconds
_REMEMBERED = 20_000
TOO_FAST = "That is more than I may answer. Give me two minutes."


@dataclass
class _Exchange:
    times: deque[float]  # of the latest answers
    length: int = 0
    is_told: bool = False  # of having reached a limit


class RateLimits:
    def __init__(self, database: Database, clock: Clock, replies_per_minute: int) -> None:
        self._database, self._clock, self._per_minute = database, clock, replies_per_minute
        self._exchanges = LRUCache[tuple[int, str], _Exchange](_REMEMBERED)
        self._last_unasked = LRUCache[int, float](_REMEMBERED)

    def may_chime_in(self, room: Room) -> bool:
        settings, now = room.settings, self._clock()
        if now - self._last_unasked.get(room.id, -math.inf) < settings.cooldown:
            return False
        return not (settings.quiet and settings.quiet.cover(now))

    def may_answer(self, room: Room, user: str) -> bool:
        exchange, now = self._exchange(room, user), self._clock()
        recent = sum(now - time < 60 for time in exchange.times)
        return recent < self._per_minute and exchange.length < LONGEST_EXCHANGE

    def is_news(self, room: Room, user: str) -> bool:
        """Whether a person has had enough, and is yet to be told. True once until they pause."""
        exchange = self._exchange(room, user)
        if self.may_answer(room, user) or exchange.is_told:
            return False
        exchange.is_told = True
        return True

    async def claim(self, room: Room, user: str, asked: bool = True) -> bool:
        """Count one answer to a person, unless they are ignored or have had enough."""
        if not self.may_answer(room, user):
            return False
        if await consent.ignores(self._database, room, user):
            return False
        if not asked:
            self._last_unasked[room.id] = self._clock()
        if not room.is_local:  # where there is nobody to annoy
            exchange = self._exchanges[room.id, user] = self._exchange(room, user)
            exchange.times.append(self._clock())
            exchange.length += 1
        return True

    def _exchange(self, room: Room, user: str) -> _Exchange:
        exchange = self._exchanges.get((room.id, user))
        if exchange is None or self._clock() - exchange.times[-1] >= _EXCHANGE_PAUSE:
            return _Exchange(deque(maxlen=self._per_minute))
        return exchange
