"""Keeps the open models in step with the database, and within the memory budget."""

import asyncio
import logging
import math
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    asynccontextmanager,
    contextmanager,
    nullcontext,
    suppress,
)
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, NamedTuple, TypeVar

from burble.errors import StorageError
from burble.markov.model import TURNS_IN_CONTEXT, Layout, Model, steps
from burble.storage import imports, messages, rooms, snapshots
from burble.storage.database import Database
from burble.text.cleaning import clean
from burble.types.room import Room

FORMAT = 3  # of snapshots: raise it when tokenising or an array's meaning changes
WORTH_STORING = 5000  # messages; fewer compile about as fast as they load
_FRESH_SHARE = 0.8  # of a room's messages that its snapshot must cover
_REFILL = 0.8  # of what fitted: a model that outgrew the budget starts again with room to grow
_HEAVY_BYTES = 1 << 20  # of text; such rooms are built one at a time
log = logging.getLogger(__name__)
T = TypeVar("T")


class _Mark(NamedTuple):
    """How far a model has followed one room."""

    additions: int
    erasures: int
    compactions: int
    last_id: int


@dataclass
class _Compiled:
    model: Model
    marks: dict[int, _Mark] = field(default_factory=dict)
    vouchers: object = None  # of one person's model


class _OutgrownError(Exception):
    """A model has reached the memory budget."""


@dataclass
class _Slot:
    compiled: _Compiled | None = None
    nbytes: int = 0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class _Key(NamedTuple):
    room_ids: tuple[int, ...]
    layout: Layout
    author: str | None = None


