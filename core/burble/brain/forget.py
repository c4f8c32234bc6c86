"""Choosing what to erase, counting it first, and then erasing it everywhere."""

from array import array
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, replace

from burble.errors import UserError
from burble.storage import erasure, imports, rooms
from burble.storage.database import Database, chunks
from burble.storage.erasure import Target
from burble.text.phrases import Phrases, fold
from burble.text.printing import printable
from burble.types.events import Asker, Erased
from burble.types.record import counted
from burble.types.room import Room

LONGEST_PHRASE = 4000  # characters
_ERASED_AT_ONCE = 1000  # rows in one transaction, during which other rooms cannot learn
_EACH_MESSAGE = Erased(message_ids=())
Tell = Callable[[Erased], Awaitable[None]]


class _Part:
    """One target of an erasure. With empty `message_ids` in its notice, plugins are told each."""

    def __init__(self, database: Database, tell: Tell, target: Target, notice: Erased) -> None:
        self.count = self.plugin_values = 0
        self._database, self._tell, self._target, self._notice = database, tell, target, notice
        self._row_ids, self._searched_to = array("q"), 0

    async def measure(self) -> None:
        await self._search()
        self.plugin_values = await erasure.count_plugin_values(self._database, self._target)

    async def run(self) -> None:
        database, target, notice, erased = self._database, self._target, self._notice, 0
        await erasure.begin(database, target)
        if target.import_id:  # what it alone holds may have changed since
            self._row_ids, self._searched_to = array("q"), 0
        await self._search()
        while self._row_ids:  # an edit meanwhile moves a message to a new row
            found, self._row_ids = self._row_ids, array("q")
            for row_ids in chunks(found, _ERASED_AT_ONCE):
                async with database.write() as connection:
                    message_ids = await erasure.erase(connection, row_ids, target.for_good)
                erased += len(message_ids)
                if message_ids and notice.message_ids is not None:
                    await self._tell(replace(notice, message_ids=tuple(message_ids)))
            if not target.everything:  # after which the room goes on learning
                await self._search()
        self.count, self.plugin_values = erased, await erasure.finish(database, target)
        if notice.message_ids is None:
            await self._tell(notice)

    async def _search(self) -> None:
        async for page in erasure.search(self._database, self._target, self._searched_to):
            self._row_ids.extend(page.row_ids)
            self.count, self._searched_to = self.count + page.learned, page.last_id


@dataclass
class Erasure:
    """Messages that are about to be erased. Nothing changes until `run`."""

    _database: Database
    _counted: list[_Part]
    _unseen: list[_Part]  # a count would tell the asker what is said in rooms that they cannot read

    @property
    def count(self) -> int:
        return sum(part.count for part in self._counted)

    @property
    def plugin_values(self) -> int:
        return sum(part.plugin_values for part in self._counted)

    def __str__(self) -> str:
        told = counted(self.count, "message")
        if self.plugin_values:
            told += f" and {counted(self.plugin_values, 'value')} that plugins keep"
        if self._unseen:
            told += f" (and any in {counted(len(self._unseen), 'room')} that you cannot read)"
        return told

    def __bool__(self) -> bool:
        return bool(self.count or self.plugin_values or self._unseen)

    async def run(self, scrub: bool = True) -> int:
        """Erase them, and any that came since the count. Returns how many that was."""
        for part in (*self._counted, *self._unseen):
            await part.run()
        if scrub:
            await erasure.scrub(self._database)
        return self.count


class Forget:
    """The ways to forget in one room, or in all of a server's. Each gives a counted `Erasure`."""

    def __init__(self, database: Database, tell: Tell, room: Room, asker: Asker) -> None:
        self._database, self._tell, self._room, self._asker = database, tell, room, asker

    async def me(self) -> Erasure:
        """The asker's messages in every room, and all of theirs from before now."""
        user = self._asker.person
        target = Target(None, author=user, asked_at=self._asker.time)
        theirs = _Part(self._database, self._tell, target, Erased(user=user))
        await theirs.measure()
        return Erasure(self._database, [theirs], [])

    async def user(self, author: str) -> Erasure:
        """One person's messages in this room. `author` is as stored, or as a file spelled it."""
        author = printable(author)[:LONGEST_PHRASE]
        return await self._counted(Target(None, author=author), Erased(user=author))

    async def phrase(self, phrase: str) -> Erasure:
        """Messages that hold a phrase as whole words."""
        if len(phrase := printable(phrase)) > LONGEST_PHRASE or not fold(phrase).strip():
            raise UserError(f"Give a word or a phrase of up to {LONGEST_PHRASE:,} characters.")
        return await self._counted(Target(None, phrase=Phrases([phrase])), Erased(phrase=phrase))

    async def an_import(self, import_id: int) -> Erasure:
        """What one import alone has brought. It can be learned again afterwards."""
        async with self._database.read() as connection:
            if all(i.id != import_id for i in await imports.every(connection, self._room.id)):
                raise UserError(f"This room has no import {import_id}.")
        return await self._counted(Target(None, import_id=import_id))

    async def everything(self) -> Erasure:
        """All of the room's messages. They can be learned again, and its settings stay."""
        target = Target(None, everything=True, asked_at=self._asker.time)
        return await self._counted(target, Erased())

    async def older_than(self, seconds: int) -> Erasure:
        """On a server, apart from the rooms that have a retention of their own."""
        target = Target(None, before=self._asker.now - seconds)
        heeding = [
            room
            for room in await self._rooms()
            if room.id == self._room.id or "retention" not in room.own.settings
        ]
        return await self._counted(target, only_in=heeding)

    async def messages(self, message_ids: Collection[str]) -> Erasure:
        """By their platform ids, learned yet or not. A thread's id takes all of its messages."""
        return await self._counted(Target(None, message_ids=message_ids))

    async def _rooms(self) -> list[Room]:
        if not self._room.is_server:
            return [self._room]
        async with self._database.read() as connection:
            return await rooms.within(connection, self._room)

    async def _counted(
        self, target: Target, notice: Erased = _EACH_MESSAGE, only_in: list[Room] | None = None
    ) -> Erasure:
        """The same target in each room."""
        seen, unseen, readable = [], [], self._asker.readable
        for room in await self._rooms() if only_in is None else only_in:
            here = target._replace(room_id=room.id), replace(notice, room=room.name)
            part = _Part(self._database, self._tell, *here)
            if readable is None or room.name in readable:
                await part.measure()
                seen.append(part)
            else:
                unseen.append(part)
        return Erasure(self._database, seen, unseen)
