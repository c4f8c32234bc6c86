"""The course of one import, whether it reads files or a history."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from burble.brain.learn import Learner
from burble.brain.reply import Speech
from burble.errors import StorageError, UserError
from burble.storage import gate, imports, replies, rooms
from burble.storage.consent import FULL, Intake
from burble.storage.database import Connection, Database, chunks
from burble.storage.imports import HISTORY, Origin
from burble.types.record import Record, Report, Skip
from burble.types.room import Room

_STEP, _SHORT_STEP = 5000, 500  # rows: live talk waits for each transaction


class Running(NamedTuple):
    room: Room
    kind: str  # "file" or "history"
    report: Report


class Importer:
    def __init__(self, database: Database, learner: Learner, speech: Speech) -> None:
        self._database, self._learner, self._speech = database, learner, speech
        self.active: dict[int, Running] = {}

    async def begin(self, room: Room, origin: Origin, dry_run: bool = False) -> Intake:
        intake = self._learner.intake("history" if origin is HISTORY else "file")
        intake.uploader, intake.dry_run = origin.uploader, dry_run
        if not dry_run:
            async with self._database.write() as connection:
                await rooms.lock(connection, [room.id])
                intake.import_id = await imports.begin(connection, room.id, origin, intake.now)
        return intake

    @asynccontextmanager
    async def running(self, room: Room, intake: Intake, report: Report) -> AsyncIterator[None]:
        """Ends an import that has begun. If it is interrupted, the next of its origin goes on."""
        learned_before, refused_before = report.learned, report.skipped[FULL]
        self.active[id(intake)] = Running(room, intake.source, report)
        try:
            yield
        except Exception:
            with suppress(StorageError):
                await self._end(room, intake, imports.STOPPED)
            raise
        finally:
            del self.active[id(intake)]
        if report.learned - learned_before >= _STEP:
            await self._database.note_growth()
        if is_full := report.skipped[FULL] > refused_before:
            report.note(f"The room is full at {intake.quota(room)}; the rest was not read.")
        if await self._end(room, intake, imports.STOPPED if is_full else imports.DONE):
            report.import_id = intake.import_id if report.learned > learned_before else None
            await self._speech.prepare(room)

    async def admit(
        self, room: Room, items: Sequence[Record | Skip], intake: Intake, report: Report
    ) -> None:
        """Pass screened records through the gate, and count what becomes of them."""
        report.skipped.update(item.reason for item in items if isinstance(item, Skip))
        records = [item for item in items if isinstance(item, Record)]
        for some in chunks(records, _SHORT_STEP if self._learner.is_busy else _STEP):
            said = [(room.id, record) for record in some if record.sources is None]
            async with self.step(room, intake) as connection:
                if any(record.uploaded for record in some):
                    await imports.distrust(connection, intake.import_id)
                reasons = await gate.admit(connection, said, intake) if said else []
                for turn in some:
                    if turn.sources is not None and not intake.dry_run:
                        await replies.restore(connection, room.id, turn, intake)
            report.learned += reasons.count(None)
            report.skipped.update(filter(None, reasons))
            report.sample(record for (_, record), why in zip(said, reasons, strict=True) if not why)

    @asynccontextmanager
    async def step(self, room: Room, intake: Intake) -> AsyncIterator[Connection]:
        """A transaction of an import that nobody has stopped."""
        async with self._database.write(durable=False) as connection:
            await rooms.lock(connection, [room.id])
            if intake.import_id and await imports.is_stopped(connection, intake.import_id):
                raise UserError(
                    "The training has stopped, since it was undone or listening was turned off."
                )
            yield connection

    async def _end(self, room: Room, intake: Intake, how: str) -> bool:
        if intake.import_id is None:
            return False
        async with self._database.write() as connection:
            return await imports.end(connection, room.id, intake.import_id, how)
