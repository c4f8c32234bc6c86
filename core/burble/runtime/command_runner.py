"""Runs a command: finds it, checks the role, takes its turn and delivers its answer."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Mapping
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass
from pathlib import PurePath
from secrets import token_hex
from tempfile import TemporaryFile
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from cachetools import LRUCache

from burble.brain.brain import Brain
from burble.brain.directory import Directory
from burble.errors import StorageError, UserError
from burble.runtime.dispatcher import Background
from burble.runtime.outbox import Outbox
from burble.runtime.rate_limits import RateLimits
from burble.runtime.registry import Registry
from burble.sdk.adapter import Platforms
from burble.sdk.commands import VERDICTS, Command, Role, User
from burble.sdk.context import Context
from burble.sdk.plugin import Answer, Confirm
from burble.text.printing import printable
from burble.types.events import Invocation, Reply, Respond
from burble.types.file import Attachment, File

CONFIRMATION_LIFETIME = 120  # seconds
_HOLDS_ROOM = 2  # seconds after which a command carries on in the background
_PERSONAL_HOLD = 0.2  # the same, for the jobs that anyone may ask for at any rate
_MOST_JOBS = 5  # that one person has running or waiting
_UPLOADS_AT_ONCE = 2
_MOST_QUESTIONS = 1000
log = logging.getLogger(__name__)
audit = logging.getLogger("burble.audit")


class _Question(NamedTuple):
    token: str
    command: Command
    confirm: Confirm
    expires: float


class _NotForThem(UserError):
    """A command was not run. Saying so counts as an answer."""


@dataclass
class CommandRunner:
    directory: Directory
    registry: Registry
    outbox: Outbox
    limits: RateLimits
    platforms: Platforms
    background: Background
    counts: Counter[str]

    def __post_init__(self) -> None:
        self._questions = LRUCache[tuple[str, str], _Question](_MOST_QUESTIONS)  # by room and user
        self._jobs: Counter[str] = Counter()  # by user
        self._turns = WeakValueDictionary[str, asyncio.Lock]()  # by user
        self._uploads = asyncio.Semaphore(_UPLOADS_AT_ONCE)

    async def start(self, invocation: Invocation, respond: Respond) -> asyncio.Task[None]:
        task = self.background.spawn(self._run(invocation, respond))
        found = self.registry.commands.find(invocation.line)
        is_personal = found and _is_personal_job(found[0])
        await asyncio.wait([task], timeout=_PERSONAL_HOLD if is_personal else _HOLDS_ROOM)
        return task

    async def _run(self, invocation: Invocation, respond: Respond) -> None:
        self.counts["commands"] += 1
        try:
            brain = await self.directory.brain(invocation.place, invocation.user, invocation.time)
            await self._dispatch(invocation, brain, respond)
            if brain.room.needs_notice and self.registry.learns(brain.room):
                await self.outbox.announce(brain.room)
            return
        except _NotForThem as refusal:
            is_seen_by_all = invocation.options is None  # or else the platform hides it
            if is_seen_by_all and not await self.limits.claim(brain.room, invocation.user):
                return
            text = str(refusal)
        except UserError as refusal:
            text = str(refusal)
        except Exception as error:
            log.exception("A command failed in %s", invocation.place.room)
            self.counts["failures"] += 1
            outage = isinstance(error, StorageError)
            trouble = "my database is unavailable" if outage else "that went wrong"
            text = f"Sorry, {trouble}. The log has the details."
        await self.outbox.deliver(invocation.place.room, respond, Reply(text))

    async def _dispatch(self, invocation: Invocation, brain: Brain, respond: Respond) -> None:
        first, _, rest = invocation.line.strip().partition(" ")
        if first.lower() in VERDICTS:
            return await self._settle(invocation, brain, respond, VERDICTS[first.lower()], rest)
        if not (found := self.registry.commands.find(invocation.line)):
            if related := self.registry.commands.under(first):
                raise _NotForThem("Try: " + ", ".join(c.usage(invocation.prefix) for c in related))
            raise _NotForThem(f"There is no such command. {invocation.prefix}help lists them.")
        command, typed = found
        if (context := await self._authorised(command, invocation, brain, respond)) is None:
            return None
        async with AsyncExitStack() as held:
            await self._take_turn(command, invocation.user, held)
            arguments = await _arguments(command, typed, context, self.platforms, held)
            return await self._finish(command, context, command.run(context, **arguments))

    async def _authorised(
        self, command: Command, invocation: Invocation, brain: Brain, respond: Respond
    ) -> Context[Any] | None:
        room, user = brain.room, invocation.user
        if command.plugin in room.disabled_plugins:
            raise _NotForThem(f"The {command.plugin} plugin is switched off here.")
        if command.role is Role.MODERATOR:
            if not await invocation.is_moderator():
                audit.info("%s was refused %s in %s", user, command.name, room.name)
                raise _NotForThem(f"Only a moderator can use {invocation.prefix}{command.name}.")
            audit.info("%s ran %s in %s", user, command.name, room.name)
        # Nobody loses their rights over their own data.
        elif not (command.private or await self.limits.claim(room, user)):
            return None
        host = self.registry.plugins[command.plugin].host
        return Context(host, brain, user, respond, invocation, command.private)

    async def _take_turn(self, command: Command, user: str, held: AsyncExitStack) -> None:
        """Uploads and searches through all rooms are costly, so each person's run one by one."""
        if not (command.takes_file or _is_personal_job(command)):
            return
        if self._jobs[user] >= _MOST_JOBS:
            raise UserError("I am still busy with your other requests. Ask again after those.")
        self._jobs[user] += 1
        held.callback(self._end_job, user)
        await held.enter_async_context(self._turns.setdefault(user, asyncio.Lock()))
        if command.takes_file:
            await held.enter_async_context(self._uploads)

    def _end_job(self, user: str) -> None:
        self._jobs -= Counter([user])

    async def _finish(
        self, command: Command, context: Context[Any], work: Awaitable[Answer]
    ) -> None:
        async with asyncio.timeout(None if command.slow else self.directory.config.handler_timeout):
            answer = await work
        if isinstance(answer, Confirm):
            question = _Question(
                token_hex(8), command, answer, self.directory.clock() + CONFIRMATION_LIFETIME
            )
            self._questions[context.brain.room.name, context.user] = question
            answer = Reply(answer.question, confirmation=question.token)
        if answer:
            await context.say(answer)

    async def _settle(
        self, invocation: Invocation, brain: Brain, respond: Respond, agreed: bool, token: str
    ) -> None:
        asked = brain.room.name, invocation.user
        question = self._questions.get(asked)
        if not question and not token:
            return  # probably meant for another bot
        if (
            not question
            or question.expires < self.directory.clock()
            or token not in ("", question.token)
        ):
            raise _NotForThem("Nothing is waiting for your answer. Run the command again.")
        del self._questions[asked]
        if not agreed:
            raise UserError("Cancelled. Nothing has changed.")
        if context := await self._authorised(question.command, invocation, brain, respond):
            audit.info("%s confirmed %s in %s", invocation.user, question.command.name, asked[0])
            await self._finish(question.command, context, question.confirm.action(context))


