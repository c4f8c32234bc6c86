"""The loaded plugins, with their commands and styles."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from burble.config import Config, validated
from burble.errors import BurbleError, ConfigError
from burble.markov.voice import Style
from burble.runtime.loading import Candidate
from burble.sdk.commands import Commands
from burble.sdk.context import Host
from burble.sdk.plugin import Plugin
from burble.types.events import Erased
from burble.types.room import Room

log = logging.getLogger(__name__)
T = TypeVar("T")


class Loaded(NamedTuple):
    plugin: Plugin[Any]
    host: Host[Any]


class Registry:
    def __init__(self, config: Config, styles: dict[str, Style], counts: Counter[str]) -> None:
        self.commands = Commands()
        self.plugins: dict[str, Loaded] = {}
        self.listeners: list[Loaded] = []  # those that handle messages, by rank
        self.broken: dict[str, str] = {}  # with the cause
        self._config, self._styles, self._counts = config, styles, counts

    def load_all(self, candidates: Sequence[Candidate], host_for: Callable[..., Host[Any]]) -> None:
        """One takes the place of an earlier one of its name, unless that is required."""
        names = {spelling for c in candidates for spelling in (c.name, c.name.replace("-", "_"))}
        if unknown := {*self._config.plugins, *self._config.disabled_plugins} - names:
            raise ConfigError(
                f"The settings name a plugin {min(unknown)}, but there is no such plugin."
            )
        for candidate in candidates:
            is_required = (
                candidate.name in self.plugins and self.plugins[candidate.name].plugin.required
            )
            if is_required:
                raise ConfigError(
                    f"The {candidate.name} plugin is required, and cannot be replaced."
                )
            if candidate.is_built_in or candidate.name not in self._config.disabled_plugins:
                self._load(candidate, host_for)

    def skip(self, name: str, cause: str, is_vital: bool) -> None:
        if is_vital:
            raise ConfigError(f"Burble cannot run without the {name} plugin, but {cause}.")
        log.error("Skipped the plugin %s: %s", name, cause)
        self.broken[name] = cause
        self._unload(name)

    def switches(self) -> dict[str, bool]:
        return {name: loaded.plugin.required for name, loaded in self.plugins.items()}

    def learns(self, room: Room) -> bool:
        return any(p.learns and h.name not in room.disabled_plugins for p, h in self.listeners)

    async def guarded(
        self, host: Host[Any], work: Awaitable[T], *passing: type[Exception]
    ) -> T | None:
        """Await a plugin's function. If it raises or hangs, log that and return None."""
        try:
            async with asyncio.timeout(self._config.handler_timeout):
                return await work
        except passing:
            raise
        except (Exception, SystemExit):
            log.exception("The %s plugin failed", host.name)
            self._counts["failures"] += 1
            return None

    async def data_of(self, user: str) -> list[dict[str, Any]]:
        return [
            {"plugin": host.name, "value": value}
            for plugin, host in self.plugins.values()
            for hook in plugin.data_hooks
            if (value := await self.guarded(host, hook(host, user))) is not None
        ]

    async def tell_erased(self, erased: Erased) -> None:
        for plugin, host in list(self.plugins.values()):
            for hook in plugin.erasure_hooks:
                await self.guarded(host, hook(host, erased))

    def _load(self, candidate: Candidate, host_for: Callable[..., Host[Any]]) -> None:
        name, is_vital = candidate.name, candidate.is_built_in
        self._unload(name)
        try:
            if not isinstance(plugin := candidate.load(), Plugin):
                raise TypeError("it is not a burble.Plugin")
            is_vital |= plugin.required
            if name in self._config.disabled_plugins:
                if plugin.required:
                    raise ConfigError("disabled_plugins names it")
                return
            if taken := plugin.styles.keys() & self._styles.keys():
                raise TypeError(f"there is a style {min(taken)} already")
            self.commands.add([replace(command, plugin=name) for command in plugin.commands])
        except (Exception, SystemExit) as error:
            cause = error if isinstance(error, BurbleError) else f"{type(error).__name__}: {error}"
            self.skip(name, str(cause), is_vital)
            return
        sections = self._config.plugins
        section = sections.get(name) or sections.get(name.replace("-", "_")) or {}
        settings = validated(plugin.settings_model, section, "plugins", name)
        self.plugins[name] = Loaded(plugin, host_for(name, settings))
        self._styles |= plugin.styles
        self._rank()

    def _unload(self, name: str) -> None:
        if loaded := self.plugins.pop(name, None):
            for command in loaded.plugin.commands:
                del self.commands[command.name]
            for style in loaded.plugin.styles:
                del self._styles[style]
            self._rank()

    def _rank(self) -> None:
        listening = (p for p in self.plugins.values() if p.plugin.observers or p.plugin.responders)
        self.listeners = sorted(listening, key=lambda loaded: loaded.plugin.rank)
