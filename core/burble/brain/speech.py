"""Speaking from a room's model, and tracing what was said back to its sources."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

import numpy as np

from burble.brain.members import Members
from burble.brain.services import Facet
from burble.brain.training import speaking_pool
from burble.errors import UserError
from burble.identities import full_name
from burble.markov.model import Layout, Model
from burble.markov.speaker import Speaker, Utterance
from burble.records import Record
from burble.screening import LONGEST_MESSAGE
from burble.storage import messages, replies, rooms
from burble.storage.rooms import Room
from burble.text.cleaning import clean
from burble.text.tokens import terms_of

T = TypeVar("T")


@dataclass(frozen=True)
class Provenance:
    """One of the bot's replies, and the room's own messages that it was made from."""

    id: str
    text: str
    sources: list[Record]
    elsewhere: int  # how many more sources are in linked rooms
    rows: Sequence[int]


class Speech(Facet):
    async def sentences(self, count: int = 1, topic: str = "") -> list[Utterance]:
        """New sentences. Fewer than asked for, or none, if the room knows too little."""

        def speak(speaker: Speaker) -> list[Utterance]:
            subject = as_prompt(topic)
            return list(islice(iter(lambda: speaker.speak(subject), None), count))

        return await self._with_speaker(speak)

    async def reply(
        self, prompt: str, earlier: Sequence[str] = (), recent: Sequence[int] = ()
    ) -> Utterance | None:
        return await self._with_speaker(
            lambda speaker: speaker.reply(as_prompt(prompt), [*map(as_prompt, earlier)], recent)
        )

    async def mimic(self, user: str) -> Utterance | None:
        """A sentence in one person's voice, for themselves or if they allow it."""
        is_own = self._asker is not None and self._asker.user == full_name(user)
        if not (is_own or (await Members(self._services, self._room).standing(user)).allows_mimic):
            return None
        room, _ = await self._current()
        style = "chat" if room.settings.style == "parrot" else room.settings.style
        settings = room.settings.changed({"style": style})
        voice = await self._services.models.voice(room, Layout.of(settings), user)

        def speak(whole: Model) -> Utterance | None:
            def forbidden(text: str) -> bool:
                terms = np.array(terms_of(text), np.uint32)
                return room.blocked.found_in(text) or whole.quotes.found_in(terms)

            whole.index()
            return Speaker(voice, settings, self._services.rng, forbidden).speak()

        return await self._services.models.use([room], Layout.of(room.settings), speak)

    async def trace(self, reply_id: str | None = None) -> Provenance:
        """The origin of a reply, by default the latest."""
        async with self._database.read() as connection:
            reply = await replies.find(connection, self._room.id, reply_id)
            if reply is None:
                raise UserError(
                    "I have no record of that reply."
                    if reply_id
                    else "I have no reply on record here."
                )
            own = await messages.records(
                connection, messages.also_in_room(self._room.id), messages.with_ids(reply.sources)
            )
        elsewhere = len(reply.sources) - len(own)
        text = reply.text
        for record in own.values():  # it may have been stored under weaker filters
            record.text = await asyncio.to_thread(clean, record.text) or "…"
        if reply.id <= self._room.old_filters_until:
            text = await asyncio.to_thread(clean, text) or "…"
        return Provenance(reply.key, text, [*own.values()], elsewhere, [reply.id, *own])

    async def _with_speaker(self, work: Callable[[Speaker], T]) -> T:
        room, pool = await self._current()
        settings, rng = room.settings, self._services.rng
        return await self._services.models.use(
            speaking_pool(room, pool),
            Layout.of(settings),
            lambda model: work(Speaker(model, settings, rng, room.blocked.found_in)),
        )

    async def _current(self) -> tuple[Room, list[Room]]:
        """Read anew before every sentence, since another process may have changed the room."""
        async with self._database.read() as connection:
            pool = await rooms.pool(connection, self._room.id)
        for room in pool:
            if room.id == self._room.id:
                return room, pool
        raise UserError("This room's data has been erased.")


def as_prompt(text: str) -> str:
    return clean(text[:LONGEST_MESSAGE])
