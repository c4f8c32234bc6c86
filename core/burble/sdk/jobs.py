"""How a plugin has one of its `job` functions called later."""

from collections.abc import Awaitable, Callable, Collection
from datetime import UTC, datetime, timedelta
from secrets import token_hex
from typing import Any
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from burble.errors import UserError
from burble.formats.authors import full_name
from burble.storage import jobs
from burble.storage.database import Database
from burble.types.events import Clock

MOST_JOBS = 100  # of one plugin, for one person or for nobody, in one room
_FURTHEST = timedelta(days=3660)
Action = Callable[..., Awaitable[object]]


class Jobs:
    """Of one person in a room, or of the room. Each call that adds one returns its key.

    A job takes the place of an earlier one with the same `key`.
    """

    def __init__(
        self,
        database: Database,
        clock: Clock,
        plugin: str,
        names: Collection[str],
        room_id: int,
        user: str,
        is_confidential: bool,
    ) -> None:
        self._is_confidential = is_confidential
        self._database, self._clock, self._names = database, clock, names
        self._owner = plugin, room_id, full_name(user)

    async def after(self, delay: timedelta, job: Action, data: Any = None, key: str = "") -> str:
        if delay > _FURTHEST:
            raise UserError("I cannot plan more than ten years ahead.")
        return await self._add(job, data, key, int(self._clock() + delay.total_seconds()))

    async def at(self, time: datetime, job: Action, data: Any = None, key: str = "") -> str:
        """The time must have a zone."""
        return await self.after(time - datetime.fromtimestamp(self._clock(), UTC), job, data, key)

    async def cron(
        self, line: str, job: Action, data: Any = None, key: str = "", zone: str = "UTC"
    ) -> str:
        cron = f"{line} {zone}"
        return await self._add(job, data, key, next_time(cron, self._clock()), cron)

    async def listed(self) -> dict[str, tuple[datetime, Any]]:
        """By key: the next time, and the data."""
        async with self._database.read() as connection:
            waiting = await jobs.of_owner(connection, *self._owner)
        return {job.key: (datetime.fromtimestamp(job.due, UTC), job.value) for job in waiting}

    async def cancel(self, key: str) -> bool:
        """Returns whether there was such a job."""
        async with self._database.write() as connection:
            for job in await jobs.of_owner(connection, *self._owner):
                if job.key == key:
                    return await jobs.move(connection, job, None)
        return False

    async def _add(
        self, job: Action, data: Any, key: str, due: int, cron: str | None = None
    ) -> str:
        if job.__name__ not in self._names:
            raise TypeError(f"{job.__name__} needs the decorator plugin.job.")
        if self._is_confidential:  # it would speak in the room around it
            raise UserError("I cannot come back to a private thread. Ask in a direct chat.")
        key = key or token_hex(4)
        async with self._database.write() as connection:
            others = {old.key: old for old in await jobs.of_owner(connection, *self._owner)}
            if (old := others.pop(key, None)) and cron and old.cron == cron:
                due = old.due  # so that planning it at each start skips no run
            if len(others) >= MOST_JOBS:
                raise UserError(f"I keep at most {MOST_JOBS} of those waiting.")
            await jobs.put(connection, jobs.Job(*self._owner, key, data, job.__name__, due, cron))
        return key


def next_time(cron: str, now: float) -> int:
    line, _, zone = cron.rpartition(" ")
    try:
        if len(line.split()) != 5:
            raise CronSimError
        return int(next(CronSim(line, datetime.fromtimestamp(now, ZoneInfo(zone)))).timestamp())
    except (CronSimError, StopIteration):
        raise UserError(
            "Give a cron line of five fields that comes round, as 0 9 * * MON does."
        ) from None
    except (KeyError, ValueError, OSError):
        raise UserError("Give a time zone such as Europe/Paris.") from None
