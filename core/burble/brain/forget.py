"""Choosing what to erase, counting it first, and then erasing it everywhere."""

from array import array
from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace

from burble.errors import UserError
from burble.storage import erasure, imports
from burble.storage.database import Database, chunks
from burble.storage.erasure import Target
from burble.text.phrases import Phrases, fold
from burble.text.printing import printable
from burble.types.events import Asker, Erased
from burble.types.record import counted
from burble.types.room import Room

LONGEST_PHRASE = 4000  # characters
_ERASED_AT_ONCE = 1000  # rows in one transaction, during which other rooms cannot learn
Tell = Callable[[Erased], Awaitable[None]]


class Erasure:
    """Messages that are about to be erased. Nothing changes until `run`."""

    def __init__(self, database: Database, tell: Tell, target: Target, notice: Erased) -> None:
        """With empty `message_ids` in the notice, plugins are told each id."""
        self.count = self.plugin_values = 0
        self._database, self._tell, self._target, self._notice = database, tell, target, notice
        self._row_ids, self._searched_to = array("q"), 0

    def __str__(self) -> str:
        messages, values = counted(self.count, "message"), counted(self.plugin_values, "value")
        return f"{messages} and {values} that plugins keep" if self.plugin_values else messages

    def __bool__(self) -> bool:
        return bool(self.count or self.plugin_values)

    async def run(self, scrub: bool = True) -> int:
        """Erase them, and any that came since the count. Returns how many that was."""
        database, target, notice, erased = self._database, self._target, self._notice, 0
        await erasure.begin(database, target)
        if target.import_id:  # what it alone holds may have changed since
            self._row_ids, self._searched_to = array("q"), 0
        await self._search()
        for row_ids in chunks(self._row_ids, _ERASED_AT_ONCE):
            async with database.write() as connection:
                message_ids = await erasure.erase(connection, row_ids, target.for_good)
            erased += len(message_ids)
            if message_ids and notice.message_ids is not None:
                await self._tell(replace(notice, message_ids=tuple(message_ids)))
        self.count, self.plugin_values = erased, await erasure.finish(database, target)
        if notice.message_ids is None:
            await self._tell(notice)
        if scrub:
            await erasure.scrub(database)
        return erased

    async def _search(self) -> None:
        async for page in erasure.search(self._database, self._target, self._searched_to):
            self._row_ids.extend(page.row_ids)
            self.count, self._searched_to = self.count + page.learned, page.last_id


class Forget:
    """The ways to forget in one room. Each returns an `Erasure` that has been counted."""

    def __init__(self, database: Database, tell: Tell, room: Room, asker: Asker) -> None:
        self._database, self._tell, self._room, self._asker = database, tell, room, asker

    async def me(self) -> Erasure:
        """The asker's messages in every room, and all of theirs from before now."""
        user = self._asker.person
        target = Target(None, author=user, asked_at=self._asker.time)
        return await self._counted(target, Erased(user=user))

    async def user(self, author: str) -> Erasure:
        """One person's messages in this room. `author` is as stored, or as a file spelled it."""
        author = printable(author)[:LONGEST_PHRASE]
        target = Target(self._room.id, author=author)
        return await self._counted(target, Erased(self._room.name, user=author))

    async def phrase(self, phrase: str) -> Erasure:
        """Messages that hold a phrase as whole words."""
        if len(phrase := printable(phrase)) > LONGEST_PHRASE or not fold(phrase).strip():
            raise UserError(f"Give a word or a phrase of up to {LONGEST_PHRASE:,} characters.")
        target = Target(self._room.id, phrase=Phrases([phrase]))
        return await self._counted(target, Erased(self._room.name, phrase=phrase))

    async def an_import(self, import_id: int) -> Erasure:
        """What one import alone has brought. It can be learned again afterwards."""
        async with self._database.read() as connection:
            if all(i.id != import_id for i in await imports.every(connection, self._room.id)):
                raise UserError(f"This room has no import {import_id}.")
        return await self._counted(Target(self._room.id, import_id=import_id))

    async def everything(self) -> Erasure:
        """All of the room's messages. They can be learned again, and its settings stay."""
        target = Target(self._room.id, everything=True, asked_at=self._asker.time)
        return await self._counted(target, Erased(self._room.name))

    async def older_than(self, seconds: int) -> Erasure:
        return await self._counted(Target(self._room.id, before=self._asker.now - seconds))

    async def messages(self, message_ids: Collection[str]) -> Erasure:
        """By their platform ids, learned yet or not. A thread's id takes all of its messages."""
        return await self._counted(Target(self._room.id, message_ids=message_ids))

    async def _counted(self, target: Target, notice: Erased | None = None) -> Erasure:
        notice = notice or Erased(self._room.name, message_ids=())
        pending = Erasure(self._database, self._tell, target, notice)
        await pending._search()
        pending.plugin_values = await erasure.count_plugin_values(self._database, target)
        return pending
