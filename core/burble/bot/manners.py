"""When the bot holds its tongue, whichever plugin wants to speak."""

from collections import OrderedDict, deque
from dataclasses import dataclass, field
from typing import TypeVar

from burble.storage.rooms import Room

# Another bot that does not say it is one would talk to this one for ever. People pause.
LONGEST_EXCHANGE = 50
_EXCHANGE_PAUSE = 120  # seconds
_REMEMBERED = 20_000
K = TypeVar("K")
V = TypeVar("V")


@dataclass
class _Exchange:
    times: deque[float] = field(default_factory=deque)  # of the replies in the last minute
    length: int = 0
    last: float = 0


class Manners:
    def __init__(self, replies_per_minute: int) -> None:
        self._per_minute = replies_per_minute
        self._exchanges: OrderedDict[tuple[int, str], _Exchange] = OrderedDict()
        self._last_unasked: OrderedDict[int, float] = OrderedDict()

    def may_chime_in(self, room: Room, now: float) -> bool:
        settings, last = room.settings, self._last_unasked.get(room.id)
        if last is not None and now - last < settings.cooldown:
            return False
        return not (settings.quiet and settings.quiet.cover(now))

    def may_answer(self, room: Room, user: str, now: float) -> bool:
        exchange = self._exchanges.get((room.id, user))
        if exchange is None or now - exchange.last >= _EXCHANGE_PAUSE:
            return True
        recent = sum(now - time < 60 for time in exchange.times)
        return recent < self._per_minute and exchange.length < LONGEST_EXCHANGE

    def spoke(self, room: Room, user: str, now: float, asked: bool) -> None:
        if not asked:
            _remember(self._last_unasked, room.id, now)
        if room.is_local:  # nobody there to annoy
            return
        exchange = self._exchanges.get((room.id, user))
        if exchange is None or now - exchange.last >= _EXCHANGE_PAUSE:
            exchange = _Exchange(deque(maxlen=self._per_minute))
        exchange.times.append(now)
        exchange.length, exchange.last = exchange.length + 1, now
        _remember(self._exchanges, (room.id, user), exchange)


def _remember(memory: OrderedDict[K, V], key: K, value: V) -> None:
    memory[key] = value
    memory.move_to_end(key)
    if len(memory) > _REMEMBERED:
        memory.popitem(last=False)
