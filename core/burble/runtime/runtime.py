"""Wires the parts together. To an adapter, this is the `Bot`."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from functools import partial
from pathlib import Path
from typing import Any

from burble.brain.directory import Directory
from burble.runtime.backfill import Backfill
from burble.runtime.command_runner import CommandRunner
from burble.runtime.dispatcher import Background, Dispatcher
from burble.runtime.handlers import Handlers
from burble.runtime.hooks import Hooks
from burble.runtime.loading import Candidate, plugin_candidates
from burble.runtime.logins import Logins
from burble.runtime.outbox import Outbox
from burble.runtime.rate_limits import RateLimits
from burble.runtime.registry import Registry
from burble.runtime.scheduler import Scheduler
from burble.sdk.adapter import Adapter, Platforms
from burble.sdk.context import Host
from burble.sdk.dialogs import Dialogs
from burble.sdk.plugin import Plugin
from burble.storage import locks, state
from burble.storage.backup import ADAPTER_FOLDER
from burble.types.events import Invocation
from burble.types.room import Place, platform_of

log = logging.getLogger(__name__)


class Runtime:
    def __init__(
        self,
        directory: Directory,
        adapters: Sequence[Adapter] = (),
        plugins: Mapping[str, Plugin[Any]] | None = None,
    ) -> None:
        """`plugins` are loaded beside the installed ones."""
        self.directory, self.config, self.counts = directory, directory.config, Counter[str]()
        self.platforms, self.background = Platforms(adapters), Background()
        self.dispatcher = Dispatcher(self.platforms.responder, self.background, self.counts)
        self.registry = Registry(
            self.config, directory.speech.styles, directory.catalogue, self.counts
        )
        self.outbox = Outbox(directory, self.platforms, self.registry.learns, self.counts)
        self.backfill = Backfill(directory, self.platforms, self.outbox, self.registry.learns)
        self.dialogs, self.hooks = Dialogs(directory.clock), Hooks(directory, self.registry)
        self.scheduler = Scheduler(
            directory, self.registry, self.platforms, self.outbox, self.background
        )
        self.logins = Logins(directory.database, directory.clock)
        self.needs = self.registry.needs
        self.commands, self.online = self.registry.commands, self.platforms.online

        self.submit, self.spawn = self.dispatcher.submit, self.background.spawn
        self.catch_up = self.backfill.catch_up

        limits = RateLimits(directory.database, directory.clock, self.config.replies_per_minute)
        shared = directory, self.registry, self.outbox, limits
        handlers = Handlers(
            *shared, self.dispatcher, self.dialogs, self.counts, self.backfill.cancel
        )
        runner = CommandRunner(*shared, self.platforms, self.counts)
        self.dispatcher.handlers = handlers.by_type() | {Invocation: runner.run}

        hosts_parts = directory, self.platforms, self.outbox, self.backfill, self.registry
        extra = plugins or {}
        given = [Candidate(name, partial(extra.get, name)) for name in extra]
        self.registry.load_all(
            plugin_candidates(self.config) + given,
            lambda name, settings: Host(name, settings, *hosts_parts, self.dialogs, self.hooks),
        )
        directory.erasure_listeners += [self.dialogs.on_erasure, self.registry.tell_erased]

    def connected(self, adapter: Adapter) -> None:
        if adapter.name not in self.online:
            log.info("Connected to %s", adapter.name)
        self.online.add(adapter.name)
        self.platforms.faults.pop(adapter.name, None)
        self.spawn(self.backfill.resume(adapter.name))

    def disconnected(self, adapter: Adapter) -> None:
        self.online.discard(adapter.name)

    async def known_places(self, adapter: Adapter) -> list[Place]:
        rooms = await self.directory.rooms()
        return [room.place for room in rooms if platform_of(room.name) == adapter.name]

    async def size_of(self, room: str) -> int:
        found = await self.directory.existing(room)
        return found.size if found else 0

    async def recall(self, key: str) -> Any:
        async with self.directory.database.read() as connection:
            return await state.get(connection, f"adapter {key}")

    async def memorise(self, key: str, value: object) -> None:
        async with self.directory.database.write(durable=False) as connection:
            await state.put(connection, f"adapter {key}", value)

    def folder(self, adapter: Adapter) -> Path:
        folder = self.config.data_dir / ADAPTER_FOLDER / adapter.name
        for level in (self.config.data_dir, folder.parent, folder):
            level.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def exclusive(self, name: str) -> AbstractAsyncContextManager[bool]:
        return locks.exclusive(self.directory.database, name)