class ModelCache:
    def __init__(self, database: Database, budget: int) -> None:
        self._database = database
        self._budget = budget
        self._slots: OrderedDict[_Key, _Slot] = OrderedDict()  # least recently used first
        self._tasks: set[asyncio.Task[object]] = set()
        self._heavy_build = asyncio.Lock()
        self.nbytes = 0

    async def use(self, pool: Sequence[Room], layout: Layout, work: Callable[[Model], T]) -> T:
        """Run `work` in a thread, on a model that is at least as new as these rows."""
        # A caller that gives up must not leave the model half updated, nor waste a long build.
        task = asyncio.create_task(self._use(pool, layout, work))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return await asyncio.shield(task)

    @asynccontextmanager
    async def of_author(self, room: Room, layout: Layout, author: str) -> AsyncIterator[Model]:
        """A model of what one person is known to have said in a room."""
        key = _Key((room.id,), layout, author)
        slot = self._slot(key)
        async with slot.lock:
            compiled, slot.compiled = slot.compiled, None  # stays unset if anything fails
            try:
                compiled = await self._follow_author(compiled, room, layout, author)
                yield compiled.model
                slot.compiled = compiled
            finally:
                self._account(key, slot)

    async def prepare(self, pool: Sequence[Room], layout: Layout) -> None:
        """Make sure that large rooms have a snapshot, so that they open at once."""
        if _size(pool) < WORTH_STORING or await self._stored(pool, layout):
            return
        compiled = await self._compile(pool, layout)
        slot = self._slot(_key(pool, layout))
        async with slot.lock:
            slot.compiled = compiled
            self._account(_key(pool, layout), slot)

    async def refresh(self) -> None:
        """Rebuild the open models that have changed much, or hold words that were erased."""
        async with self._database.read() as connection:
            current = {room.id: room for room in await rooms.every(connection)}
        for key, slot in list(self._slots.items()):
            if slot.compiled is None or slot.lock.locked():
                continue
            pool = [current[room_id] for room_id in key.room_ids if room_id in current]
            is_whole = len(pool) == len(key.room_ids)
            if is_whole and key.author is None and _size(pool) >= WORTH_STORING:
                await self.prepare(pool, key.layout)
            elif not is_whole or _holds_erased_words(slot, pool):
                self._evict(key)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _use(self, pool: Sequence[Room], layout: Layout, work: Callable[[Model], T]) -> T:
        key = _key(pool, layout)
        slot = self._slot(key)
        async with slot.lock:
            compiled, slot.compiled = slot.compiled, None  # stays unset if updating fails
            try:
                if compiled is None or not _can_follow(compiled, pool):
                    compiled = await self._load(pool, layout)
                if compiled is None or not await self._follow(compiled, pool):
                    del compiled  # before its successor is built
                    compiled = await self._compile(pool, layout)
                slot.compiled = compiled
                return await asyncio.to_thread(work, compiled.model)
            finally:
                self._account(key, slot)

    def _slot(self, key: _Key) -> _Slot:
        if key not in self._slots:
            self._slots[key] = _Slot()
        self._slots.move_to_end(key)
        return self._slots[key]

    def _account(self, key: _Key, slot: _Slot) -> None:
        if self._slots.get(key) is not slot:
            return
        nbytes = slot.compiled.model.nbytes if slot.compiled else 0
        self.nbytes, slot.nbytes = self.nbytes + nbytes - slot.nbytes, nbytes
        while self.nbytes > self._budget and (oldest := next(iter(self._slots))) != key:
            self._evict(oldest)

    def _evict(self, key: _Key) -> None:
        if slot := self._slots.pop(key, None):
            self.nbytes -= slot.nbytes

    def _ceiling(self, pool: Sequence[Room]) -> float:
        """Only the operator fills a local room, and so it may exceed the budget."""
        return math.inf if all(room.is_local for room in pool) else self._budget

    def _building(self, pool: Sequence[Room]) -> AbstractAsyncContextManager[None]:
        is_heavy = sum(room.text_bytes for room in pool) > _HEAVY_BYTES
        return self._heavy_build if is_heavy else nullcontext()

    async def _fill(
        self, model: Model, room: Room, query: messages.Query, after: int, ceiling: float
    ) -> int:
        """Add a room's messages from after an id. Returns the id of the last."""
        async for page in messages.pages(self._database, query, after, room_id=room.id):
            await asyncio.to_thread(_add, model, page, room, ceiling)
            after = page[-1][0]
        return after

    async def _follow(self, compiled: _Compiled, pool: Sequence[Room]) -> bool:
        """Bring a model up to date. Returns false if it outgrows the budget."""
        model = compiled.model
        query = messages.model_rows(TURNS_IN_CONTEXT if model.layout.unit == "turn" else 0)
        for room in pool:
            mark = compiled.marks[room.id]
            last_id = mark.last_id
            if room.additions > mark.additions:
                try:
                    last_id = await self._fill(model, room, query, last_id, self._ceiling(pool))
                except _OutgrownError:
                    return False
            if room.erasures > mark.erasures:
                async with self._database.read() as connection:
                    blank = await messages.blank_ids(connection, room.id)
                await asyncio.to_thread(model.remove, blank)
            compiled.marks[room.id] = _Mark(
                max(mark.additions, room.additions),
                max(mark.erasures, room.erasures),
                max(mark.compactions, room.compactions),
                last_id,
            )
        return True

    async def _follow_author(
        self, compiled: _Compiled | None, room: Room, layout: Layout, author: str
    ) -> _Compiled:
        """It begins anew after any erasure, and when other messages may be vouched for."""
        async with self._database.read() as connection:
            vouchers = await imports.vouchers(connection, room.id)
            newest = await messages.id_before_newest(connection, room.id, 0)
        mark = _Mark(room.additions, room.erasures, room.compactions, newest)
        if compiled is None or compiled.vouchers != vouchers or _has_lost(compiled, room):
            compiled = _Compiled(Model(layout), {room.id: mark._replace(last_id=0)}, vouchers)
        if (after := compiled.marks[room.id].last_id) < newest:
            theirs = messages.model_rows(0).where(messages.by_author(author), imports.vouched())
            async with nullcontext() if after else self._building([room]):
                with suppress(_OutgrownError):
                    after = await self._fill(compiled.model, room, theirs, after, self._budget / 4)
                await asyncio.to_thread(compiled.model.index)
            compiled.marks[room.id] = mark._replace(last_id=max(after, newest))
        return compiled

    async def _compile(self, pool: Sequence[Room], layout: Layout) -> _Compiled:
        async with self._building(pool):
            snapshot_id = None
            if _size(pool) >= WORTH_STORING:
                with _optional("store"):
                    signature, room_ids = _signature(pool, layout), [room.id for room in pool]
                    snapshot_id = await snapshots.begin(self._database, signature, room_ids)
            compiled, share = await self._newest_that_fit(pool, layout)
            while self._slots and self.nbytes + compiled.model.peak_nbytes > self._budget:
                if (oldest := next(iter(self._slots))) == _key(pool, layout):
                    break
                self._evict(oldest)
            await asyncio.to_thread(compiled.model.index)
            if snapshot_id and compiled.model.size:
                notes = {"size": _size(pool), "marks": list(compiled.marks.items())}
                notes["budget"] = self._budget if share < 1 else 0
                with _optional("store"):
                    arrays = await asyncio.to_thread(compiled.model.dump)
                    await snapshots.store(self._database, snapshot_id, arrays, notes)
            return compiled

    async def _newest_that_fit(
        self, pool: Sequence[Room], layout: Layout
    ) -> tuple[_Compiled, float]:
        """A model of all messages if possible, and the share of them that it holds."""
        share = 1.0
        while True:
            compiled = _Compiled(Model(layout))
            for room in pool:
                after = await self._id_before(room, share)
                compiled.marks[room.id] = _Mark(-1, room.erasures, room.compactions, after)
            if await self._follow(compiled, pool):
                break
            share = _REFILL * min(share, compiled.model.size / max(_size(pool), 1))
        if share < 1:
            log.warning(
                "Only the newest %.0f%% of %s fit into memory_budget_mb; it speaks from those",
                100 * share,
                pool[0].name,
            )
        return compiled, share

    async def _id_before(self, room: Room, share: float) -> int:
        if share == 1:
            return 0
        async with self._database.read() as connection:
            return await messages.id_before_newest(connection, room.id, int(share * room.size))

    async def _stored(
        self, pool: Sequence[Room], layout: Layout
    ) -> tuple[int, dict[str, Any]] | None:
        with _optional("load"):
            found = await snapshots.find(self._database, _signature(pool, layout))
            if found is None:
                return None
            notes = found[1]["notes"]
            if notes["size"] >= _FRESH_SHARE * _size(pool) and notes["budget"] in (0, self._budget):
                return found
        return None

    async def _load(self, pool: Sequence[Room], layout: Layout) -> _Compiled | None:
        if _size(pool) < WORTH_STORING or not (stored := await self._stored(pool, layout)):
            return None
        with _optional("load"):
            marks = {room_id: _Mark(*mark) for room_id, mark in stored[1]["notes"]["marks"]}
            compiled = _Compiled(Model(layout), marks)
            arrays = await snapshots.load(self._database, *stored)
            await asyncio.to_thread(compiled.model.restore, arrays)
            return compiled if _can_follow(compiled, pool) else None
        return None


