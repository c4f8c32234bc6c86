"""Choosing messages to erase, counting them first, and then erasing them everywhere."""

import asyncio
from array import array
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sqlalchemy.ext.asyncio import AsyncConnection

from burble.brain.services import Erased, Facet, Services
from burble.errors import UserError
from burble.records import Record, Skip, counted
from burble.screening import screen
from burble.storage import erasure, gate, imports, messages, people, plugin_data, rooms, tombstones
from burble.storage.database import chunks
from burble.storage.messages import Condition
from burble.storage.plugin_data import Selection
from burble.storage.schema import EVERYWHERE
from burble.text.phrases import Phrases, fold
from burble.text.printing import printable

LONGEST_PHRASE = 4000  # characters
_ERASED_AT_ONCE = 1000  # rows in one transaction, during which other rooms cannot learn
Step = Callable[[AsyncConnection], Awaitable[None]]


@dataclass(frozen=True)
class _Plan:
    conditions: Sequence[Condition]
    notice: Erased  # with empty `message_ids` if plugins are to be told each id
    for_good: bool = True  # whether the messages are barred from being learned again
    holds: Callable[[str], bool] | None = None  # a test of the text that SQL cannot make
    values: Selection | None = None  # what plugins have stored
    before: Step | None = None
    after: Step | None = None


