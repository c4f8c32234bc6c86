"""The bot: holds the plugins and adapters together, and is all that an adapter needs."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from burble.bot.adapter import Adapter
from burble.bot.commands import Commands
from burble.bot.context import Host
from burble.bot.history import History
from burble.bot.loading import is_built_in, plugin_loaders
from burble.bot.pipeline import Pipeline
from burble.bot.plugin import Plugin
from burble.bot.queues import RoomQueues
from burble.brain.brain import Brain
from burble.brain.brains import Brains
from burble.brain.services import Erased
from burble.config import Config, validated
from burble.errors import BurbleError, CannotSpeakError, ConfigError, UserError
from burble.events import Event, HistoryPage, Reply, Respond
from burble.identities import Place, platform_of
from burble.records import new_id
from burble.storage import locks, state
from burble.storage.backup import ADAPTER_FOLDER
from burble.storage.rooms import Room
from burble.text.printing import printable

_SEND_TIMEOUT = 600  # seconds: enough for a large upload or a long rate limit
log = logging.getLogger(__name__)
T = TypeVar("T")


class Bot:
    def __init__(
        self,
        brains: Brains,
        adapters: Sequence[Adapter] = (),
        plugins: Mapping[str, Plugin[Any]] | None = None,
    ) -> None:
        """`plugins` are loaded beside the installed ones."""
        self.brains = brains
        self.config = brains.services.config
        self.database = brains.services.database
        self.adapters = {adapter.name: adapter for adapter in adapters}
        self.online: set[str] = set()
        self.counts: Counter[str] = Counter()
        self.commands = Commands()
        self.hosts: dict[str, Host[Any]] = {}
        self.listeners: list[Host[Any]] = []  # those that handle messages, by rank
        self.broken_plugins: dict[str, str] = {}  # with the cause
        self.history = History(self)
        self.queues = RoomQueues(Pipeline(self).handle, self.counts)
        self.jobs: set[asyncio.Task[Any]] = set()
        self.accepting = True
        self._mute_rooms: set[str] = set()
        self._announcing = WeakValueDictionary[str, asyncio.Lock]()
        given = {name: (lambda p=plugin: p) for name, plugin in (plugins or {}).items()}
        loaders = plugin_loaders(self.config) | given
        _check_sections(self.config, loaders)
        for name, load in loaders.items():
            self._load(name, load)
        brains.services.erasure_listeners.append(self._tell_plugins)

    # For adapters.

    def submit(self, event: Event, respond: Respond | None = None) -> asyncio.Future[bool]:
        """Queue an event. Once it is dealt with, the future is false if it could not be stored."""
        if not self.accepting:
            refused: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
            refused.set_result(False)
            return refused
        return self.queues.put(event, respond or self.responder(event.place.room))

    def connected(self, adapter: Adapter) -> None:
        """Say that an adapter is ready, or ready again."""
        if adapter.name not in self.online:
            log.info("Connected to %s", adapter.name)
        self.online.add(adapter.name)
        self.spawn(self.history.resume(adapter.name))

    def disconnected(self, adapter: Adapter) -> None:
        self.online.discard(adapter.name)

    async def known_places(self, adapter: Adapter) -> list[Place]:
        """The adapter's rooms as last seen, to compare with what the platform now says."""
        return [r.place for r in await self.brains.rooms() if platform_of(r.name) == adapter.name]

    async def recall(self, key: str) -> Any:
        """JSON that an adapter stored with `memorise`, or None."""
        async with self.database.read() as connection:
            return await state.get(connection, f"adapter {key}")

    async def memorise(self, key: str, value: object) -> None:
        async with self.database.write(durable=False) as connection:
            await state.put(connection, f"adapter {key}", value)

    def folder(self, adapter: Adapter) -> Path:
        """An owner-only folder for an adapter's files, which backups include."""
        folder = self.config.data_dir / ADAPTER_FOLDER / adapter.name
        for level in (self.config.data_dir, folder.parent, folder):
            level.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def exclusive(self, name: str) -> AbstractAsyncContextManager[bool]:
        """Whether this process is the only one on the database to hold `name`."""
        return locks.exclusive(self.database, name)

    async def catch_up(
        self, room: str, pages: Callable[[], AsyncIterator[HistoryPage]], since: int
    ) -> None:
        """Apply what was said, edited and deleted in a room while the bot was away."""
        await self.history.catch_up(room, pages, since)

    # For the rest of the core.

    def now(self) -> float:
        return self.brains.services.clock()

    def adapter(self, room: str) -> Adapter:
        """The console can open any room, so it stands in for a platform that is not here."""
        if adapter := self.adapters.get(platform_of(room) or "") or self.adapters.get("console"):
            return adapter
        raise UserError("That room's platform is not connected to this process.")

    def prefix(self, room: str) -> str:
        return self.adapter(room).prefix if self.adapters else Adapter.prefix

    def responder(self, room: str) -> Respond:
        return lambda reply: self.adapter(room).responder(room)(reply)

    async def served_rooms(self) -> list[Room]:
        return [
            room
            for room in await self.brains.rooms()
            if (adapter := self.adapters.get(platform_of(room.name) or "console"))
            and not room.left_at
            and adapter.serves(room.place)
        ]

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run something in the background, until it ends or the bot stops."""
        task = asyncio.create_task(work)
        self.jobs.add(task)
        task.add_done_callback(self._reap)
        return task

    async def guarded(
        self, host: Host[Any], work: Awaitable[T], *passing: type[Exception]
    ) -> T | None:
        """Await a plugin's function. If it raises or hangs, log that and return None."""
        try:
            async with asyncio.timeout(self.config.handler_timeout):
                return await work
        except passing:
            raise
        except (Exception, SystemExit):
            log.exception("The %s plugin failed", host.name)
            self.counts["failures"] += 1
            return None

    async def send(self, brain: Brain, respond: Respond, reply: Reply) -> str | None:
        """Deliver a reply, and record it if the model made it."""
        reply_id = await self.deliver(brain.room.name, respond, reply)
        if reply.sources and not reply.private and brain.room.name not in self._mute_rooms:
            self.counts["replies"] += 1
            await brain.remember(reply, reply_id or new_id())
        return reply_id

    async def deliver(self, room: str, respond: Respond, reply: Reply) -> str | None:
        try:
            async with asyncio.timeout(_SEND_TIMEOUT):
                reply_id = await respond(replace(reply, text=printable(reply.text)))
        except CannotSpeakError as error:
            self._report_mute(room, error)
            return None
        self._mute_rooms.discard(room)
        return reply_id

    async def notify(self, room: str, text: str) -> None:
        try:
            await self.deliver(room, self.responder(room), Reply(text))
        except BurbleError as error:
            log.warning("Cannot post a notice in %s: %s", room, error)

    async def announce(self, brain: Brain) -> str | None:
        """Tell a room that it is learned from, once. Returns why that failed, if it did."""
        room = brain.room
        if room.announced or not room.settings.listen:
            return None
        if platform_of(room.name) not in self.adapters:
            return None
        async with self._announcing.setdefault(room.name, asyncio.Lock()):
            await brain.change(lambda current: {"announced": current.announced})
            if brain.room.announced:
                return None
            try:
                async with asyncio.timeout(_SEND_TIMEOUT):
                    await self.responder(room.name)(Reply(self._notice(room.name)))
            except Exception as error:
                cause = str(error) if isinstance(error, BurbleError) else type(error).__name__
                self._report_mute(room.name, cause)
                return cause
            await brain.change(lambda current: {"announced": current.settings.listen})
        return None

    def _notice(self, room: str) -> str:
        prefix = self.prefix(room)
        policy = f" Policy: {self.config.privacy_policy}" if self.config.privacy_policy else ""
        return (
            "I now learn from this room: I store each message's text, author and time, and mix "
            f"them into my replies. To stay out, use {prefix}privacy opt-out; to erase what I "
            f"have of yours, {prefix}forget me.{policy}"
        )

    def _report_mute(self, room: str, cause: object) -> None:
        if room not in self._mute_rooms:
            log.warning("Cannot speak in %s: %s", room, cause)
        self._mute_rooms.add(room)

    async def data_of(self, user: str) -> list[dict[str, Any]]:
        return [
            {"plugin": host.name, "value": value}
            for host in self.hosts.values()
            for hook in host.plugin.data_hooks
            if (value := await self.guarded(host, hook(host, user))) is not None
        ]

    def unload(self, name: str, cause: str, plugin: object) -> None:
        if is_built_in(name) or (isinstance(plugin, Plugin) and plugin.required):
            raise ConfigError(f"Burble cannot run without the {name} plugin, but {cause}.")
        log.error("Skipped the plugin %s: %s", name, cause)
        self.broken_plugins[name] = cause
        self.hosts.pop(name, None)
        for command in [c for c in self.commands.values() if c.plugin == name]:
            del self.commands[command.name]
        self._rank()

    def _load(self, name: str, load: Callable[[], Any]) -> None:
        plugin = None
        try:
            plugin = load()
            if not isinstance(plugin, Plugin):
                raise TypeError("it is not a burble.Plugin")
            self.commands.add([replace(command, plugin=name) for command in plugin.commands])
        except (Exception, SystemExit) as error:
            plain = isinstance(error, BurbleError)
            cause = str(error) if plain else f"{type(error).__name__}: {error}"
            return self.unload(name, cause, plugin)
        sections = self.config.plugins
        section = sections.get(name) or sections.get(name.replace("-", "_")) or {}
        settings = validated(plugin.settings_model, section, "plugins", name)
        self.hosts[name] = Host(self, name, plugin, settings)
        return self._rank()

    def _rank(self) -> None:
        listening = (h for h in self.hosts.values() if h.plugin.observers or h.plugin.responders)
        self.listeners = sorted(listening, key=lambda host: host.plugin.rank)

    def _reap(self, task: asyncio.Task[Any]) -> None:
        self.jobs.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("A background job failed", exc_info=error)

    async def _tell_plugins(self, erased: Erased) -> None:
        for host in list(self.hosts.values()):
            for hook in host.plugin.erasure_hooks:
                await self.guarded(host, hook(host, erased))


def _check_sections(config: Config, loaders: Mapping[str, object]) -> None:
    if unknown := config.plugins.keys() - loaders.keys() - {n.replace("-", "_") for n in loaders}:
        raise ConfigError(f"There are settings for a plugin {min(unknown)}, but no such plugin.")
