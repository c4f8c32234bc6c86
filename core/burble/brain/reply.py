"""Speaking from a room's model, and tracing what was said back to its sources."""

import asyncio
from collections.abc import Callable, Sequence
from itertools import islice
from random import Random
from typing import NamedTuple, TypeVar

from burble.brain.model_cache import ModelCache
from burble.errors import UserError
from burble.markov.model import Model
from burble.markov.speaker import Speaker, Utterance
from burble.markov.styles import check_style, installed_styles
from burble.markov.voice import Style
from burble.storage import messages, replies, rooms
from burble.storage.database import Database
from burble.text.cleaning import clean
from burble.text.tokens import terms_of
from burble.types.record import LONGEST_MESSAGE, Record
from burble.types.room import Room
from burble.types.settings import DEFAULT_STYLE

T = TypeVar("T")


class Provenance(NamedTuple):
    """One of the bot's replies, and the room's own messages that it was made from."""

    id: str
    text: str
    sources: list[Record]
    elsewhere: int  # how many more sources are in linked rooms


class Speech:
    def __init__(self, database: Database, models: ModelCache) -> None:
        self.rng = Random()
        self.styles = dict(installed_styles())
        self._database, self._models = database, models

    def style_of(self, room: Room) -> Style:
        """The default stands in for one that is no longer installed."""
        return self.styles.get(room.settings.style) or self.styles[DEFAULT_STYLE]

    async def sentences(
        self, room: Room, count: int = 1, topic: str = "", style: str | None = None
    ) -> list[Utterance]:
        """New sentences. Fewer than asked for, or none, if the room knows too little."""
        if style is not None:
            check_style(style := style.lower(), self.styles)
            if self.styles[style].quotes != self.style_of(room).quotes:
                raise UserError(f"{style} cannot stand in here, since only one of the two quotes.")

        def speak(speaker: Speaker) -> list[Utterance]:
            subject = _as_prompt(topic)
            return list(islice(iter(lambda: speaker.speak(subject), None), count))

        return await self._with_speaker(room, speak, style)

    async def reply(
        self, room: Room, prompt: str, earlier: Sequence[str], recent: Sequence[int]
    ) -> Utterance | None:
        return await self._with_speaker(
            room, lambda s: s.reply(_as_prompt(prompt), [*map(_as_prompt, earlier)], recent)
        )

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

    async def trace(self, room: Room, reply_id: str | None) -> Provenance:
        async with self._database.read() as connection:
            if (reply := await replies.find(connection, room.id, reply_id)) is None:
                which = "record of that reply" if reply_id else "reply on record here"
                raise UserError(f"I have no {which}.")
            own = await messages.records(connection, room.id, messages.with_row_ids(reply.sources))
        said = Record(reply.text, reply.message_id)
        for row_id, record in {reply.row_id: said, **own}.items():
            if row_id <= room.old_filters_until:
                record.text = await asyncio.to_thread(clean, record.text) or "…"
        elsewhere = len(reply.sources) - len(own)
        return Provenance(reply.message_id, said.text, [*own.values()], elsewhere)

    async def _with_speaker(
        self, room: Room, work: Callable[[Speaker], T], style_name: str | None = None
    ) -> T:
        room, pool = await self._current(room)
        style = self.styles[style_name] if style_name else self.style_of(room)
        return await self._models.use(
            pool,
            style.layout(room.settings),
            lambda model: work(
                Speaker(model, style, room.settings, self.rng, room.blocked.found_in)
            ),
        )

    async def _current(self, room: Room) -> tuple[Room, list[Room]]:
        """The room and those that it speaks from, anew: another process may have changed them."""
        async with self._database.read() as connection:
            pool = await rooms.pool(connection, room.id)
        for own in pool:
            if own.id == room.id:
                return own, [own] if self.style_of(own).quotes else pool
        raise UserError("This room's data has been erased.")


def _as_prompt(text: str) -> str:
    return clean(text[:LONGEST_MESSAGE])
