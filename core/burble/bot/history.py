"""Reads rooms' histories in the background, and takes them up again after a restart."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from burble.bot.updating import Updating
from burble.brain.brain import Brain
from burble.brain.reconciling import Reconciler
from burble.errors import UserError
from burble.events import HistoryPage, Reply
from burble.identities import Place, platform_of
from burble.records import Record, Report, Skip, counted
from burble.screening import screen
from burble.storage import imports
from burble.storage.admission import FULL, Intake

if TYPE_CHECKING:
    from burble.bot.bot import Bot

_RETRIES = 5  # in a row, beyond those that a platform's library makes itself
log = logging.getLogger(__name__)
Tell = Callable[[str], Awaitable[object]]


class History:
    def __init__(self, bot: "Bot") -> None:
        self._bot = bot
        self._jobs: dict[str, asyncio.Task[None]] = {}  # by each room that a job concerns
        self._cancelled: set[asyncio.Task[None]] = set()

    async def read(
        self, room: str, places: Sequence[Place], user: str | None, progress: Tell
    ) -> str:
        """Learn these rooms' histories, as asked for in `room`. Returns a summary."""
        names = {room, *(place.room for place in places)}
        if names & self._jobs.keys():
            raise UserError("I am already reading the history.")
        report = Report()
        job = asyncio.create_task(self._read_all(places, user, report, progress))
        self._jobs |= dict.fromkeys(names, job)
        try:
            await job
        except asyncio.CancelledError:
            if job not in self._cancelled:
                raise  # the bot is stopping, and resumes when it starts again
            await self._stop_all(places)
            return f"Cancelled. {report.describe()}"
        finally:
            self._cancelled.discard(job)
            for name in names:
                del self._jobs[name]
        where = f" from {counted(len(places), 'room')}" if len(places) > 1 else " from the history"
        return report.describe(where=where)

    def cancel(self, room: str) -> bool:
        """Stop the job that concerns a room. Returns whether there was one."""
        if job := self._jobs.get(room):
            self._cancelled.add(job)
            job.cancel()
        return job is not None

    async def resume(self, platform: str) -> None:
        """Finish what was being read when the bot last stopped."""
        bot = self._bot
        unfinished = await self._unfinished()
        served = {room.name for room in await bot.served_rooms()} if unfinished else set()
        for room in unfinished:
            if room not in await self._unfinished():  # it was stopped while it waited
                continue
            if room in served and platform_of(room) == platform and room not in self._jobs:
                speaker = Updating(partial(bot.deliver, room, bot.responder(room)))
                try:
                    summary = await self.read(room, [Place(room)], None, speaker.progress)
                except UserError as refusal:
                    summary = str(refusal)
                await speaker.say(Reply(summary))

    async def catch_up(
        self, room: str, pages: Callable[[], AsyncIterator[HistoryPage]], since: int
    ) -> None:
        brain = await self._bot.brains.existing(room)
        if brain is None or not (brain.room.size or brain.settings.listen):
            return
        # Read before any notice is posted now, which cannot cover what was said before it.
        learns = brain.settings.listen and brain.room.announced
        reconciler, services = await self._reconciler(brain, since), self._bot.brains.services
        async for page, items in self._reconciled(brain, reconciler, pages()):
            if learns and page.items:
                await brain.train.admit(items, services.intake("live"), Report())

    async def _reconciler(self, brain: Brain, since: int) -> Reconciler:
        reconciler = Reconciler(self._bot.database, brain.room, brain.forget)
        await reconciler.list_heard(since)
        return reconciler

    async def _reconciled(
        self, brain: Brain, reconciler: Reconciler, pages: AsyncIterator[HistoryPage]
    ) -> AsyncIterator[tuple[HistoryPage, list[Record | Skip]]]:
        """Each page and its screened items, once its edits and deletions are applied."""
        asked_at = self._bot.brains.services.instant()
        async for page in pages:
            records = [item for item in page.items if isinstance(item, Record)]
            current = [*records, *page.only_compared]
            screened = (await asyncio.to_thread(screen, current))[: len(records)]
            if edited := [record for record in current if record.edited]:
                await reconciler.revise(edited, asked_at)
            if page.stretch:
                await reconciler.erase_missing(page.stretch)
            yield page, screened + [item for item in page.items if isinstance(item, Skip)]
        adapter = self._bot.adapter(brain.room.name)
        for carrier in reconciler.unseen_carriers:
            if await adapter.is_deleted(carrier):
                await reconciler.erase([carrier])

    async def _unfinished(self) -> list[str]:
        async with self._bot.database.read() as connection:
            return await imports.rooms_reading_history(connection)

    async def _read_all(
        self, places: Sequence[Place], user: str | None, report: Report, progress: Tell
    ) -> None:
        brains = [await self._bot.brains.room(place) for place in places]
        # Listed at once, so that a restart resumes them all.
        begun = [await brain.train.begin(imports.HISTORY) for brain in brains]
        for brain, import_id in zip(brains, begun, strict=True):
            try:
                intake = self._bot.brains.services.intake("history")
                intake.import_id = import_id
                async with brain.train.importing(intake, report):
                    await self._read_room(brain, user, intake, report, progress)
            except UserError as refusal:
                if len(brains) == 1:
                    raise
                report.note(str(refusal))

    async def _read_room(
        self, brain: Brain, user: str | None, intake: Intake, report: Report, progress: Tell
    ) -> None:
        room, failures, full = brain.room.name, 0, report.skipped[FULL]
        reconciler = await self._reconciler(brain, 0)
        while True:
            try:
                pages = self._bot.adapter(room).history(room, await brain.train.cursor(), user)
                pages = self._listening(brain, intake, pages)
                async for page, items in self._reconciled(brain, reconciler, pages):
                    await brain.train.admit(items, intake, report)
                    if report.skipped[FULL] > full:
                        return
                    await brain.train.move_cursor(page.cursor, intake)
                    failures = 0
                    await progress(
                        f"Reading the history: {counted(report.learned, 'message')} learned so far."
                    )
                if reconciler.edited or reconciler.deleted:
                    report.note(
                        f"Caught up with {counted(reconciler.edited, 'edit')} "
                        f"and {counted(reconciler.deleted, 'deletion')}."
                    )
                return
            except UserError:
                raise
            except Exception as error:
                log.exception("Reading the history of %s failed", room)
                if (failures := failures + 1) > _RETRIES:
                    raise UserError(
                        "Reading the history keeps failing. Ask again later, and I go on from here."
                    ) from error
                await asyncio.sleep(2 ** (failures - 1))

    async def _listening(
        self, brain: Brain, intake: Intake, pages: AsyncIterator[HistoryPage]
    ) -> AsyncIterator[HistoryPage]:
        """Turns listening on, but only once the history has proved readable."""
        async for page in pages:
            if not brain.settings.listen:
                await brain.train.admit([], intake, Report())  # which raises if it was stopped
                await brain.set({"listen": "on"})
            has_speech = any(isinstance(item, Record) for item in page.items)
            if (cause := await self._bot.announce(brain)) and has_speech:
                raise UserError(
                    f"I learn nothing in {brain.room.name} until I can post a notice: {cause}."
                )
            yield page

    async def _stop_all(self, places: Sequence[Place]) -> None:
        for place in places:
            train = (await self._bot.brains.room(place.room)).train
            for listed in await train.listed():
                if listed.label == imports.HISTORY.label and listed.state == imports.UNFINISHED:
                    await train.end(listed.id, imports.STOPPED)