def _is_personal_job(command: Command) -> bool:
    return command.slow and command.private


async def _arguments(
    command: Command, typed: str, ctx: Context[Any], platforms: Platforms, files: AsyncExitStack
) -> dict[str, Any]:
    """`files` closes the attachments that are downloaded."""
    invocation, arguments = ctx.invocation, {}
    assert invocation is not None
    is_typed = invocation.options is None
    given: Mapping[str, Any] = (
        command.split(printable(typed)) if is_typed else invocation.options or {}
    )
    for parameter in command.parameters:
        value = given.get(parameter.name)
        if is_typed and parameter.kind is File:
            value = await invocation.attachment(value or "")
        elif is_typed and parameter.kind is User and value:
            # A mention shows only a display name, but an id that was typed out is meant.
            by_mention = invocation.mentioned[0] if len(invocation.mentioned) == 1 else None
            value = platforms.adapter(invocation.place.room).user_id(value) or by_mention or value
        if value is None and parameter.required:
            missing = "Attach a file" if parameter.kind is File else f"Give the {parameter.name}"
            raise UserError(f"{missing}: {command.usage(invocation.prefix)}")
        if isinstance(value, Attachment):
            value = await _download(value, files, ctx.brain.quota.upload_bytes)
        if value is not None:
            arguments[parameter.name] = parameter.convert(value)
    return arguments


async def _download(attachment: Attachment, files: AsyncExitStack, limit: int) -> File:
    too_large = UserError(f"That file is over {limit >> 20} MB, the most that I take here.")
    if (attachment.size or 0) > limit:
        raise too_large
    stream = files.enter_context(TemporaryFile())  # noqa: SIM115
    async with aclosing(attachment.chunks()) as chunks:
        async for chunk in chunks:
            if stream.tell() + len(chunk) > limit:
                raise too_large
            await asyncio.to_thread(stream.write, chunk)
    return File(PurePath(printable(attachment.name)).name or "file", stream)
