"""Choosing messages to erase, counting them first, and then erasing them everywhere."""

import asyncio
from array import array
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sqlalchemy.ext.asyncio import AsyncConnection

from burble.brain.services import Erased, Facet, Services
from burble.errors import UserError
from burble.records import Record, counted
from burble.screening import screen
from burble.storage import erasure, gate, imports, messages, people, plugin_data, rooms, tombstones
from burble.storage.database import chunks
from burble.storage.messages import Condition
from burble.storage.schema import EVERYWHERE
from burble.text.cleaning import printable
from burble.text.phrases import Phrases, fold

_ERASED_AT_ONCE = 1000  # rows in one transaction, during which other rooms cannot learn
Step = Callable[[AsyncConnection], Awaitable[None]]


@dataclass(frozen=True)
class _Plan:
    conditions: Sequence[Condition]
    notice: Erased  # with empty `message_ids` if plugins are to be told each id
    for_good: bool = True  # whether the messages are barred from being learned again
    holds: Callable[[str], bool] | None = None  # a test of the text that SQL cannot make
    before: Step | None = None
    after: Step | None = None


class Erasure:
    """Messages that are about to be erased. Nothing changes until `run`."""

    def __init__(self, services: Services, plan: _Plan) -> None:
        self.count = 0
        self._services, self._plan = services, plan
        self._ids = array("q")
        self._searched_to = 0

    def __str__(self) -> str:
        return counted(self.count, "message")

    async def run(self, scrub: bool = True) -> int:
        """Erase them, and any that came since the count. Returns how many that was."""
        database, notice, erased = self._services.database, self._plan.notice, 0
        await self._step(self._plan.before)
        await self._search()
        for ids in chunks(self._ids, _ERASED_AT_ONCE):
            async with database.write() as connection:
                keys = await erasure.erase(connection, ids, self._plan.for_good)
            erased += len(keys)
            if keys and notice.message_ids is not None:
                await self._services.tell(replace(notice, message_ids=tuple(keys)))
        await self._step(self._plan.after)
        if notice.message_ids is None:
            await self._services.tell(notice)
        if scrub:
            await erasure.scrub(database)
        return erased

    async def _step(self, step: Step | None) -> None:
        if step:
            async with self._services.database.write() as connection:
                await step(connection)

    async def _search(self) -> None:
        query = messages.texts(*self._plan.conditions)
        async for page in messages.pages(self._services.database, query, self._searched_to):
            rows = await asyncio.to_thread(self._matching, page)
            self._ids.extend(id_ for id_, _, _ in rows)
            self.count += sum(not by_bot for _, by_bot, _ in rows)
            self._searched_to = page[-1][0]

    def _matching(self, rows: Sequence[Any]) -> Sequence[Any]:
        holds = self._plan.holds
        return [row for row in rows if holds(row[2])] if holds else rows


