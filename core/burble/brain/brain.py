"""One room's brain: what plugins and the shell work with."""

import asyncio
import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from burble.brain import stats
from burble.brain.forgetting import Erasure, Forgetting
from burble.brain.linking import Links
from burble.brain.members import Members
from burble.brain.services import Asker, Services
from burble.brain.speech import Speech
from burble.brain.training import Progress, Training
from burble.errors import FileError, UserError
from burble.events import Message, Reply
from burble.quotas import Quota
from burble.readers.native import saved_settings
from burble.readers.source import ReadOptions
from burble.readers.unpacking import File
from burble.records import Record, Report
from burble.settings import RoomSettings
from burble.storage import erasure, replies, rooms
from burble.storage.rooms import Room
from burble.text.phrases import fold
from burble.text.printing import printable

MOST_BLOCKED = 1000
LONGEST_BLOCKED = 200


class Brain:
    """`room` is the room as it was when the event at hand arrived, plus changes made here."""

    def __init__(self, services: Services, room: Room, asker: Asker | None = None) -> None:
        self._services = services
        self._asker = asker
        self.room = room

    def asked_by(self, user: str, time: int | None) -> "Brain":
        return Brain(self._services, self.room, Asker(user, time or self._services.now()))

    @property
    def quota(self) -> Quota:
        return Quota.of(self._services.config, direct=self.room.partner is not None)

    @property
    def is_full(self) -> bool:
        room, quota = self.room, self.quota
        return room.size >= quota.messages or room.text_bytes >= quota.text_bytes

    @property
    def settings(self) -> RoomSettings:
        return self.room.settings

    @property
    def speech(self) -> Speech:
        return Speech(self._services, self.room, self._asker)

    @property
    def train(self) -> Training:
        return Training(self._services, self.room, self._asker)

    @property
    def forget(self) -> Forgetting:
        return Forgetting(self._services, self.room, self._asker)

    @property
    def members(self) -> Members:
        return Members(self._services, self.room, self._asker)

    @property
    def links(self) -> Links:
        return Links(self._services, self.room)

    async def learn(self, message: Message) -> str | None:
        """Learn a live message. Returns None once it is stored, or else the reason why not."""
        if not self.settings.listen or message.confidential:
            return "while not listening"
        talk = self._services.conversation(self.room)
        time = message.time or self._services.now()
        record = Record(message.text, message.id, message.author, None, time, message.reply_to)
        record.previous, record.carrier = talk.last_id(before=message.id), message.carrier
        if talk.is_rapid_repeat(message.id, message.author, record.text, time):
            return "repeated"
        return await self._services.admit_live((self.room, record, message.backlog))

    async def reply(self, message: Message) -> Reply | None:
        """An answer in the room's style, or None if there is nothing to say."""
        talk = self._services.conversation(self.room)
        earlier = [] if message.confidential else talk.texts(before=message.id)
        said = await self.speech.reply(message.text, earlier, [*talk.replies])
        return Reply(said.text, sources=said.sources) if said else None

    async def speak(self, topic: str = "") -> Reply | None:
        return next(
            (Reply(s.text, sources=s.sources) for s in await self.speech.sentences(1, topic)), None
        )

    async def mimic(self, user: str) -> Reply | None:
        """A sentence in one person's voice, for themselves or if they allow it."""
        said = await self.speech.mimic(user)
        return Reply(f"Imitation, not a quote: {said.text}", sources=said.sources) if said else None

    def hear(self, message: Message) -> None:
        """Follow the conversation. This stores nothing."""
        if not message.confidential:
            talk = self._services.conversation(self.room)
            talk.pass_time(message.time or self._services.now())
            talk.hear(message.id, message.text)

    async def remember(self, reply: Reply, reply_id: str) -> None:
        """Record something that the bot said, with its sources."""
        talk = self._services.conversation(self.room)
        turn = Record(reply.text, reply_id, time=self._services.now(), previous=talk.last_id())
        talk.say(reply_id, reply.text)
        async with self._services.database.write(durable=False) as connection:
            await replies.record(connection, self.room.id, turn, reply.sources)

    async def stats(self) -> stats.Stats:
        return await stats.gather(self._services, self.room)

    async def expiring(self, changes: Mapping[str, object]) -> Erasure | None:
        """The messages that these changes of settings would erase, if there are any."""
        retention = self.settings.changed(changes).retention
        if retention is None or retention == self.settings.retention:
            return None
        expired = await self.forget.older_than(retention)
        return expired or None

    async def set(self, changes: Mapping[str, object]) -> None:
        def columns(room: Room) -> dict[str, object]:
            settings = room.settings.changed(changes)
            announced = room.announced and settings.listen
            return {"settings": json.dumps(settings.as_text()), "announced": announced}

        before = self.settings
        await self.change(columns)
        if not self.settings.listen and "listen" in (name.strip().lower() for name in changes):
            await self.train.stop_history()
        if self.settings.retention != before.retention:
            await self.expire()

    async def expire(self) -> None:
        """Erase what is older than the room keeps."""
        if self.settings.retention and await (
            await self.forget.older_than(self.settings.retention)
        ).run(scrub=False):
            await erasure.scrub(self._services.database)
            await self.change(lambda room: {"size": room.size})

    async def load(
        self,
        file: Path | File,
        options: ReadOptions | None = None,
        progress: Progress | None = None,
    ) -> Report:
        """Merge a save into the room, and take over its style."""
        options = replace(options or ReadOptions(), format="save")
        settings = await asyncio.to_thread(saved_settings, file, self.train.limited(options))
        report = await self.train.files([file], options, progress=progress)
        if report.failed_files:
            raise FileError(report.problems[-1])
        before = self.settings.as_text()
        await self.set(settings)
        for name, value in self.settings.as_text().items():
            if value != before[name]:
                report.note(self.settings.describe(name))
        await self.train.prepare()
        return report

    async def block(self, phrase: str, blocked: bool = True) -> bool:
        """Keep a phrase out of learning and replies, or stop. Returns whether that is a change."""
        phrase = " ".join(printable(phrase).split())
        if (
            len(phrase) > LONGEST_BLOCKED
            or not 0 < len(fold(phrase).strip()) <= 2 * LONGEST_BLOCKED
        ):
            raise UserError(f"Give a word or a phrase of up to {LONGEST_BLOCKED} characters.")

        folded = fold(phrase)
        known = self.room.blocked_phrases
        same = await asyncio.to_thread(lambda: {each for each in known if fold(each) == folded})

        def columns(room: Room) -> dict[str, object]:
            phrases = [each for each in room.blocked_phrases if each not in {phrase, *same}]
            if blocked:
                phrases.append(phrase)
            if len(phrases) > MOST_BLOCKED:
                raise UserError(f"A room can block at most {MOST_BLOCKED:,} phrases.")
            return {"blocked": json.dumps(phrases, ensure_ascii=False)}

        before = len(self.room.blocked_phrases)
        await self.change(columns)
        return len(self.room.blocked_phrases) != before

    async def switch_plugin(self, name: str, on: bool) -> None:
        def columns(room: Room) -> dict[str, object]:
            disabled = {*room.disabled_plugins} - {name} if on else {*room.disabled_plugins, name}
            return {"disabled_plugins": json.dumps(sorted(disabled))}

        await self.change(columns)

    async def change(self, columns: Callable[[Room], dict[str, object]]) -> None:
        """Update the room's row from its current state, so that no other change is lost."""
        async with self._services.database.write() as connection:
            current = (await rooms.lock(connection, [self.room.id]))[self.room.id]
            self.room = await rooms.change(connection, current.id, **columns(current))
