"""What all rooms share."""

import asyncio
import math
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal, NamedTuple

from burble.brain.models import Models
from burble.config import Config
from burble.conversation import Conversation
from burble.records import Record, Skip
from burble.screening import screen
from burble.storage import gate
from burble.storage.admission import Intake
from burble.storage.batching import Batcher
from burble.storage.database import Database
from burble.storage.rooms import Room

_CONVERSATIONS_PER_MB = 40  # of the memory budget; beyond that, the quietest rooms start afresh


@dataclass(frozen=True)
class Erased:
    """Tells a plugin what to forget. A field that is None does not narrow it down."""

    room: str | None = None
    user: str | None = None
    phrase: str | None = None
    message_ids: tuple[str, ...] | None = None


class Services:
    def __init__(self, config: Config, database: Database) -> None:
        self.config = config
        self.database = database
        self.models = Models(database, config.memory_budget_mb << 20)
        self._last_live = -math.inf
        self.rng = Random()
        self.clock: Callable[[], float] = time.time
        self.admit_live = Batcher(self._admit_live)
        self.erasure_listeners: list[Callable[[Erased], Awaitable[None]]] = []
        self._conversations: OrderedDict[int, tuple[Conversation, int]] = OrderedDict()

    def now(self) -> int:
        return int(self.clock())

    def instant(self) -> int:
        """Milliseconds, for telling which of two things happened first."""
        return int(1000 * self.clock())

    def intake(self, source: Literal["live", "history", "file"]) -> Intake:
        return Intake(self.config, self.now(), source)

    def rows_per_import_step(self) -> int:
        """Live talk waits for each of an import's transactions, so they shrink while it goes on."""
        return 500 if time.monotonic() - self._last_live < 60 else 5000

    async def tell(self, erased: Erased) -> None:
        for listener in self.erasure_listeners:
            await listener(erased)

    def conversation(self, room: Room) -> Conversation:
        talk, erasures = self._conversations.get(room.id) or (Conversation(), room.erasures)
        if room.erasures > erasures:
            talk.drop_text()
        self._conversations[room.id] = talk, max(erasures, room.erasures)
        self._conversations.move_to_end(room.id)
        if len(self._conversations) > _CONVERSATIONS_PER_MB * self.config.memory_budget_mb:
            self._conversations.popitem(last=False)
        return talk

    async def _admit_live(self, heard: list[tuple[Room, Record, bool]]) -> Sequence[str | None]:
        self._last_live = time.monotonic()
        entries = [(room.id, record) for room, record, _ in heard]
        intake = self.intake("live")
        intake.said_just_now = [record for _, record, is_backlog in heard if not is_backlog]

        def screen_all() -> list[Record | Skip]:
            for room, _, _ in heard:
                bool(room.blocked)  # compiled now, and not while the room is locked
            return screen([record for _, record in entries])

        screened = await asyncio.to_thread(screen_all)
        passed = [
            entry for entry, item in zip(entries, screened, strict=True) if isinstance(item, Record)
        ]
        reasons: list[str | None] = []
        if passed:
            async with self.database.write(durable=False) as connection:
                reasons = await gate.admit(connection, passed, intake)
        reason_of_next = iter(reasons)
        return [i.reason if isinstance(i, Skip) else next(reason_of_next) for i in screened]


class Asker(NamedTuple):
    """The person whose message or command is being handled."""

    user: str
    time: int


class Facet:
    """One side of a room's brain."""

    def __init__(self, services: Services, room: Room, asker: Asker | None = None) -> None:
        self._services = services
        self._database = services.database
        self._room = room
        self._asker = asker

    @property
    def _now(self) -> int:
        """By the platform's clock where possible, which is the one that dates messages."""
        return self._asker.time if self._asker else self._services.now()
