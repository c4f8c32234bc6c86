"""The last few turns in a room. They live only in memory."""

from collections import deque

from cachetools import LRUCache

from burble.markov.model import TURNS_IN_CONTEXT
from burble.markov.recent import Recent
from burble.types.record import CONVERSATION_GAP
from burble.types.room import Room

_TURN_LENGTH = 2000
_RAPID = 60  # seconds
_RECENT_LINES = 16
_ROOMS_PER_MB = 40  # of the memory budget; beyond that, the quietest rooms start afresh


class Conversation:
    def __init__(self) -> None:
        self.recent = Recent()
        self._turns: deque[tuple[str | None, str]] = deque(maxlen=TURNS_IN_CONTEXT + 1)
        self._last_heard = 0.0
        self._lines: dict[int, tuple[str, int]] = {}  # by hash of author and text: id and time

    def hear(self, id_: str | None, text: str, time: float | None = None) -> None:
        """It starts afresh if the room has long been quiet."""
        if time is not None:
            if time - self._last_heard >= CONVERSATION_GAP:
                self._turns.clear()
            self._last_heard = time
        self._turns.append((id_, text[-_TURN_LENGTH:]))

    def say(self, id_: str | None, text: str) -> None:
        self.hear(id_, text)
        self.recent = self.recent.after(text)

    def is_rapid_repeat(self, id_: str, author: str, text: str, time: int) -> bool:
        """Whether the same person has only just said this."""
        line = hash((author, text.casefold()))
        first_id, last_time = self._lines.pop(line, (id_, time))
        if abs(time - last_time) > _RAPID:
            first_id = id_
        self._lines[line] = first_id, time
        if len(self._lines) > _RECENT_LINES:
            del self._lines[next(iter(self._lines))]
        return first_id != id_

    def texts(self, before: str | None = None) -> list[str]:
        """The turns in spoken order, leaving out the one with the id `before`."""
        return [text for id_, text in self._turns if text and (before is None or id_ != before)]

    def last_id(self, before: str | None = None) -> str | None:
        return next(
            (id_ for id_, _ in reversed(self._turns) if before is None or id_ != before), None
        )

    def drop_text(self) -> None:
        """After an erasure: keep the links between turns, but none of their words."""
        self._lines.clear()
        self._turns = deque(((id_, "") for id_, _ in self._turns), self._turns.maxlen)


class Conversations:
    def __init__(self, budget_mb: int) -> None:
        self._by_room = LRUCache[int, tuple[Conversation, int]](_ROOMS_PER_MB * budget_mb)

    def of(self, room: Room) -> Conversation:
        conversation, erasures = self._by_room.get(room.id) or (Conversation(), room.erasures)
        if room.erasures > erasures:
            conversation.drop_text()
        self._by_room[room.id] = conversation, max(erasures, room.erasures)
        return conversation
