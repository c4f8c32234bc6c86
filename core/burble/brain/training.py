"""Learning in bulk, from files and histories, and writing a room out again."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from sqlalchemy.ext.asyncio import AsyncConnection

from burble.brain.services import Facet
from burble.errors import StorageError, UserError
from burble.identities import platform_of
from burble.markov.model import Layout
from burble.readers.reading import fingerprint, read_batches
from burble.readers.source import ReadOptions
from burble.readers.unpacking import File
from burble.records import Record, Report, Skip
from burble.saves import SaveWriter
from burble.screening import screen
from burble.storage import gate, imports, messages, replies, rooms, state
from burble.storage.admission import FULL, Intake
from burble.storage.database import chunks
from burble.storage.imports import Import, Origin
from burble.text.cleaning import redacted_file_name

Progress = Callable[[Report], Awaitable[None]]
Batch = list[Record | Skip]
_LABEL_LENGTH = 200
# Reading takes memory for each line, also for those that no quota counts.
_READ_PER_LEARNED, _ALWAYS_READ = 2, 100_000


class Training(Facet):
    async def files(
        self,
        files: Sequence[Path | File],
        options: ReadOptions | None = None,
        *,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> Report:
        """Learn files as one import. Running it again adds only what is missing."""
        report, options = Report(), self.limited(options or ReadOptions())
        origin = await asyncio.to_thread(_origin, files, options, self._uploader)
        screened = map(screen, read_batches(files, options, report))
        intake = self._services.intake("file")
        intake.uploader, intake.dry_run = self._uploader, dry_run
        if not dry_run:
            intake.import_id = await self.begin(origin)
        most_read = _READ_PER_LEARNED * intake.quota(self._room).messages
        async with self.importing(intake, report), aclosing(_ahead(screened)) as ready:
            async for items in ready:
                for some in chunks(items, self._services.rows_per_import_step()):
                    await self.admit(some, intake, report)
                if progress:
                    await progress(report)
                if report.skipped[FULL]:
                    break
                if self._uploader and report.skipped.total() > max(most_read, _ALWAYS_READ):
                    report.note("So much of it is skipped that the rest was not read.")
                    break
        return report

    def limited(self, options: ReadOptions) -> ReadOptions:
        """A member's upload may unpack only so far."""
        if self._uploader is None:
            return options
        most = self._services.intake("file").quota(self._room).unpacked_bytes
        return replace(options, unpacked_limit=min(options.unpacked_limit, most))

    @property
    def _uploader(self) -> str | None:
        """Whoever belongs to no platform is the operator."""
        return self._asker.user if self._asker and platform_of(self._asker.user) else None

    async def listed(self) -> list[Import]:
        async with self._database.read() as connection:
            return await imports.every(connection, self._room.id)

    @asynccontextmanager
    async def importing(self, intake: Intake, report: Report) -> AsyncIterator[None]:
        """Ends an import that has begun, however it goes."""
        if intake.import_id is None:  # a dry run
            yield
            return
        before = report.learned, report.skipped[FULL]
        try:
            yield
        except Exception:
            with suppress(StorageError):
                await self.end(intake.import_id, imports.STOPPED)
            raise
        full = report.skipped[FULL] > before[1]
        if full:
            report.note(f"The room is full at {intake.quota(self._room)}; the rest was not read.")
        is_listed = await self.end(intake.import_id, imports.STOPPED if full else imports.DONE)
        if is_listed and report.learned > before[0]:
            report.import_id = intake.import_id
        await self.prepare()

    async def begin(self, origin: Origin) -> int:
        async with self._database.write() as connection:
            await rooms.lock(connection, [self._room.id])
            return await imports.begin(connection, self._room.id, origin, self._services.now())

    async def end(self, import_id: int, how: str) -> bool:
        async with self._database.write() as connection:
            return await imports.end(connection, self._room.id, import_id, how)

    async def prepare(self) -> None:
        """Compile the room's chain now, rather than at its next reply."""
        async with self._database.read() as connection:
            pool = await rooms.pool(connection, self._room.id)
        for room in pool:
            if room.id == self._room.id:
                await self._services.models.prepare(
                    speaking_pool(room, pool), Layout.of(room.settings)
                )

    async def admit(self, items: Sequence[Record | Skip], intake: Intake, report: Report) -> None:
        """Pass screened records through the gate, and count what becomes of them."""
        report.skipped.update(item.reason for item in items if isinstance(item, Skip))
        records = [item for item in items if isinstance(item, Record)]
        said = [(self._room.id, record) for record in records if record.sources is None]
        async with self._continuing(intake) as connection:
            if any(record.uploaded for record in records):
                await imports.distrust(connection, intake.import_id)
            reasons = await gate.admit(connection, said, intake) if said else []
            for turn in records if len(said) < len(records) and not intake.dry_run else ():
                if turn.sources is not None:
                    await replies.restore(connection, self._room.id, turn, intake)
        report.learned += reasons.count(None)
        report.skipped.update(filter(None, reasons))
        report.sample(record for (_, record), why in zip(said, reasons, strict=True) if not why)

    async def cursor(self) -> Any:
        """Where the last reading of the room's history stopped."""
        async with self._database.read() as connection:
            return await state.get(connection, imports.history_cursor(self._room.id))

    async def move_cursor(self, cursor: object, intake: Intake) -> None:
        async with self._continuing(intake) as connection:
            await state.put(connection, imports.history_cursor(self._room.id), cursor)

    async def save(self, file: IO[bytes], name: str) -> int:
        """Write the room's own messages and its settings. Returns how many messages."""
        writer = SaveWriter(file, name)
        for chunk in chunks(await self._spoken_order()):
            ids = list(map(int, chunk))
            async with self._database.read() as connection:
                found = await messages.records(connection, messages.with_ids(ids))
                for row_id in await messages.uploaded_among(connection, list(found)):
                    found[row_id].uploaded = True
                records = [found[id_] for id_ in ids if id_ in found]
                before = {r.previous for r in records if r.previous} - {r.id for r in records}
                turns = await replies.turns(connection, self._room.id, before)
            await asyncio.to_thread(writer.write, records, turns)
        return await asyncio.to_thread(writer.finish, self._room.settings)

    async def stop_history(self) -> None:
        async with self._database.write() as connection:
            await rooms.lock(connection, [self._room.id])
            await imports.stop(connection, self._room.id, fingerprint=imports.HISTORY.fingerprint)

    @asynccontextmanager
    async def _continuing(self, intake: Intake) -> AsyncIterator[AsyncConnection]:
        """A transaction of an import that nobody has stopped."""
        async with self._database.write(durable=False) as connection:
            await rooms.lock(connection, [self._room.id])
            if intake.import_id and await imports.is_stopped(connection, intake.import_id):
                raise UserError(
                    "The training has stopped, since it was undone or listening was turned off."
                )
            yield connection

    async def _spoken_order(self) -> Any:
        pages = [
            np.array([tuple(row) for row in rows], np.int64)
            async for rows in messages.pages(self._database, messages.ages(self._room.id))
        ]

        def order() -> Any:
            ids, times = np.concatenate([np.empty((0, 2), np.int64), *pages]).T
            return ids[times.argsort(kind="stable")]

        return await asyncio.to_thread(order)


def _origin(files: Sequence[Path | File], options: ReadOptions, uploader: str | None) -> Origin:
    names = (redacted_file_name((file.name or str(file))[:_LABEL_LENGTH]) for file in files)
    return Origin(", ".join(names)[:_LABEL_LENGTH], fingerprint(files, options), uploader)


def speaking_pool(room: rooms.Room, pool: list[rooms.Room]) -> list[rooms.Room]:
    """The parrot quotes, so it never draws on another room."""
    return [room] if room.settings.style == "parrot" else pool


async def _ahead(batches: Iterator[Batch]) -> AsyncGenerator[Batch, None]:
    """Produce each batch in a thread, while the one before it is being stored."""
    upcoming = asyncio.ensure_future(asyncio.to_thread(next, batches, None))
    try:
        while (batch := await asyncio.shield(upcoming)) is not None:
            upcoming = asyncio.ensure_future(asyncio.to_thread(next, batches, None))
            yield batch
    finally:
        await asyncio.gather(upcoming, return_exceptions=True)
