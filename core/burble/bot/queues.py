"""One ordered, bounded queue for each room that has work."""

import asyncio
import logging
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from functools import partial

from burble.errors import StorageError
from burble.events import Event, Invocation, Message, Respond

# With this many events waiting in its room, or 100 times as many in all, a kind of work is shed.
UNASKED_LIMIT, MESSAGE_LIMIT, COMMAND_LIMIT = 50, 1000, 1100
_ALL_ROOMS = 100
log = logging.getLogger(__name__)

# Returns a task if the work goes on in the background, where it no longer holds up the room.
Handle = Callable[[Event, Respond], Awaitable[asyncio.Task[None] | None]]
_Entry = tuple[Event, Respond, asyncio.Future[bool]]


class RoomQueues:
    def __init__(self, handle: Handle, counts: Counter[str]) -> None:
        self.waiting = 0
        self._handle, self._counts = handle, counts
        self._queues: dict[str, deque[_Entry]] = {}
        self._workers: set[asyncio.Task[None]] = set()

    def put(self, event: Event, respond: Respond) -> asyncio.Future[bool]:
        """The future is set once the event is dealt with: false if it is worth submitting again."""
        done: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        room = event.place.room
        if shed := self._shed(event):
            if not self._counts[shed] % 1000:
                log.warning("Overloaded in %s: counting %s", room, shed)
            self._counts[shed] += 1
            done.set_result(False)
            return done
        if room not in self._queues:
            self._queues[room] = deque()
            worker = asyncio.create_task(self._work(room))
            self._workers.add(worker)
            worker.add_done_callback(self._workers.discard)
        self._queues[room].append((event, respond, done))
        self.waiting += 1
        return done

    def exceeds(self, room: str, limit: int) -> bool:
        return len(self._queues.get(room, ())) >= limit or self.waiting >= limit * _ALL_ROOMS

    async def drain(self) -> None:
        while self._workers:
            await asyncio.wait(self._workers)

    async def abandon(self) -> None:
        for worker in self._workers:
            worker.cancel()
        await self.drain()

    def _shed(self, event: Event) -> str | None:
        """Edits and deletions are never shed, nor is a backlog, which adapters pace."""
        if isinstance(event, Message) and not event.backlog:
            return "dropped_messages" if self.exceeds(event.place.room, MESSAGE_LIMIT) else None
        if isinstance(event, Invocation) and self.exceeds(event.place.room, COMMAND_LIMIT):
            return "dropped_commands"
        return None

    async def _work(self, room: str) -> None:
        queue = self._queues[room]
        try:
            while queue:
                event, respond, done = queue[0]
                try:
                    task = await self._handle(event, respond)
                except Exception as error:
                    log.exception("Failed to handle a %s in %s", type(event).__name__, room)
                    self._counts["failures"] += 1
                    _settle(done, not isinstance(error, StorageError))
                else:
                    if task is None:
                        _settle(done, True)
                    else:
                        task.add_done_callback(partial(_settle, done, True))
                queue.popleft()
                self.waiting -= 1
        finally:
            del self._queues[room]
            self.waiting -= len(queue)
            for _, _, done in queue:
                _settle(done, False)


def _settle(done: asyncio.Future[bool], succeeded: bool, *_: object) -> None:
    if not done.done():
        done.set_result(succeeded)
