"""Runs plugins' stored jobs when they are due, in the process that serves their room."""

import asyncio
import logging
from dataclasses import dataclass

from burble.brain.directory import Directory
from burble.runtime.dispatcher import Background
from burble.runtime.outbox import Outbox
from burble.runtime.registry import Registry
from burble.sdk.adapter import Platforms
from burble.sdk.context import Context
from burble.sdk.dialogs import LONGEST_WAIT, Turn
from burble.sdk.jobs import next_time
from burble.storage import jobs, rooms
from burble.types.room import Room

_RETRY_AFTER = LONGEST_WAIT + 600  # seconds after which a job runs again, if its process died
log = logging.getLogger(__name__)


@dataclass
class Scheduler:
    directory: Directory
    registry: Registry
    platforms: Platforms
    outbox: Outbox
    background: Background

    async def start_due(self) -> list[asyncio.Future[bool]]:
        """Returns a future for each job, which is set once it has run or asks someone."""
        plugins, database, now = (
            self.registry.plugins,
            self.directory.database,
            self.directory.clock(),
        )
        if not any(loaded.plugin.jobs for loaded in plugins.values()):
            return []
        async with database.read() as connection:
            due = await jobs.due(connection, now)
            homes = await rooms.by_id(connection, {job.room_id for job in due}) if due else {}
        started = []
        for job in due:
            if (room := homes.get(job.room_id)) and self._may_run(job, room):
                then = next_time(job.cron, now) if job.cron else int(now) + _RETRY_AFTER
                async with database.write() as connection:
                    is_ours = await jobs.move(connection, job, then)
                if is_ours:
                    turn = Turn(self.platforms.responder(room.name))
                    self.background.spawn(self._run(job._replace(due=then), room, turn))
                    started.append(turn.done)
        return started

    def _may_run(self, job: jobs.Job, room: Room) -> bool:
        loaded = self.registry.plugins.get(job.plugin)
        if not loaded or job.job not in loaded.plugin.jobs or job.plugin in room.disabled_plugins:
            return False
        return (
            self.platforms.serves(room)
            and self.platforms.adapter(room.name).name in self.platforms.online
        )

    async def _run(self, job: jobs.Job, room: Room, turn: Turn) -> None:
        plugin, host = self.registry.plugins[job.plugin]
        context = Context(host, self.directory.brain_of(room, job.author), job.author, turn)
        try:
            if answer := await self.registry.guarded(
                context, plugin.jobs[job.job](context, job.value)
            ):
                await context.say(answer)
            if not job.cron and not (answer and room.name in self.outbox.mute_rooms):
                async with self.directory.database.write() as connection:
                    await jobs.move(connection, job, None)
        finally:
            turn.end()
