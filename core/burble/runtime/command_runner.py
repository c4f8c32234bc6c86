"""Runs a command: finds it, checks the role, takes its turn and delivers its answer."""

import asyncio
import logging
import math
from collections import Counter
from collections.abc import Awaitable, Iterator
from contextlib import AsyncExitStack, ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from secrets import token_hex
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from cachetools import LRUCache

from burble.brain.brain import Brain
from burble.brain.directory import Directory
from burble.errors import StorageError, UserError
from burble.formats.authors import full_name
from burble.runtime.arguments import Arguments, given_arguments
from burble.runtime.outbox import Outbox
from burble.runtime.rate_limits import TOO_FAST, RateLimits
from burble.runtime.registry import Registry
from burble.sdk.adapter import Platforms
from burble.sdk.commands import PRESSES, VERDICTS, Command, Role
from burble.sdk.context import Context
from burble.sdk.dialogs import HOLDS_ROOM, Turn
from burble.sdk.plugin import Answer, Confirm
from burble.types.events import Invocation
from burble.types.record import counted
from burble.types.reply import Button, Reply

CONFIRMATION_LIFETIME = 120  # seconds
_PERSONAL_HOLD = 0.2  # seconds for which a job that anyone may ask for at any rate holds up a room
_MOST_JOBS = 5  # that one person has running or waiting
_UPLOADS_AT_ONCE = 2
_MOST_QUESTIONS, _MOST_COOLING = 1000, 20_000
_VERDICT = "a verdict"  # as the action of a button; no function has this name
_ONLY = {
    Role.MODERATOR: "Only a moderator can use {}.",
    Role.MANAGER: "Only someone who manages this server can use {} for all of it.",
    Role.OPERATOR: "Only the bot's operator can use {}.",
}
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
    counts: Counter[str]

    def __post_init__(self) -> None:
        self._questions = LRUCache[tuple[str, str], _Question](_MOST_QUESTIONS)  # by room and user
        self._last_used = LRUCache[tuple[str, str, str], float](_MOST_COOLING)
        self._jobs: Counter[str] = Counter()  # by user
        self._busy = WeakValueDictionary[str, asyncio.Lock]()  # by user
        self._uploads = asyncio.Semaphore(_UPLOADS_AT_ONCE)

    async def run(self, invocation: Invocation, turn: Turn) -> None:
        found = self.registry.commands.find(invocation.line)
        turn.release_after(_PERSONAL_HOLD if found and _is_personal_job(found[0]) else HOLDS_ROOM)
        self.counts["commands"] += 1
        try:
            brain = await self.directory.brain(
                invocation.place, invocation.user, invocation.time, has_asked=True
            )
            await self._dispatch(invocation, found, brain, turn)
            await self.outbox.announce_if_learning(brain.room)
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
        await self.outbox.deliver(
            invocation.place.room, turn.respond, Reply(text, private=turn.is_private)
        )

    async def _dispatch(
        self, invocation: Invocation, found: tuple[Command, str] | None, brain: Brain, turn: Turn
    ) -> None:
        first, _, rest = invocation.line.strip().partition(" ")
        if first.lower() in VERDICTS:
            return await self._settle(invocation, brain, turn, VERDICTS[first.lower()], rest)
        if not found:
            if first in PRESSES and not rest:
                return await self._press(invocation, brain, turn, PRESSES[first])
            if related := self.registry.commands.under(first):
                raise _NotForThem("Try: " + ", ".join(c.usage(invocation.prefix) for c in related))
            raise _NotForThem(f"There is no such command. {invocation.prefix}help lists them.")
        command, typed = found
        with suppress(UserError):  # a mistake is told once the role has been checked
            command = command.for_scope(given_arguments(invocation, command, typed))
        if (context := await self._authorised(command, invocation, brain, turn)) is None:
            return None
        async with AsyncExitStack() as held:
            await self._queue_up(command, invocation.user, turn)
            gathering = Arguments(
                invocation, brain, context.scope, self.directory, self.platforms, held
            )
            arguments = await gathering.of(command, typed)
            held.enter_context(self._cooling_down(command, invocation))
            return await self._finish(command, context, command.run(context, **arguments))

    async def _press(self, invocation: Invocation, brain: Brain, turn: Turn, index: int) -> None:
        menus, plugins = self.outbox.menus, self.registry.plugins
        choice = await menus.choice(brain.room, invocation.user, invocation.reply_to, index)
        if choice and choice.action == _VERDICT:
            return await self._settle(invocation, brain, turn, *choice.arguments)
        if not (
            choice
            and choice.plugin in plugins
            and choice.action in plugins[choice.plugin].plugin.buttons
        ):
            if invocation.options is None:
                return None  # probably a number that means something else
            raise _NotForThem("Nothing is waiting for your answer.")
        command = replace(
            plugins[choice.plugin].plugin.buttons[choice.action],
            plugin=choice.plugin,
            private=choice.is_private,
        )
        pressed = replace(invocation, reply_to=choice.message_id)
        if context := await self._authorised(command, pressed, brain, turn):
            if choice.is_private:
                context._private_ids.add(choice.message_id)
            await self._finish(command, context, command.run(context, *choice.arguments))

    @contextmanager
    def _cooling_down(self, command: Command, invocation: Invocation) -> Iterator[None]:
        """A use that is refused or cut short does not count."""
        use, now = (invocation.place.room, invocation.user, command.name), self.directory.clock()
        if command.cooldown:
            if (wait := self._last_used.get(use, -math.inf) + command.cooldown - now) > 0:
                raise UserError(f"You can use that again in {counted(math.ceil(wait), 'second')}.")
            self._last_used[use] = now
        try:
            yield
        except (UserError, asyncio.CancelledError):
            self._last_used.pop(use, None)
            raise

    async def _has_role(self, role: Role, invocation: Invocation) -> bool:
        if role is Role.MODERATOR:
            return await invocation.is_moderator()
        adapter = self.platforms.adapter(invocation.place.room)
        if role is Role.MANAGER:
            return await adapter.manages(invocation.place.room, invocation.user)
        return adapter.is_local or invocation.user in map(
            full_name, self.directory.config.operators
        )

    async def _authorised(
        self, command: Command, invocation: Invocation, brain: Brain, turn: Turn
    ) -> Context[Any] | None:
        room, user = brain.room, invocation.user
        if command.plugin in room.disabled_plugins:
            raise _NotForThem(f"The {command.plugin} plugin is switched off here.")
        if command.role is Role.MANAGER and room.place.server is None:
            raise _NotForThem("This room is not part of a server.")
        if command.role is not Role.ANYONE:
            if not await self._has_role(command.role, invocation):
                audit.info("%s was refused %s in %s", user, command.name, room.name)
                raise _NotForThem(_ONLY[command.role].format(invocation.prefix + command.name))
            where = room.place.whole_server.room if command.role is Role.MANAGER else room.name
            audit.info("%s ran %s in %s", user, command.name, where)
        # Nobody loses their rights over their own data.
        elif not (command.private or await self.limits.claim(room, user)):
            if self.limits.is_news(room, user):
                raise UserError(TOO_FAST)
            return None
        host, turn.is_private = self.registry.plugins[command.plugin].host, command.private
        context = Context(host, brain, user, turn, invocation, command.private)
        if command.role is Role.MANAGER:
            await context._widen_to_server()
        return context

    async def _queue_up(self, command: Command, user: str, turn: Turn) -> None:
        """Uploads and searches through all rooms are costly, so each person's run one by one."""
        if not (command.takes_file or _is_personal_job(command)):
            return
        if self._jobs[user] >= _MOST_JOBS:
            raise UserError("I am still busy with your other requests. Ask again after those.")
        self._jobs[user] += 1
        held = ExitStack()  # until the command ends, or waits for an answer
        turn.done.add_done_callback(lambda _: held.close())
        held.callback(self._end_job, user)
        own = self._busy.setdefault(user, asyncio.Lock())
        await own.acquire()
        held.callback(own.release)
        if command.takes_file:
            await self._uploads.acquire()
            held.callback(self._uploads.release)

    def _end_job(self, user: str) -> None:
        self._jobs -= Counter([user])

    async def _finish(
        self, command: Command, context: Context[Any], work: Awaitable[Answer]
    ) -> None:
        async with asyncio.timeout(
            None if command.slow else self.directory.config.handler_timeout
        ) as limit:
            context._time_limit = limit
            answer = await work
        if isinstance(answer, Confirm):
            question = _Question(
                token_hex(8), command, answer, self.directory.clock() + CONFIRMATION_LIFETIME
            )
            self._questions[context.brain.room.name, context.user] = question
            agree = Button("Confirm", _VERDICT, True, question.token)
            cancel = Button("Cancel", _VERDICT, False, question.token)
            answer = Reply(answer.question, confirmation=question.token, buttons=[agree, cancel])
        if answer:
            await context.say(answer)

    async def _settle(
        self, invocation: Invocation, brain: Brain, turn: Turn, agreed: bool, token: str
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
        if context := await self._authorised(question.command, invocation, brain, turn):
            audit.info("%s confirmed %s in %s", invocation.user, question.command.name, asked[0])
            await self._finish(question.command, context, question.confirm.action(context))


def _is_personal_job(command: Command) -> bool:
    return command.slow and command.private
