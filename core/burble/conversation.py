"""The last few turns in a room. They live only in memory."""

from collections import deque

from burble.markov.model import PARROT_TURNS
from burble.markov.speaker import fingerprint
from burble.records import CONVERSATION_GAP

_RECENT_REPLIES = 500
_TURN_LENGTH = 2000
_RAPID = 60  # seconds
_RECENT_LINES = 16


class Conversation:
    def __init__(self) -> None:
        self.replies: deque[int] = deque(maxlen=_RECENT_REPLIES)  # as fingerprints
        self._turns: deque[tuple[str | None, str]] = deque(maxlen=PARROT_TURNS + 1)
        self._last_heard = 0.0
        self._lines: dict[int, tuple[str, int]] = {}  # by hash of author and text: id and time

    def pass_time(self, now: float) -> None:
        """Start afresh if the room has long been quiet."""
        if now - self._last_heard >= CONVERSATION_GAP:
            self._turns.clear()
        self._last_heard = now

    def hear(self, id_: str | None, text: str) -> None:
        self._turns.append((id_, text[-_TURN_LENGTH:]))

    def say(self, id_: str | None, text: str) -> None:
        self.hear(id_, text)
        self.replies.append(fingerprint(text))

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
