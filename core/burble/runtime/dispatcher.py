"""Takes each event, in its room's order, to the handler of its type."""

import asyncio
import logging
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any, TypeVar

from burble.errors import StorageError
from burble.sdk.dialogs import Turn
from burble.types.events import Event, Invocation, Join, Leave, Message, Reaction
from burble.types.reply import Respond

# With this many events waiting in its room, or 100 times as many in all, a kind of work is shed.
UNASKED_LIMIT, MESSAGE_LIMIT, COMMAND_LIMIT = 50, 1000, 1100
_ALL_ROOMS = 100
log = logging.getLogger(__name__)
T = TypeVar("T")

Handler = Callable[[Any, Turn], Awaitable[None]]


class Dispatcher:
    def __init__(
        self, responder: Callable[[str], Respond], background: "Background", counts: Counter[str]
    ) -> None:
        self.handlers: dict[type, Handler] = {}  # an event goes to that of its nearest class
        self.accepting, self.waiting = True, 0
        self._responder, self._background, self._counts = responder, background, counts
        self._queues: dict[str, deque[tuple[Event, Turn]]] = {}
        self._workers = Background()

    def submit(self, event: Event, respond: Respond | None = None) -> asyncio.Future[bool]:
        room = event.place.room
        turn = Turn(respond or self._responder(room), isinstance(event, Message | Invocation))
        turn.is_confidential = getattr(event, "confidential", False)
        if not self.accepting or self._sheds(event):
            turn.end(False)
            return turn.done
        if room not in self._queues:
            self._queues[room] = deque()
            self._workers.spawn(self._work(room))
        self._queues[room].append((event, turn))
        self.waiting += 1
        return turn.done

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
        is_optional = isinstance(event, Invocation | Reaction | Join | Leave)
        return is_optional and self.sheds(room, COMMAND_LIMIT, "dropped_commands")

    async def _work(self, room: str) -> None:
        queue = self._queues[room]
        try:
            while queue:
                event, turn = queue[0]
                self._background.spawn(self._dispatch(event, turn))
                await turn.released
                queue.popleft()
                self.waiting -= 1
        finally:
            del self._queues[room]
            self.waiting -= len(queue)
            for _, turn in queue:
                turn.end(False)

    async def _dispatch(self, event: Event, turn: Turn) -> None:
        handle = next(self.handlers[kind] for kind in type(event).__mro__ if kind in self.handlers)
        succeeded = False
        try:
            await handle(event, turn)
            succeeded = True
        except Exception as error:
            log.exception("Failed to handle a %s in %s", type(event).__name__, event.place.room)
            self._counts["failures"] += 1
            succeeded = not isinstance(error, StorageError)
        finally:
            turn.end(succeeded)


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
