"""Waiting for a person's answer, without holding up their room."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from burble.types.events import Clock, Erased, Message
from burble.types.reply import Respond

LONGEST_WAIT = 3600  # seconds
HOLDS_ROOM = 2  # seconds after which a command or a dialog carries on beside the room's queue


class Turn:
    """One event's time at the head of its room's queue."""

    def __init__(self, respond: Respond, knows_asker: bool = False) -> None:
        loop = asyncio.get_running_loop()
        self.respond = respond
        self.knows_asker = knows_asker  # whether `respond` can keep a reply private
        self.is_private = False  # whether even a refusal must be
        self.is_confidential = False  # whether it is in a private corner of its room
        self.released: asyncio.Future[None] = loop.create_future()
        self.done: asyncio.Future[bool] = loop.create_future()  # what the adapter is handed

    def release(self) -> None:
        """Let the room's next event begin."""
        if not self.released.done():
            self.released.set_result(None)

    def release_after(self, seconds: float) -> None:
        timer = asyncio.get_running_loop().call_later(seconds, self.release)
        self.released.add_done_callback(lambda _: timer.cancel())

    def end(self, succeeded: bool = True) -> None:
        self.release()
        if not self.done.done():
            self.done.set_result(succeeded)


class Heard(NamedTuple):
    text: str
    turn: Turn


@dataclass
class Dialog:
    """One question, and the wait for its answer."""

    asker: asyncio.Task[Any]
    room: str  # of the event, wherever the question has gone
    expires: float
    is_private: bool
    is_over: bool = False
    _heard: Heard | None = None
    _alarm: asyncio.Timeout | None = None

    async def answer(self, seconds: float) -> Heard | None:
        with suppress(TimeoutError):
            async with asyncio.timeout(None) as self._alarm:
                await asyncio.sleep(0 if self.is_over else min(seconds, LONGEST_WAIT))
        self.is_over = True
        return self._heard

    def end(self, heard: Heard | None = None) -> None:
        if not self.is_over:
            self.is_over, self._heard = True, heard
            if self._alarm:
                self._alarm.reschedule(0)


class Dialogs:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._waiting: dict[str, dict[str, Dialog]] = {}  # by user, then by room

    @contextmanager
    def expecting(
        self, home: str, room: str, user: str, seconds: float, is_private: bool
    ) -> Iterator[Dialog]:
        """It ends an earlier question to the same person in the room."""
        task, theirs = asyncio.current_task(), self._waiting.setdefault(user, {})
        assert task is not None
        if room in theirs:
            theirs[room].end()
        own = theirs[room] = Dialog(task, home, self._clock() + seconds, is_private)
        try:
            yield own
        finally:
            own.is_over = True
            if theirs.get(room) is own:
                del theirs[room]
                if not theirs:
                    del self._waiting[user]

    async def take(self, message: Message, turn: Turn) -> bool:
        """Hand a message to the dialog that waits for it. Returns whether one did."""
        theirs = self._waiting.get(message.author)
        if not theirs or message.backlog or not message.is_speech:
            return False
        waiting = theirs.get(message.place.room)
        if waiting is None and message.place.partner:  # where a private question has gone
            waiting = next((other for other in theirs.values() if other.is_private), None)
        if waiting is None or waiting.is_over:
            return False
        waiting.end(Heard(message.text, turn))
        turn.release_after(HOLDS_ROOM)
        await asyncio.wait([waiting.asker, turn.done], return_when=asyncio.FIRST_COMPLETED)
        return True

    async def on_erasure(self, erased: Erased) -> None:
        """Stops the functions that wait, which would store earlier answers afterwards."""
        if erased.message_ids is not None:
            return
        for user in [erased.user] if erased.user else self._waiting:
            for dialog in self._waiting.get(user, {}).values():
                if erased.room in (None, dialog.room) and not dialog.is_over:
                    dialog.is_over = True
                    dialog.asker.cancel()

    def expire(self) -> list[asyncio.Task[Any]]:
        """By the bot's clock, which a test can move. Returns the tasks that then go on."""
        everyone = [waiting for theirs in self._waiting.values() for waiting in theirs.values()]
        expired = [waiting for waiting in everyone if waiting.expires <= self._clock()]
        for waiting in expired:
            waiting.end()
        return [waiting.asker for waiting in expired]
