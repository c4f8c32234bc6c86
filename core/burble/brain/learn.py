"""Learning what is said live, and the edits to it."""

import asyncio
import math
import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

from burble.brain.conversation import Conversation
from burble.brain.forget import Tell
from burble.brain.screening import screen
from burble.config import Config
from burble.storage import gate
from burble.storage.consent import Intake
from burble.storage.database import Batcher, Database
from burble.types.events import Clock, Erased, Message
from burble.types.record import Record, Skip
from burble.types.room import Room

_BUSY_FOR = 60  # seconds after a live message, in which imports take short steps


class _Heard(NamedTuple):
    room: Room
    record: Record
    is_backlog: bool


class Learner:
    def __init__(self, database: Database, config: Config, clock: Clock, tell: Tell) -> None:
        self._database, self._config, self._clock, self._tell = database, config, clock, tell
        self._admit = Batcher(self._admit_all)  # so that all rooms share their commits
        self._last_heard = -math.inf

    @property
    def is_busy(self) -> bool:
        return time.monotonic() - self._last_heard < _BUSY_FOR

    def intake(self, source: Literal["live", "history", "file"]) -> Intake:
        return Intake(self._config, int(self._clock()), source)

    async def learn(self, room: Room, message: Message, talk: Conversation) -> str | None:
        """Returns None once it is stored, or else the reason why not."""
        if not room.settings.listen or message.confidential or message.place.room != room.name:
            return "while not listening"
        if not message.is_speech:
            return "actions and files"
        said_at = message.time or int(self._clock())
        if talk.is_rapid_repeat(message.id, message.author, message.text, said_at):
            return "repeated"
        record = Record(message.text, message.id, message.author, None, said_at, message.reply_to)
        record.previous, record.carrier = talk.last_id(before=message.id), message.carrier
        return await self._admit(_Heard(room, record, message.backlog))

    async def edit(self, room: Room, new: Record, as_of: float | None = None) -> bool:
        """Replace a message's words, if the editor is its author. Returns whether it had others.

        Words that were read from a history `as_of` a time yield to an edit since.
        """
        if isinstance((await asyncio.to_thread(screen, [new]))[0], Skip):
            new.text = ""
        async with self._database.write() as connection:
            was_learned = await gate.edit(
                connection, room.id, new, self.intake("live"), self._clock(), as_of
            )
        if was_learned:
            await self._tell(Erased(room.name, message_ids=(str(new.id),)))
        return was_learned

    async def _admit_all(self, batch: list[_Heard]) -> Sequence[str | None]:
        self._last_heard = time.monotonic()
        screened = await asyncio.to_thread(_screen, batch)
        passed = [
            heard for heard, item in zip(batch, screened, strict=True) if item is heard.record
        ]
        intake, reasons = self.intake("live"), list[str | None]()
        intake.said_just_now = [heard.record for heard in passed if not heard.is_backlog]
        if passed:
            async with self._database.write(durable=False) as connection:
                entries = [(heard.room.id, heard.record) for heard in passed]
                reasons = await gate.admit(connection, entries, intake)
        reason_of_next = iter(reasons)
        return [i.reason if isinstance(i, Skip) else next(reason_of_next) for i in screened]


def _screen(batch: list[_Heard]) -> list[Record | Skip]:
    for heard in batch:
        if heard.room.blocked.phrases:
            heard.room.blocked.found_in("")  # compiles them now, and not while the room is locked
    return screen([heard.record for heard in batch])