class Erasure:
    """Messages that are about to be erased. Nothing changes until `run`."""

    def __init__(self, services: Services, plan: _Plan) -> None:
        self.count = 0
        self.plugin_values = 0
        self._services, self._plan = services, plan
        self._ids = array("q")
        self._searched_to = 0

    def __str__(self) -> str:
        messages = counted(self.count, "message")
        if not self.plugin_values:
            return messages
        return f"{messages} and {counted(self.plugin_values, 'value')} that plugins keep"

    def __bool__(self) -> bool:
        return bool(self.count or self.plugin_values)

    async def run(self, scrub: bool = True) -> int:
        """Erase them, and any that came since the count. Returns how many that was."""
        database, notice, erased = self._services.database, self._plan.notice, 0
        await self._step(self._plan.before)
        if not self._plan.for_good:  # what an import alone holds may have changed since
            self._ids, self._searched_to = array("q"), 0
        await self._search()
        for ids in chunks(self._ids, _ERASED_AT_ONCE):
            async with database.write() as connection:
                keys = await erasure.erase(connection, ids, self._plan.for_good)
            erased += len(keys)
            if keys and notice.message_ids is not None:
                await self._services.tell(replace(notice, message_ids=tuple(keys)))
        self.count = erased
        if self._plan.values or self._plan.after:
            await self._step(self._finish)
        if notice.message_ids is None:
            await self._services.tell(notice)
        if scrub:
            await erasure.scrub(database)
        return erased

    async def _finish(self, connection: AsyncConnection) -> None:
        plan = self._plan
        if plan.values:
            self.plugin_values = await plugin_data.erase(connection, plan.values)
        if plan.after:
            await plan.after(connection)

    async def _count(self) -> None:
        await self._search()
        if self._plan.values:
            async with self._services.database.read() as connection:
                keys, _ = await plugin_data.matching(connection, self._plan.values)
            self.plugin_values = len(keys)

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
        plan = _Plan(
            [self._here, messages.by_author(author, or_name=True)],
            Erased(self._room.name, user=author),
            values=Selection(self._room.id, author),
            after=partial(self._drop_labels, Phrases([author[:LONGEST_PHRASE]])),
        )
        return await self._counted(plan)

    async def person(self, author: str) -> Erasure:
        """One person's messages in every room, and all of theirs from before now."""

        async def bar(connection: AsyncConnection) -> None:
            await people.change(connection, author, EVERYWHERE, forgotten_at=self._now)

        theirs = Selection(None, author)
        return await self._counted(
            _Plan([messages.by_author(author)], Erased(user=author), values=theirs, before=bar)
        )

    async def phrase(self, phrase: str) -> Erasure:
        """Messages that hold a phrase as whole words."""
        phrase = printable(phrase)
        if len(phrase) > LONGEST_PHRASE or not fold(phrase).strip():
            raise UserError(f"Give a word or a phrase of up to {LONGEST_PHRASE:,} characters.")
        phrases = await asyncio.to_thread(Phrases, [phrase])
        plan = _Plan(
            [self._here, messages.may_contain(phrase, self._database.is_sqlite)],
            Erased(self._room.name, phrase=phrase),
            holds=phrases.found_in,
            values=Selection(self._room.id, holds=phrases.found_in),
            after=partial(self._drop_labels, phrases),
        )
        return await self._counted(plan)

    async def an_import(self, import_id: int) -> Erasure:
        """What one import alone has brought. It can be learned again afterwards."""
        async with self._database.read() as connection:
            if all(i.id != import_id for i in await imports.every(connection, self._room.id)):
                raise UserError(f"This room has no import {import_id}.")

        async def finish(connection: AsyncConnection) -> None:
            await imports.unlist(connection, self._room.id, import_id)
            await erasure.want_rewrite(connection)

        stop = partial(self._stop_imports, id=import_id)
        return await self._some(
            imports.held_only_by(import_id), for_good=False, before=stop, after=finish
        )

    async def everything(self) -> Erasure:
        """All of the room's messages. They can be learned again, and its settings stay."""

        async def finish(connection: AsyncConnection) -> None:
            await imports.remove_all(connection, self._room.id)
            await erasure.want_rewrite(connection)

        plan = _Plan(
            [self._here],
            Erased(self._room.name),
            for_good=False,
            values=Selection(self._room.id),
            before=self._stop_imports,
            after=finish,
        )
        return await self._counted(plan)

    async def older_than(self, seconds: int) -> Erasure:
        return await self._some(messages.older_than(self._services.now() - seconds), for_good=False)

    async def rows(self, ids: Collection[int]) -> Erasure:
        return await self._picked(messages.with_ids(ids))

    async def by_ids(self, keys: Collection[str]) -> Erasure:
        """Messages by their platform ids, learned yet or not."""

        async def bar(connection: AsyncConnection) -> None:
            await tombstones.add(connection, [(self._room.id, key) for key in keys])
            await erasure.note_erasure(connection, self._room.id)

        return await self._picked(messages.with_keys(keys), before=bar)

    async def edit(
        self,
        key: str,
        author: str,
        text: str,
        edit_key: str | None = None,
        as_of: int | None = None,
    ) -> None:
        """Replace a message's words, if the editor is its author. Its old ones stay out.

        Words that were read from a history `as_of` a time yield to an edit since.
        """
        new = Record(text, key, author)
        [screened] = await asyncio.to_thread(screen, [new])
        if isinstance(screened, Skip):
            new.text = ""
        chosen = (
            messages.also_in_room(self._room.id),
            messages.with_keys([key]),
            messages.by_author(author),
        )
        async with self._database.write() as connection:
            await rooms.lock(connection, [self._room.id])
            found = await messages.records(connection, *chosen)
            learned = {row_id: old for row_id, old in found.items() if old.id == key}
            if any(old.text == new.text for old in learned.values()):
                return None
            if as_of and await tombstones.is_edited_since(connection, self._room.id, new, as_of):
                return None
            await tombstones.note_edit(connection, self._room.id, new, self._services.instant())
            if not learned:
                return await erasure.note_erasure(connection, self._room.id)
            unsigned = Record(new.text, key)  # as a file without authors has it
            await tombstones.note_edit(
                connection, self._room.id, unsigned, self._services.instant()
            )
            [(row_id, old)] = learned.items()
            old.text, old.carrier = new.text, edit_key or old.carrier
            await self._replace(connection, row_id, old)
        return await self._services.tell(Erased(self._room.name, message_ids=(key,)))

    async def _replace(self, connection: AsyncConnection, row_id: int, record: Record) -> None:
        """The new row belongs to the same imports as the old."""
        intake = self._services.intake("live")
        intake.import_id = await messages.import_of(connection, row_id)
        holders = await imports.holders_of(connection, row_id)
        await erasure.erase(connection, [row_id], for_good=False)
        if record.text:
            await gate.admit(connection, [(self._room.id, record)], intake)
        for new_id in await messages.ids_of(connection, self._room.id, [str(record.id)]):
            await imports.hold(connection, [(new_id, holder) for holder in holders])

    async def _drop_labels(self, phrases: Phrases, connection: AsyncConnection) -> None:
        if await imports.drop_labels(connection, self._room.id, phrases.found_in):
            await erasure.want_rewrite(connection)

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
        await pending._count()
        return pending
