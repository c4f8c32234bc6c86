"""Starts and stops plugins, and loads a plugin file anew when it changes."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

from burble.config import Config
from burble.runtime.dispatcher import cancel
from burble.runtime.loading import file_candidate
from burble.runtime.registry import Registry
from burble.sdk.adapter import Platforms
from burble.sdk.context import Host
from burble.sdk.plugin import Hook

_WATCH_EVERY = 0.5  # seconds
log = logging.getLogger(__name__)


class PluginLives:
    def __init__(self, registry: Registry, platforms: Platforms, config: Config) -> None:
        self._registry, self._platforms, self._config = registry, platforms, config
        self._periodic: dict[str, list[asyncio.Task[None]]] = {}  # for each running plugin

    async def start(self, name: str) -> None:
        plugin, host = self._registry.plugins[name]
        try:
            for hook in plugin.start_hooks:
                await asyncio.wait_for(hook(host), self._config.handler_timeout)
        except Exception as error:
            log.exception("The %s plugin failed to start", name)
            cause = f"its start hook raised {type(error).__name__}"
            return self._registry.skip(name, cause, plugin.required)
        repeating = (self._repeat(host, *periodic) for periodic in plugin.periodic)
        self._periodic[name] = list(map(asyncio.create_task, repeating))

    async def stop(self, name: str) -> None:
        if name in self._periodic:
            await cancel(self._periodic.pop(name))
            plugin, host = self._registry.plugins[name]
            for hook in plugin.stop_hooks:
                await self._registry.guarded(host, hook(host))

    async def stop_all(self) -> None:
        for name in list(self._periodic):
            await self.stop(name)

    async def watch(self) -> None:
        """Until it is cancelled."""
        known = {path: _stamp(path) for path in self._config.plugin_files}
        while True:
            await asyncio.sleep(_WATCH_EVERY)
            for path in known:
                if (stamp := await asyncio.to_thread(_stamp, path)) != known[path]:
                    known[path] = stamp
                    try:
                        await self._reload(path)
                    except Exception:
                        log.exception("Could not reload %s", path)

    async def _reload(self, path: Path) -> None:
        await self.stop(path.stem)
        self._registry.load(file_candidate(path))
        if path.stem in self._registry.plugins:
            await self.start(path.stem)
            log.warning("Reloaded the plugin %s", path.stem)  # so that the console shows it
        for name in list(self._platforms.online):
            await self._platforms.adapters[name].refresh()

    async def _repeat(self, host: Host[Any], seconds: float, hook: Hook[Any]) -> None:
        while True:
            await asyncio.sleep(seconds)
            await self._registry.guarded(host, hook(host))


def _stamp(path: Path) -> int | None:
    with suppress(OSError):  # an editor may be replacing it just now
        return path.expanduser().stat().st_mtime_ns
    return None
