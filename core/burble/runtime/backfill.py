"""Reads rooms' histories in the background, and takes them up again after a restart."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from burble.brain.brain import Brain
from burble.brain.directory import Directory
from burble.brain.reconciling import Reconciler
from burble.errors import UserError
from burble.runtime.outbox import Outbox
from burble.sdk.adapter import Platforms
from burble.storage import imports, state
from burble.storage.consent import FULL, Intake
from burble.storage.imports import HISTORY
from burble.types.record import HistoryPage, Record, Report, counted
from burble.types.reply import Reply
from burble.types.room import Room, platform_of

_RETRIES = 5  # in a row, beyond those that a platform's library makes itself
_PROGRESS_PAUSE = 30  # seconds
log = logging.getLogger(__name__)
ShowProgress = Callable[[str], Awaitable[None]]


@dataclass
class Backfill:
    directory: Directory
    platforms: Platforms
    outbox: Outbox
    learns: Callable[[Room], bool]  # whether a room learns live talk, plugins considered
    _jobs: dict[str, asyncio.Task[None]] = field(default_factory=dict)  # by each room concerned
    _cancelled: set[asyncio.Task[None]] = field(default_factory=set)

    async def read(
        self, room: str, rooms: Sequence[str], user: str | None, progress: ShowProgress
    ) -> str:
        """Learn these rooms' histories, as asked for in `room`. Returns a summary."""
        concerned, report = {room, *rooms}, Report()
        if concerned & self._jobs.keys():
            raise UserError("I am already reading the history.")
        job = asyncio.create_task(self._read_all(rooms, user, report, progress))
        self._jobs |= dict.fromkeys(concerned, job)
        try:
            await job
        except asyncio.CancelledError:
            if job not in self._cancelled:
                raise  # the bot is stopping, and resumes when it starts again
            async with self.directory.database.write() as connection:
                await imports.stop_histories(connection, rooms)
            return f"Cancelled. {report.describe()}"
        finally:
            self._cancelled.discard(job)
            for name in concerned:
                del self._jobs[name]
        where = f" from {counted(len(rooms), 'room')}" if len(rooms) > 1 else " from the history"
        return report.describe(where=where)

    def cancel(self, room: str) -> bool:
        """Stop the job that concerns a room. Returns whether there was one."""
        if job := self._jobs.get(room):
            self._cancelled.add(job)
            job.cancel()
        return job is not None

    async def resume(self, platform: str) -> None:
        """Finish what was being read when the bot last stopped."""
        for name in await self._unfinished():
            room = await self.directory.existing(name) if platform_of(name) == platform else None
            is_waiting = room and self.platforms.serves(room) and name not in self._jobs
            if is_waiting and name in await self._unfinished():  # it may be stopped by now
                try:
                    summary = await self.read(name, [name], None, self._progress_in(name))
                except UserError as refusal:
                    summary = str(refusal)
                await self.outbox.notify(name, summary)

    async def catch_up(self, name: str, pages: AsyncIterator[HistoryPage], since: int) -> None:
        room = await self.directory.existing(name)
        if room is None or not (room.size or room.settings.listen):
            return
        # A notice that is posted only now cannot cover what was said before it.
        learns = room.announced and self.learns(room)
        reconciler, intake = Reconciler(self.directory, room), self.directory.learner.intake("live")
        await reconciler.list_heard(since)
        async for page in pages:
            items = await reconciler.apply(page)
            # Read anew, since listening may have been off for a while as this went on.
            room = await self.directory.existing(name) or room
            missed = [
                i for i in items if isinstance(i, Record) and (i.time or 0) >= room.listening_since
            ]
            await self.directory.importer.admit(room, missed if learns else [], intake, Report())
        await reconciler.finish(self.platforms.adapter(name).is_deleted)

    def _progress_in(self, room: str) -> ShowProgress:
        """In one message, which is edited now and then."""
        shown_id, shown_at = None, -math.inf

        async def show(text: str) -> None:
            nonlocal shown_id, shown_at
            if time.monotonic() - shown_at >= _PROGRESS_PAUSE:
                reply, shown_at = Reply(text, replaces=shown_id), time.monotonic()
                shown_id = await self.outbox.deliver(room, self.platforms.responder(room), reply)

        return show

    async def _unfinished(self) -> list[str]:
        async with self.directory.database.read() as connection:
            return await imports.rooms_reading_history(connection)

    async def _read_all(
        self, names: Sequence[str], user: str | None, report: Report, progress: ShowProgress
    ) -> None:
        importer = self.directory.importer
        brains = [await self.directory.brain(name) for name in names]
        # Listed at once, so that a restart resumes them all.
        intakes = [await importer.begin(brain.room, HISTORY) for brain in brains]
        for brain, intake in zip(brains, intakes, strict=True):
            try:
                async with importer.running(brain.room, intake, report):
                    await self._read_room(brain, user, intake, report, progress)
            except UserError as refusal:
                if len(brains) == 1:
                    raise
                report.note(str(refusal))

    async def _read_room(
        self, brain: Brain, user: str | None, intake: Intake, report: Report, progress: ShowProgress
    ) -> None:
        room, importer, failures = brain.room, self.directory.importer, 0
        adapter, cursor_key = self.platforms.adapter(room.name), imports.history_cursor(room.id)
        reconciler, refused_before = Reconciler(self.directory, room), report.skipped[FULL]
        await reconciler.list_heard(0)
        while True:
            try:
                async with importer.step(room, intake) as connection:
                    cursor = await state.get(connection, cursor_key)
                async for page in adapter.history(room.name, cursor, user or None):
                    await self._start_listening(brain, intake, page)
                    await importer.admit(room, await reconciler.apply(page), intake, report)
                    if report.skipped[FULL] > refused_before:
                        return
                    async with importer.step(room, intake) as connection:
                        await state.put(connection, cursor_key, page.cursor)
                    failures, learned = 0, counted(report.learned, "message")
                    await progress(f"Reading the history: {learned} learned so far.")
                await reconciler.finish(adapter.is_deleted)
                break
            except UserError:
                raise
            except Exception as error:
                log.exception("Reading the history of %s failed", room.name)
                if (failures := failures + 1) > _RETRIES:
                    raise UserError(
                        "Reading the history keeps failing. Ask again later, and I go on from here."
                    ) from error
                await asyncio.sleep(2 ** (failures - 1))
        if reconciler.edited or reconciler.deleted:
            edits, deletions = (
                counted(reconciler.edited, "edit"),
                counted(reconciler.deleted, "deletion"),
            )
            report.note(f"Caught up with {edits} and {deletions}.")

    async def _start_listening(self, brain: Brain, intake: Intake, page: HistoryPage) -> None:
        """Only once the history has proved readable."""
        if not brain.settings.listen:
            async with self.directory.importer.step(brain.room, intake):
                pass  # which raises if it was stopped meanwhile
            await brain.set({"listen": "on"})
        cause = brain.room.needs_notice and await self.outbox.announce(brain.room)
        if cause and any(isinstance(item, Record) for item in page.items):
            raise UserError(
                f"I learn nothing in {brain.room.title} until I can post a notice: {cause}."
            )
