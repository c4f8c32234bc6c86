"""What a plugin or the shell can do with a room or server, within consent and the filters."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

from burble.brain.blocklist import checked_phrases
from burble.brain.catalogue import Setting
from burble.brain.consent import Privacy
from burble.brain.conversation import Conversations
from burble.brain.forget import Erasure, Forget, Tell
from burble.brain.importing import Importer
from burble.brain.learn import Learner
from burble.brain.links import Links
from burble.brain.model_cache import ModelCache
from burble.brain.reply import Speech
from burble.brain.ruling import Ruling
from burble.brain.stats import Stats, gather_stats
from burble.brain.tracing import Moderates, Provenance, Tracer, everywhere
from burble.brain.training import Progress, Train
from burble.config import Quota
from burble.errors import FileError, UserError
from burble.formats.authors import full_name
from burble.formats.native import saved_header
from burble.formats.source import ReadOptions
from burble.markov.recent import Recent
from burble.markov.voice import Style
from burble.markov.wanted import Wanted
from burble.storage import consent, rooms
from burble.storage.database import Database
from burble.types.events import Asker, Message
from burble.types.file import File
from burble.types.record import Report
from burble.types.reply import Reply
from burble.types.room import Room, platform_of
from burble.types.settings import DEFAULT_STYLE, RoomSettings


@dataclass
class Brain:
    """`room` is the room as it was when the event at hand arrived, plus changes made here."""

    room: Room
    quota: Quota
    _asker: Asker
    _conversations: Conversations
    _database: Database
    _learner: Learner
    _importer: Importer
    _speech: Speech
    _models: ModelCache
    _ruling: Ruling
    _tell: Tell

    @property
    def settings(self) -> RoomSettings:
        return self.room.settings

    @property
    def style(self) -> Style:
        return self._speech.style_of(self.room)

    @property
    def train(self) -> Train:
        return Train(self._database, self._importer, self.room, self.quota, self._asker)

    @property
    def forget(self) -> Forget:
        return Forget(self._database, self._tell, self.room, self._asker)

    @property
    def privacy(self) -> Privacy:
        return Privacy(self._database, self.room, self._asker)

    @property
    def links(self) -> Links:
        return Links(self._database, self.room, self._asker.now)

    async def learn(self, message: Message) -> str | None:
        """Learn a live message. Returns None once it is stored, or else the reason why not."""
        return await self._learner.learn(self.room, message, self._conversations.of(self.room))

    async def reply(self, message: Message) -> Reply | None:
        """An answer in the room's style, or None if there is nothing to say."""
        talk = self._conversations.of(self.room)
        earlier = [] if message.confidential else talk.texts(before=message.id)
        said = await self._speech.reply(self.room, message.text, earlier, talk.recent)
        return said and Reply(said.text, sources=said.sources)

    async def speak(
        self,
        topic: str = "",
        style: str | None = None,
        *,
        start: str = "",
        min_length: int = 0,
        max_length: int | None = None,
    ) -> Reply | None:
        """A sentence, or None if there is none that fits. Lengths are in characters."""
        wanted = Wanted(start, min_length, max_length)
        recent = self._conversations.of(self.room).recent
        said = await self._speech.sentences(self.room, 1, topic, style, recent, wanted)
        return Reply(said[0].text, sources=said[0].sources) if said else None

    async def mimic(self, user: str) -> Reply | None:
        """A sentence in one person's voice, for themselves or if they allow it."""
        standing = await consent.standing(self._database, user, self.room)
        is_allowed = standing.allows_mimic or full_name(user) == self._asker.user
        said = await self._speech.mimic(self.room, user) if is_allowed else None
        return said and Reply(f"Imitation, not a quote: {said.text}", sources=said.sources)

    async def trace(
        self, reply_id: str | None = None, moderates: Moderates | None = None
    ) -> Provenance:
        """The origin of a reply, by default the latest."""
        for traced in await Tracer(self._database, self.room, moderates).recorded(reply_id):
            return traced
        raise UserError(
            f"I have no {'record of that reply' if reply_id else 'reply on record here'}."
        )

    async def replies(self, count: int = 10) -> list[Provenance]:
        """The latest, each with all its sources. For the operator."""
        return await self._operators_tracer().recorded(None, count)

    async def rehearse(
        self, prompt: str, earlier: Sequence[str] = (), tried: Mapping[str, object] | None = None
    ) -> Provenance | None:
        """What it would answer, also with other settings. Nothing is kept. For the operator."""
        tracer, recent = self._operators_tracer(), reduce(Recent.after, earlier, Recent())
        said = await self._speech.reply(self.room, prompt, earlier, recent, tried)
        return said and await tracer.of(said.text, said.sources)

    async def stats(self) -> Stats:
        layout = self.style.layout(self.settings)
        return await gather_stats(self._database, self._models, self.room, layout, self.quota)

    async def rooms(self) -> list[Room]:
        """A server's, or else this one."""
        async with self._database.read() as connection:
            return await rooms.within(connection, self.room)

    def explained(self) -> list[Setting]:
        """Every setting, plugins' too, with its value here and where that comes from."""
        return self._ruling.catalogue.listed(self.room)

    async def expiring(self, changes: Mapping[str, object]) -> Erasure | None:
        """The messages that these changes of settings would erase, if there are any."""
        catalogue = self._ruling.catalogue
        retention = catalogue.resolved(self.room, catalogue.changed(self.room, changes)).retention
        if retention is None or retention == self.settings.retention:
            return None
        return await self.forget.older_than(retention) or None

    async def set(self, changes: Mapping[str, object]) -> list[str]:
        """Change settings, or with the value "reset" inherit them. Returns what to tell of each."""
        retention, told = self.settings.retention, await self._ruling.set(self.room, changes)
        await self._reread()
        if self.settings.retention != retention:
            await self.expire()
        return told

    async def expire(self) -> None:
        """Erase what is older than the room keeps."""
        expired = self.settings.retention and await self.forget.older_than(self.settings.retention)
        if expired:
            await expired.run()
            await self._reread()

    async def load(self, file: Path | File, progress: Progress | None = None) -> Report:
        """Merge a save into the room, and take over its way of speaking."""
        options = ReadOptions(format="save")
        saved = (await asyncio.to_thread(saved_header, file, options)).loadable_settings()
        report = await self.train.files([file], options, progress=progress)
        if report.failed_files:
            raise FileError(report.problems[-1])
        if saved.get("style", DEFAULT_STYLE).lower() not in self._speech.styles:
            del saved["style"]
            report.note("The style stays as it is, since the save's is not installed.")
        for name, value in saved.items():
            if value != self.settings.as_text()[name]:  # or else it goes on inheriting
                report.note(*await self.set({name: value}))
        await self._speech.prepare(self.room)
        return report

    async def block(self, phrases: str | Sequence[str] | File, blocked: bool = True) -> int:
        """Keep phrases out of learning and replies, or stop. Returns for how many that is a change.

        A string has them between commas, and a file one on each line.
        """
        given = await asyncio.to_thread(checked_phrases, phrases)
        changed = await self._ruling.block(self.room, given, blocked)
        await self._reread()
        return changed

    async def ignore(self, user: str, ignored: bool = True) -> bool:
        """Neither learn from a person here, nor answer them. Returns whether that is a change."""
        return await self._ruling.ignore(self.room, user, ignored)

    async def ignored(self, inherited: bool = False) -> list[str]:
        """Those on this room's own list, or on its server's."""
        scope_id = self.room.server_id if inherited else self.room.id
        async with self._database.read() as connection:
            return await consent.ignored(connection, scope_id) if scope_id else []

    async def switch_plugin(self, name: str, on: bool) -> None:
        await self._ruling.switch_plugin(self.room, name, on)
        await self._reread()

    def _operators_tracer(self) -> Tracer:
        if platform_of(self._asker.user):
            raise UserError("Only the bot's operator can do that.")
        return Tracer(self._database, self.room, everywhere)

    async def _reread(self) -> None:
        async with self._database.read() as connection:
            self.room = await rooms.reread(connection, self.room)