class Forgetting(Facet):
    async def user(self, author: str) -> Erasure:
        """One person's messages in this room. `author` is as stored, or as a file spelled it."""
        author = printable(author)

        async def finish(connection: AsyncConnection) -> None:
            await plugin_data.erase(connection, self._room.id, author)

        conditions = [self._here, messages.by_author(author, or_name=True)]
        notice = Erased(self._room.name, user=author)
        return await self._counted(_Plan(conditions, notice, after=finish))

    async def person(self, author: str) -> Erasure:
        """One person's messages in every room, and all of theirs from before now."""

        async def finish(connection: AsyncConnection) -> None:
            await plugin_data.erase(connection, None, author)

        async def bar(connection: AsyncConnection) -> None:
            await people.change(connection, author, EVERYWHERE, forgotten_at=self._services.now())

        conditions = [messages.by_author(author)]
        return await self._counted(_Plan(conditions, Erased(user=author), before=bar, after=finish))

    async def phrase(self, phrase: str) -> Erasure:
        """Messages that hold a phrase as whole words."""
        phrase = printable(phrase)
        if not fold(phrase).strip():
            raise UserError("Give a word or a phrase to forget.")
        holds = Phrases([phrase]).found_in

        async def finish(connection: AsyncConnection) -> None:
            await plugin_data.erase(connection, self._room.id, None, holds)

        conditions = [self._here, messages.may_contain(phrase, self._database.is_sqlite)]
        notice = Erased(self._room.name, phrase=phrase)
        return await self._counted(_Plan(conditions, notice, holds=holds, after=finish))

    async def an_import(self, import_id: int) -> Erasure:
        """What one import brought. It can be learned again afterwards."""
        async with self._database.read() as connection:
            if all(i.id != import_id for i in await imports.every(connection, self._room.id)):
                raise UserError(f"This room has no import {import_id}.")

        async def finish(connection: AsyncConnection) -> None:
            await imports.remove(connection, self._room.id, import_id)

        stop = partial(self._stop_imports, id=import_id)
        return await self._some(
            messages.from_import(import_id), for_good=False, before=stop, after=finish
        )

    async def everything(self) -> Erasure:
        """All of the room's messages. They can be learned again, and its settings stay."""

        async def finish(connection: AsyncConnection) -> None:
            await imports.remove(connection, self._room.id)
            await plugin_data.erase(connection, self._room.id, None)

        notice = Erased(self._room.name)
        return await self._counted(
            _Plan([self._here], notice, for_good=False, before=self._stop_imports, after=finish)
        )

    async def older_than(self, seconds: int) -> Erasure:
        return await self._some(messages.older_than(self._services.now() - seconds), for_good=False)

    async def rows(self, ids: Collection[int]) -> Erasure:
        return await self._picked(messages.with_ids(ids))

    async def by_ids(self, keys: Collection[str]) -> Erasure:
        """Messages by their platform ids, learned yet or not."""

        async def bar(connection: AsyncConnection) -> None:
            await tombstones.add(connection, [(self._room.id, key) for key in keys])
            await erasure.note_erasure(connection, [self._room.id], Counter())

        return await self._picked(messages.with_keys(keys), before=bar)

    async def edit(self, key: str, author: str, text: str, edit_key: str | None = None) -> None:
        """Replace a learned message's words, if the editor is its author."""
        chosen = (
            messages.also_in_room(self._room.id),
            messages.with_keys([key]),
            messages.by_author(author),
        )
        [new] = screen([Record(text)], self._room.blocked)
        async with self._database.write() as connection:
            await rooms.lock(connection, [self._room.id])
            found = await messages.records(connection, *chosen)
            if not found or any(r.id != key for r in found.values()):
                return
            [(row_id, old)] = found.items()
            if isinstance(new, Record) and new.text == old.text:
                return
            intake = self._services.intake()
            intake.live = True
            old.carrier = edit_key or old.carrier
            intake.import_id = await messages.import_of(connection, row_id)
            await erasure.erase(connection, [row_id], for_good=False)
            old.text = new.text if isinstance(new, Record) else ""
            if not old.text or any(await gate.admit(connection, [(self._room.id, old)], intake)):
                await tombstones.add(connection, [(self._room.id, key)])
        await self._services.tell(Erased(self._room.name, message_ids=(key,)))

    @property
    def _here(self) -> Condition:
        return messages.in_room(self._room.id)

    async def _stop_imports(self, connection: AsyncConnection, **which: object) -> None:
        await rooms.lock(connection, [self._room.id])
        await imports.stop(connection, self._room.id, **which)

    async def _some(self, condition: Condition, **how: Any) -> Erasure:
        notice = Erased(self._room.name, message_ids=())
        return await self._counted(_Plan([self._here, condition], notice, **how))

    async def _picked(self, by_id: Condition, before: Step | None = None) -> Erasure:
        conditions = [messages.also_in_room(self._room.id), by_id]
        return await self._counted(
            _Plan(conditions, Erased(self._room.name, message_ids=()), before=before)
        )

    async def _counted(self, plan: _Plan) -> Erasure:
        pending = Erasure(self._services, plan)
        await pending._search()
        return pending