@contextmanager
def _optional(verb: str) -> Iterator[None]:
    """A snapshot only saves time, so the bot carries on without it."""
    try:
        yield
    except Exception as error:
        cause = error if isinstance(error, StorageError) else type(error).__name__
        log.warning("Could not %s a snapshot (%s); using the messages instead", verb, cause)


def _add(model: Model, page: Sequence[Any], room: Room, ceiling: float) -> None:
    if page[0][0] <= room.old_filters_until:  # that text stays as it was stored, but is not said so
        page = [(id_, again, *rest) for id_, text, *rest in page if (again := clean(text))]
    for rows in steps(page):
        if model.peak_nbytes > ceiling:
            raise _OutgrownError
        model.add(rows)


def _holds_erased_words(slot: _Slot, pool: Sequence[Room]) -> bool:
    assert slot.compiled is not None
    model, marks = slot.compiled.model, slot.compiled.marks
    is_behind = any(room.erasures > marks[room.id].erasures for room in pool)
    return is_behind or model.size < len(model.ids.values)


def _has_lost(compiled: _Compiled, room: Room) -> bool:
    mark = compiled.marks[room.id]
    return room.erasures > mark.erasures or room.compactions > mark.compactions


def _can_follow(compiled: _Compiled, pool: Sequence[Room]) -> bool:
    has_turns = compiled.model.layout.unit == "turn"
    return not any(
        room.compactions > compiled.marks[room.id].compactions
        or (has_turns and room.erasures > compiled.marks[room.id].erasures)
        for room in pool
    )


def _key(pool: Sequence[Room], layout: Layout) -> _Key:
    return _Key(tuple(room.id for room in pool), layout)


def _signature(pool: Sequence[Room], layout: Layout) -> str:
    # Hashed, since PostgreSQL cannot index the ids of very many rooms.
    rooms_hash = blake2b(str(_key(pool, layout).room_ids).encode(), digest_size=12).hexdigest()
    return f"{rooms_hash} {FORMAT} {layout.unit} {layout.fold_case} {layout.depth}"


def _size(pool: Sequence[Room]) -> int:
    return sum(room.size for room in pool)
