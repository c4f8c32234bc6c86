"""Learning from files, and writing a room out again."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Sequence
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from typing import IO

from burble.brain.importing import Importer
from burble.brain.screening import screen
from burble.config import Quota
from burble.formats.reading import fingerprint, read_batches
from burble.formats.saves import SaveWriter
from burble.formats.source import ReadOptions
from burble.storage import imports, messages, replies
from burble.storage.consent import FULL
from burble.storage.database import Database, chunks
from burble.storage.imports import Import, Origin
from burble.text.cleaning import redacted_file_name
from burble.types.events import Asker
from burble.types.file import File
from burble.types.record import Record, Report, Skip
from burble.types.room import Room, platform_of

Progress = Callable[[Report], Awaitable[None]]
Batch = list[Record | Skip]
_LABEL_LENGTH = 200
# Reading takes memory for each line, also for those that no quota counts.
_SKIPPED_PER_LEARNED, _ALWAYS_READ = 2, 100_000


class Train:
    """The files of one room."""

    def __init__(
        self, database: Database, importer: Importer, room: Room, quota: Quota, asker: Asker
    ) -> None:
        self._database, self._importer, self._room, self._quota = database, importer, room, quota
        # Whoever belongs to no platform is the operator.
        self._uploader = asker.user if platform_of(asker.user) else None

    async def files(
        self,
        files: Sequence[Path | File],
        options: ReadOptions | None = None,
        *,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> Report:
        """Learn files as one import. Running it again adds only what is missing."""
        room, report, options = self._room, Report(), self._limited(options or ReadOptions())
        origin = await asyncio.to_thread(_origin, files, options, self._uploader)
        screened = map(screen, read_batches(files, options, report))
        intake = await self._importer.begin(room, origin, dry_run)
        most_skipped = max(_SKIPPED_PER_LEARNED * self._quota.messages, _ALWAYS_READ)
        async with (
            self._importer.running(room, intake, report),
            aclosing(_ahead(screened)) as ready,
        ):
            async for items in ready:
                await self._importer.admit(room, items, intake, report)
                if progress:
                    await progress(report)
                if report.skipped[FULL]:
                    break
                if self._uploader and report.skipped.total() > most_skipped:
                    report.note("So much of it is skipped that the rest was not read.")
                    break
        return report

    async def listed(self) -> list[Import]:
        async with self._database.read() as connection:
            return await imports.every(connection, self._room.id)

    async def save(self, file: IO[bytes], name: str) -> int:
        """Write the room's own messages and its settings. Returns how many messages."""
        writer, room_id = SaveWriter(file, name), self._room.id
        for row_ids in chunks(await messages.in_spoken_order(self._database, room_id)):
            async with self._database.read() as connection:
                records = await messages.for_saving(connection, room_id, list(map(int, row_ids)))
                before = {r.previous for r in records if r.previous} - {r.id for r in records}
                turns = await replies.turns(connection, room_id, before)
            await asyncio.to_thread(writer.write, records, turns)
        return await asyncio.to_thread(writer.finish, self._room.settings)

    def _limited(self, options: ReadOptions) -> ReadOptions:
        most = self._quota.unpacked_bytes if self._uploader else options.unpacked_limit
        return replace(options, unpacked_limit=min(options.unpacked_limit, most), filters=True)


def _origin(files: Sequence[Path | File], options: ReadOptions, uploader: str | None) -> Origin:
    names = (redacted_file_name((file.name or str(file))[:_LABEL_LENGTH]) for file in files)
    return Origin(", ".join(names)[:_LABEL_LENGTH], fingerprint(files, options), uploader)


async def _ahead(batches: Iterator[Batch]) -> AsyncGenerator[Batch, None]:
    """Produce each batch in a thread, while the one before it is being stored."""
    upcoming = asyncio.ensure_future(asyncio.to_thread(next, batches, None))
    try:
        while (batch := await asyncio.shield(upcoming)) is not None:
            upcoming = asyncio.ensure_future(asyncio.to_thread(next, batches, None))
            yield batch
    finally:
        await asyncio.gather(upcoming, return_exceptions=True)
