"""Runs a command: finds it, checks the role, gathers its arguments and delivers its answer."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass
from pathlib import PurePath
from secrets import token_hex
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from burble.bot.commands import VERDICTS, Command, Role, User
from burble.bot.context import Context
from burble.bot.manners import Manners
from burble.bot.plugin import Answer, Confirm
from burble.brain.brain import Brain
from burble.errors import StorageError, UserError
from burble.events import Attachment, Invocation, Reply, Respond
from burble.identities import full_name
from burble.readers.unpacking import File
from burble.text.printing import printable

if TYPE_CHECKING:
    from burble.bot.bot import Bot

CONFIRMATION_LIFETIME = 120  # seconds
_HOLDS_ROOM = 2  # seconds after which a command carries on in the background
_PERSONAL_HOLD = 0.2  # the same, for the jobs that anyone may ask for at any rate
_MOST_JOBS = 5  # that one person has running or waiting
_UPLOADS_AT_ONCE = 2
log = logging.getLogger(__name__)
audit = logging.getLogger("burble.audit")


@dataclass(frozen=True)
class _Question:
    token: str
    command: Command
    confirm: Confirm
    expires: float


class _NotForThem(UserError):
    """A command was not run. Saying so counts as an answer."""


class Invoker:
    def __init__(self, bot: "Bot", manners: Manners) -> None:
        self._bot, self._manners = bot, manners
        self._questions: dict[tuple[str, str], _Question] = {}  # by room and user
        self._jobs: Counter[str] = Counter()  # by user
        self._heavy_jobs = WeakValueDictionary[str, asyncio.Lock]()  # by user
        self._uploads = asyncio.Semaphore(_UPLOADS_AT_ONCE)

    async def start(self, invocation: Invocation, respond: Respond) -> asyncio.Task[None]:
        task = self._bot.spawn(self._run(invocation, respond))
        found = self._bot.commands.find(invocation.line)
        is_personal = found and _is_personal_job(found[0])
        await asyncio.wait([task], timeout=_PERSONAL_HOLD if is_personal else _HOLDS_ROOM)
        return task

    async def _run(self, invocation: Invocation, respond: Respond) -> None:
        bot, room = self._bot, invocation.place.room
        bot.counts["commands"] += 1
        try:
            brain = await bot.brains.room(invocation.place)
            brain = brain.asked_by(invocation.user, invocation.time)
            await self._dispatch(invocation, brain, respond)
            await bot.announce(brain)
            return
        except _NotForThem as refusal:
            is_seen_by_all = invocation.options is None  # or else the platform hides it
            if is_seen_by_all and not await self._may_answer(brain, invocation.user):
                return
            text = str(refusal)
        except UserError as refusal:
            text = str(refusal)
        except Exception as error:
            log.exception("A command failed in %s", room)
            bot.counts["failures"] += 1
            outage = isinstance(error, StorageError)
            trouble = "my database is unavailable" if outage else "that went wrong"
            text = f"Sorry, {trouble}. The log has the details."
        await bot.deliver(room, respond, Reply(text))

    async def _dispatch(self, invocation: Invocation, brain: Brain, respond: Respond) -> None:
        first, _, rest = invocation.line.strip().partition(" ")
        if first.lower() in VERDICTS:
            return await self._settle(invocation, brain, respond, VERDICTS[first.lower()], rest)
        if not (found := self._bot.commands.find(invocation.line)):
            if related := self._bot.commands.under(first):
                raise _NotForThem("Try: " + ", ".join(c.usage(invocation.prefix) for c in related))
            raise _NotForThem(f"There is no such command. {invocation.prefix}help lists them.")
        command, typed = found
        context = await self._authorised(command, invocation, brain, respond)
        if context is None:
            return None
        async with AsyncExitStack() as held:
            await self._take_turn(command, invocation.user, held)
            limit = brain.quota.upload_bytes
            arguments = await self._arguments(command, typed, invocation, held, limit)
            return await self._finish(command, context, command.run(context, **arguments))

    async def _take_turn(self, command: Command, user: str, held: AsyncExitStack) -> None:
        """Uploads and searches through all rooms are costly, so each person's run one by one."""
        takes_file = any(parameter.kind is File for parameter in command.parameters)
        if not (takes_file or _is_personal_job(command)):
            return
        if self._jobs[user] >= _MOST_JOBS:
            raise UserError("I am still busy with your other requests. Ask again after those.")
        self._jobs[user] += 1
        held.callback(self._end_job, user)
        await held.enter_async_context(self._heavy_jobs.setdefault(user, asyncio.Lock()))
        if takes_file:
            await held.enter_async_context(self._uploads)

    def _end_job(self, user: str) -> None:
        self._jobs -= Counter([user])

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
        elif not (command.private or await self._may_answer(brain, user)):
            return None
        host = self._bot.hosts[command.plugin]
        return Context(host, brain, user, respond, invocation, command.private)

    async def _may_answer(self, brain: Brain, user: str) -> bool:
        now = self._bot.now()
        ignored = (await brain.members.standing(user)).ignored
        if ignored or not self._manners.may_answer(brain.room, user, now):
            return False
        self._manners.spoke(brain.room, user, now, asked=True)
        return True

    async def _finish(
        self, command: Command, context: Context[Any], work: Awaitable[Answer]
    ) -> None:
        async with asyncio.timeout(None if command.slow else self._bot.config.handler_timeout):
            answer = await work
        if isinstance(answer, Confirm):
            answer = self._ask(command, context, answer)
        if answer:
            await context.say(answer)

    def _ask(self, command: Command, context: Context[Any], confirm: Confirm) -> Reply:
        now = self._bot.now()
        self._questions = {k: q for k, q in self._questions.items() if q.expires > now}
        question = _Question(token_hex(8), command, confirm, now + CONFIRMATION_LIFETIME)
        self._questions[context.brain.room.name, context.user] = question
        return Reply(confirm.question, confirmation=question.token)

    async def _settle(
        self, invocation: Invocation, brain: Brain, respond: Respond, agreed: bool, token: str
    ) -> None:
        asked = brain.room.name, invocation.user
        question = self._questions.get(asked)
        if not question and not token:
            return  # probably meant for another bot
        if not question or question.expires < self._bot.now() or token not in ("", question.token):
            raise _NotForThem("Nothing is waiting for your answer. Run the command again.")
        del self._questions[asked]
        if not agreed:
            raise UserError("Cancelled. Nothing has changed.")
        if context := await self._authorised(question.command, invocation, brain, respond):
            audit.info("%s confirmed %s in %s", invocation.user, question.command.name, asked[0])
            await self._finish(question.command, context, question.confirm.action(context))

    async def _arguments(
        self,
        command: Command,
        typed: str,
        invocation: Invocation,
        files: AsyncExitStack,
        limit: int,
    ) -> dict[str, Any]:
        given: dict[str, Any] = dict(invocation.options or {})
        if invocation.options is None:
            given = await _typed_arguments(command, printable(typed), invocation)
        arguments = {}
        for parameter in command.parameters:
            value = given.get(parameter.name)
            if value is None and parameter.required:
                missing = (
                    "Attach a file" if parameter.kind is File else f"Give the {parameter.name}"
                )
                raise UserError(f"{missing}: {command.usage(invocation.prefix)}")
            if isinstance(value, Attachment):
                value = await self._download(value, files, limit)
            if value is not None:
                arguments[parameter.name] = parameter.convert(value)
        return arguments

    async def _download(self, attachment: Attachment, files: AsyncExitStack, limit: int) -> File:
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


def _is_personal_job(command: Command) -> bool:
    return command.slow and command.private


async def _typed_arguments(command: Command, typed: str, invocation: Invocation) -> dict[str, Any]:
    arguments: dict[str, Any] = command.split(typed)
    for parameter in command.parameters:
        word = arguments.get(parameter.name, "")
        if parameter.kind is File:
            arguments[parameter.name] = await invocation.attachment(word)
        elif parameter.kind is User and word:
            # A mention shows only a display name, but an id that was typed out is meant.
            is_named = full_name(word) == word and len(invocation.mentioned) == 1
            arguments[parameter.name] = invocation.mentioned[0] if is_named else full_name(word)
    return arguments
