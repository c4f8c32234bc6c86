"""Speaking from a room's model, and tracing what was said back to its sources."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from random import Random
from typing import NamedTuple

from burble.brain.model_cache import ModelCache
from burble.errors import UserError
from burble.markov.model import Model
from burble.markov.recent import NOTHING_SAID, Recent
from burble.markov.speaker import Speaker, Utterance
from burble.markov.styles import check_style, installed_styles
from burble.markov.voice import Style
from burble.markov.wanted import ANYTHING, Wanted
from burble.storage import messages, pools, replies, rooms
from burble.storage.database import Database
from burble.text.cleaning import clean
from burble.text.tokens import terms_of
from burble.types.record import LONGEST_MESSAGE, Record
from burble.types.room import Room
from burble.types.settings import DEFAULT_STYLE

Speak = Callable[[Speaker], list[Utterance]]
Moderates = Callable[[str], Awaitable[bool]]  # whether the asker does, in a room


class Provenance(NamedTuple):
    """One of the bot's replies, and the messages that it was made from."""

    id: str
    text: str
    sources: list[Record]  # in this room
    linked: dict[str, list[Record]]  # by each other room that the asker moderates
    hidden: Counter[str]  # how many are in each of the rest


class Speech:
    def __init__(self, database: Database, models: ModelCache) -> None:
        self.rng = Random()
        self.styles = dict(installed_styles())
        self._database, self._models = database, models

    def style_of(self, room: Room) -> Style:
        """The default stands in for one that is no longer installed."""
        return self.styles.get(room.settings.style) or self.styles[DEFAULT_STYLE]

    async def sentences(
        self,
        room: Room,
        count: int = 1,
        topic: str = "",
        style: str | None = None,
        recent: Recent = NOTHING_SAID,
        wanted: Wanted = ANYTHING,
    ) -> list[Utterance]:
        """New sentences. Fewer than asked for, or none, if the room knows too little."""
        if style is not None:
            check_style(style := style.lower(), self.styles)
            if self.styles[style].quotes != self.style_of(room).quotes:
                raise UserError(f"{style} cannot stand in here, since only one of the two quotes.")

        def speak(speaker: Speaker) -> list[Utterance]:
            subject, before, made = _as_prompt(topic), recent, list[Utterance]()
            while len(made) < count and (said := speaker.speak(subject, before, wanted)):
                made.append(said)
                before = before.after(said.text)
            return made

        return await self._with_speaker(room, speak, style)

    async def reply(
        self, room: Room, prompt: str, earlier: Sequence[str], recent: Recent
    ) -> Utterance | None:
        def answer(speaker: Speaker) -> list[Utterance]:
            said = speaker.reply(_as_prompt(prompt), [*map(_as_prompt, earlier)], recent)
            return [said] if said else []

        return next(iter(await self._with_speaker(room, answer)), None)

    async def mimic(self, room: Room, user: str) -> Utterance | None:
        """A sentence from one person's messages. It never quotes, whatever the room's style."""
        room, _ = await self._current(room)
        style = self.style_of(room)
        own_style = self.styles[DEFAULT_STYLE] if style.quotes else style
        theirs = await self._models.of_author(room, own_style.layout(room.settings), user)

        def speak(whole: Model) -> Utterance | None:
            def forbidden(text: str) -> bool:
                return room.blocked.found_in(text) or whole.quotes.found_in(terms_of(text))

            whole.index()
            return Speaker(theirs, own_style, room.settings, self.rng, forbidden).speak()

        return await self._models.use([room], style.layout(room.settings), speak)

    async def prepare(self, room: Room) -> None:
        """Compile the room's model now, rather than at its next reply."""
        room, pool = await self._current(room)
        await self._models.prepare(pool, self.style_of(room).layout(room.settings))

    async def trace(
        self, room: Room, reply_id: str | None, moderates: Moderates | None
    ) -> Provenance:
        async with self._database.read() as connection:
            if (reply := await replies.find(connection, room.id, reply_id)) is None:
                which = "record of that reply" if reply_id else "reply on record here"
                raise UserError(f"I have no {which}.")
            homes = await messages.rooms_of(connection, reply.sources)
            origins = await rooms.by_id(connection, set(homes.values()))
        text = await _as_said_now(room, reply.row_id, reply.text)
        traced = Provenance(reply.message_id, text, [], {}, Counter())
        for origin in origins.values():
            if origin.id == room.id:
                traced.sources.extend(await self._sources_in(origin, reply.sources))
            elif moderates and await moderates(origin.name):
                traced.linked[origin.name] = await self._sources_in(origin, reply.sources)
            else:
                traced.hidden[origin.name] = list(homes.values()).count(origin.id)
        return traced

    async def _sources_in(self, room: Room, row_ids: Sequence[int]) -> list[Record]:
        async with self._database.read() as connection:
            found = await messages.records(connection, room.id, messages.with_row_ids(row_ids))
        for row_id, record in found.items():
            record.text = await _as_said_now(room, row_id, record.text)
        return list(found.values())

    async def _with_speaker(
        self, room: Room, speak: Speak, style_name: str | None = None
    ) -> list[Utterance]:
        room, pool = await self._current(room)
        style = self.styles[style_name] if style_name else self.style_of(room)

        async def heeding(blockers: Sequence[Room]) -> list[Utterance]:
            def forbidden(text: str) -> bool:
                return any(blocker.blocked.found_in(text) for blocker in blockers)

            return await self._models.use(
                pool,
                style.layout(room.settings),
                lambda model: speak(Speaker(model, style, room.settings, self.rng, forbidden)),
            )

        # Another room's list holds for its own text only, which a first try may not touch.
        said = await heeding([room])
        for giver in (other for other in pool if other.id != room.id and other.blocked.phrases):
            if await self._says_blocked_text_of(giver, said):
                return await heeding(pool)
        return said

    async def _says_blocked_text_of(self, giver: Room, said: Sequence[Utterance]) -> bool:
        blocked = await asyncio.to_thread(
            lambda: [s for s in said if giver.blocked.found_in(s.text)]
        )
        if not blocked:
            return False
        async with self._database.read() as connection:
            homes = await messages.rooms_of(connection, [row for s in blocked for row in s.sources])
        return giver.id in homes.values()

    async def _current(self, room: Room) -> tuple[Room, list[Room]]:
        """The room and those that it speaks from, anew: another process may have changed them."""
        async with self._database.read() as connection:
            pool = await pools.of(connection, room.id)
        for own in pool:
            if own.id == room.id:
                return own, [own] if self.style_of(own).quotes else pool
        raise UserError("This room's data has been erased.")


async def _as_said_now(room: Room, row_id: int, text: str) -> str:
    """What was stored under weaker filters is not shown as it was stored."""
    return text if row_id > room.old_filters_until else await asyncio.to_thread(clean, text) or "…"


def _as_prompt(text: str) -> str:
    return clean(text[:LONGEST_MESSAGE])
