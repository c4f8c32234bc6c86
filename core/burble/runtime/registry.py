"""The loaded plugins, with their commands and styles."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from burble.brain.catalogue import Catalogue
from burble.config import Config, validated
from burble.errors import BurbleError, ConfigError, SettingError
from burble.markov.styles import check_style
from burble.markov.voice import Style
from burble.runtime.loading import Candidate
from burble.sdk.commands import Commands
from burble.sdk.context import Context, Host
from burble.sdk.plugin import EventHandler, Plugin
from burble.types.events import Erased
from burble.types.room import Room

log = logging.getLogger(__name__)
T = TypeVar("T")


class Loaded(NamedTuple):
    plugin: Plugin[Any]
    host: Host[Any]


class Registry:
    def __init__(
        self, config: Config, styles: dict[str, Style], catalogue: Catalogue, counts: Counter[str]
    ) -> None:
        self._catalogue = catalogue
        self.commands = Commands()
        self.plugins: dict[str, Loaded] = {}
        self.listeners: list[Loaded] = []  # those that handle events, by rank
        self.needs: set[object] = set()
        self.broken: dict[str, str] = {}  # with the cause
        self._config, self._styles, self._counts = config, styles, counts

    def load_all(self, candidates: Sequence[Candidate], host_for: Callable[..., Host[Any]]) -> None:
        """One takes the place of an earlier one of its name, unless that is required."""
        self._host_for = host_for
        self._built_in = {candidate.name for candidate in candidates if candidate.is_built_in}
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
            self.load(candidate)
        self._check_defaults()

    def skip(self, name: str, cause: str, is_vital: bool) -> None:
        if is_vital:
            raise ConfigError(f"Burble cannot run without the {name} plugin, but {cause}.")
        log.error("Skipped the plugin %s: %s", name, cause)
        self.broken[name] = cause
        self._unload(name)

    def switches(self) -> dict[str, bool]:
        return {name: loaded.plugin.required for name, loaded in self.plugins.items()}

    def job_names(self, plugin: str) -> Collection[str]:
        return self.plugins[plugin].plugin.jobs.keys()

    def handlers_of(self, kind: type) -> list[tuple[Host[Any], EventHandler[Any, Any]]]:
        return [
            (host, handle)
            for plugin, host in self.listeners
            for handled, handle in plugin.handlers
            if issubclass(kind, handled)
        ]

    def learns(self, room: Room) -> bool:
        return any(p.learns and h.name not in room.disabled_plugins for p, h in self.listeners)

    async def guarded(
        self, view: Host[Any] | Context[Any], work: Awaitable[T], *passing: type[Exception]
    ) -> T | None:
        """Await a plugin's function. If it raises or hangs, log that and return None."""
        host = view.host if isinstance(view, Context) else view
        try:
            async with asyncio.timeout(self._config.handler_timeout) as limit:
                if isinstance(view, Context):
                    view._time_limit = limit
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

    def load(self, candidate: Candidate) -> None:
        name = candidate.name
        is_vital = name in self._built_in  # a broken replacement must not pass for none
        self._unload(name)
        self.broken.pop(name, None)
        try:
            if not isinstance(plugin := candidate.load(), Plugin):
                raise TypeError("it is not a burble.Plugin")
            is_vital |= plugin.required
            if {name, name.replace("-", "_")} & {*self._config.disabled_plugins}:
                if plugin.required:
                    raise ConfigError("disabled_plugins names it")
                return
            plugin.styles = {name.lower(): style for name, style in plugin.styles.items()}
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
        self.plugins[name] = Loaded(plugin, self._host_for(name, settings))
        self._styles |= plugin.styles
        if plugin.room_settings:
            self._catalogue.models[name] = plugin.room_settings
        self._rank()

    def _check_defaults(self) -> None:
        defaults, absent = self._config.defaults, {*self.broken, *self._config.disabled_plugins}
        try:
            if "style" in defaults and not absent:
                check_style(defaults["style"], self._styles)
            for name in defaults:
                if "." in name and name.rpartition(".")[0] not in absent:
                    self._catalogue.check(name, defaults)
        except SettingError as error:
            raise ConfigError(f"Bad setting in [defaults]: {error}") from None

    def _unload(self, name: str) -> None:
        self._catalogue.models.pop(name, None)
        if loaded := self.plugins.pop(name, None):
            for command in loaded.plugin.commands:
                del self.commands[command.name]
            for style in loaded.plugin.styles:
                del self._styles[style]
            self._rank()

    def _rank(self) -> None:
        listening = (
            p
            for p in self.plugins.values()
            if p.plugin.observers or p.plugin.responders or p.plugin.handlers
        )
        self.listeners = sorted(listening, key=lambda loaded: loaded.plugin.rank)
        self.needs.clear()
        for plugin, _ in self.plugins.values():
            self.needs.update(plugin.uses, (kind for kind, _ in plugin.handlers))
