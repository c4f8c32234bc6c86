"""Takes each event, in its room's order, to the handler of its type."""

import asyncio
import logging
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from functools import partial
from typing import Any, TypeVar

from burble.errors import StorageError
from burble.types.events import Event, Invocation, Message, Respond

# With this many events waiting in its room, or 100 times as many in all, a kind of work is shed.
UNASKED_LIMIT, MESSAGE_LIMIT, COMMAND_LIMIT = 50, 1000, 1100
_ALL_ROOMS = 100
log = logging.getLogger(__name__)
T = TypeVar("T")

# Returns a task if the work goes on in the background, where it no longer holds up the room.
Handler = Callable[[Any, Respond], Awaitable[asyncio.Task[None] | None]]


class Dispatcher:
    def __init__(self, responder: Callable[[str], Respond], counts: Counter[str]) -> None:
        self.handlers: dict[type, Handler] = {}
        self.accepting, self.waiting = True, 0
        self._responder, self._counts = responder, counts
        self._queues: dict[str, deque[tuple[Event, Respond, asyncio.Future[bool]]]] = {}
        self._workers = Background()

    def submit(self, event: Event, respond: Respond | None = None) -> asyncio.Future[bool]:
        done: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        room = event.place.room
        if not self.accepting or self._sheds(event):
            done.set_result(False)
            return done
        if room not in self._queues:
            self._queues[room] = deque()
            self._workers.spawn(self._work(room))
        self._queues[room].append((event, respond or self._responder(room), done))
        self.waiting += 1
        return done

    def sheds(self, room: str, limit: int, counter: str) -> bool:
        if len(self._queues.get(room, ())) < limit and self.waiting < limit * _ALL_ROOMS:
            return False
        if not self._counts[counter] % 1000:
            log.warning("Overloaded in %s: counting %s", room, counter)
        self._counts[counter] += 1
        return True

    async def drain(self) -> None:
        while self._workers.tasks:
            await asyncio.wait(self._workers.tasks)

    async def close(self, seconds: float) -> None:
        self.accepting = False
        await self._workers.finish(seconds)

    def _sheds(self, event: Event) -> bool:
        """Edits and deletions are never shed, nor is a backlog, which adapters pace."""
        room = event.place.room
        if isinstance(event, Message):
            return not event.backlog and self.sheds(room, MESSAGE_LIMIT, "dropped_messages")
        return isinstance(event, Invocation) and self.sheds(room, COMMAND_LIMIT, "dropped_commands")

    async def _work(self, room: str) -> None:
        queue = self._queues[room]
        try:
            while queue:
                await self._dispatch(*queue[0])
                queue.popleft()
                self.waiting -= 1
        finally:
            del self._queues[room]
            self.waiting -= len(queue)
            for _, _, done in queue:
                _settle(done, False)

    async def _dispatch(self, event: Event, respond: Respond, done: asyncio.Future[bool]) -> None:
        kind = next((kind for kind in type(event).__mro__ if kind in self.handlers), None)
        try:
            task = await self.handlers[kind](event, respond) if kind else None
        except Exception as error:
            log.exception("Failed to handle a %s in %s", type(event).__name__, event.place.room)
            self._counts["failures"] += 1
            return _settle(done, not isinstance(error, StorageError))
        return task.add_done_callback(partial(_settle, done, True)) if task else _settle(done, True)


def _settle(done: asyncio.Future[bool], succeeded: bool, *_: object) -> None:
    if not done.done():
        done.set_result(succeeded)


class Background:
    """Work that goes on beside the queues."""

    def __init__(self) -> None:
        self.tasks: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run something until it ends or the bot stops."""
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    async def finish(self, seconds: float) -> None:
        if self.tasks:
            await asyncio.wait(self.tasks, timeout=seconds)
        await cancel(list(self.tasks))

    def _reap(self, task: asyncio.Task[Any]) -> None:
        self.tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("A background job failed", exc_info=error)


async def cancel(tasks: Sequence[asyncio.Future[Any]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
