"""Speaking from a room's model."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from random import Random

from burble.brain.model_cache import ModelCache
from burble.errors import UserError
from burble.markov.model import Model
from burble.markov.recent import NOTHING_SAID, Recent
from burble.markov.speaker import Speaker, Utterance
from burble.markov.styles import check_style, installed_styles
from burble.markov.voice import Style
from burble.markov.wanted import ANYTHING, Wanted
from burble.storage import messages, pools
from burble.storage.database import Database
from burble.text.cleaning import clean
from burble.text.tokens import terms_of
from burble.types.record import LONGEST_MESSAGE
from burble.types.room import Room
from burble.types.settings import DEFAULT_STYLE

Speak = Callable[[Speaker], list[Utterance]]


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

        return await self._with_speaker(room, speak, {"style": style} if style else None)

    async def reply(
        self,
        room: Room,
        prompt: str,
        earlier: Sequence[str],
        recent: Recent,
        tried: Mapping[str, object] | None = None,
    ) -> Utterance | None:
        """With other settings than the room's, if some are `tried`."""

        def answer(speaker: Speaker) -> list[Utterance]:
            said = speaker.reply(_as_prompt(prompt), [*map(_as_prompt, earlier)], recent)
            return [said] if said else []

        return next(iter(await self._with_speaker(room, answer, tried)), None)

    async def mimic(self, room: Room, user: str) -> Utterance | None:
        """A sentence from one person's messages. It never quotes, whatever the room's style."""
        room, _ = await self._current(room)
        style = self.style_of(room)
        own_style = self.styles[DEFAULT_STYLE] if style.quotes else style

        def speak(whole: Model) -> Utterance | None:
            def forbidden(text: str) -> bool:
                return room.blocked.found_in(text) or whole.quotes.found_in(terms_of(text))

            whole.index()
            return Speaker(theirs, own_style, room.settings, self.rng, forbidden).speak()

        async with self._models.of_author(room, own_style.layout(room.settings), user) as theirs:
            return await self._models.use([room], style.layout(room.settings), speak)

    async def prepare(self, room: Room) -> None:
        """Compile the room's model now, rather than at its next reply."""
        room, pool = await self._current(room)
        await self._models.prepare(pool, self.style_of(room).layout(room.settings))

    async def _with_speaker(
        self, room: Room, speak: Speak, tried: Mapping[str, object] | None = None
    ) -> list[Utterance]:
        room, pool = await self._current(room, tried)
        style = self.style_of(room)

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

    async def _current(
        self, room: Room, tried: Mapping[str, object] | None = None
    ) -> tuple[Room, list[Room]]:
        """The room and those that it speaks from, anew: another process may have changed them."""
        async with self._database.read() as connection:
            pool = await pools.of(connection, room.id)
        for own in pool:
            if own.id == room.id:
                if tried:
                    own = own._replace(settings=own.settings.changed(tried))
                    check_style(own.settings.style, self.styles)
                return own, [own] if self.style_of(own).quotes else pool
        raise UserError("This room's data has been erased.")


def _as_prompt(text: str) -> str:
    return clean(text[:LONGEST_MESSAGE])
